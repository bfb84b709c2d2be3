use serde::{Deserialize, Serialize};
use state_file::UnknownFields;

use crate::record::{Record, or_default};
use crate::{AgentId, MessageType, Timestamp};

/// One entry of an inbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(expecting = "a message object")]
pub struct Message {
    /// The sender, who need not be a member.
    pub from: String,
    /// The recipient, or `broadcast`.
    pub to: String,
    /// What it says.
    #[serde(rename = "message")]
    pub text: String,
    /// What it is about.
    #[serde(rename = "type", default, deserialize_with = "or_default")]
    pub kind: MessageType,
    /// When it was sent.
    pub timestamp: Timestamp,
    /// Whether it has been delivered.
    #[serde(default, deserialize_with = "or_default")]
    pub read: bool,
    /// A short form of the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// For a broadcast, the whole roster at the time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipients: Option<Vec<String>>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

/// A message that is yet to be sent.
#[derive(Clone, Debug)]
#[must_use]
pub struct Draft {
    from: AgentId,
    text: String,
    kind: MessageType,
}

impl Message {
    /// What stays the same when another program rewrites the inbox.
    pub(crate) fn identity(&self) -> (Timestamp, MessageType, [&str; 3]) {
        (self.timestamp, self.kind, [&self.from, &self.to, &self.text])
    }
}

impl Record for Message {
    fn restore(&mut self, json: &str) {
        self.unknown.restore(json);
    }
}

impl Draft {
    /// A plain message.
    pub fn new(from: &AgentId, text: impl Into<String>) -> Self {
        Self { from: from.clone(), text: text.into(), kind: MessageType::Plain }
    }

    /// Sets what it is about.
    pub fn kind(self, kind: MessageType) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn into_message(self, to: &str, now: Timestamp) -> Message {
        Message {
            from: self.from.to_string(),
            to: to.to_owned(),
            text: self.text,
            kind: self.kind,
            timestamp: now,
            read: false,
            summary: None,
            recipients: None,
            unknown: UnknownFields::default(),
        }
    }
}
