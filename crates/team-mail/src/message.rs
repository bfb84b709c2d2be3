use std::fmt;

use serde::{Deserialize, Serialize};
use state_file::{UnknownFields, printable};
use team_store::record::{Record, or_default};
use team_store::{AgentId, Damage, Timestamp};

use crate::{MessageType, QuestionId};

// A message names its question in its `summary`, after one of these prefixes. opencode-teams keeps
// that field, whereas it would erase a field of our own and refuse a new type of message.
const ASKS: &str = "Question ";
const ANSWERS: &str = "Reply to ";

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
    /// For a broadcast, the members who were there at the time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recipients: Option<Vec<String>>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

/// What was found in an inbox.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mail {
    /// The selected messages, oldest first.
    pub messages: Vec<Message>,
    /// The entries that are not messages.
    pub damaged: Vec<Damage>,
}

/// A message that is yet to be sent.
#[derive(Clone, Debug)]
#[must_use]
pub struct Draft {
    from: AgentId,
    text: String,
    kind: MessageType,
    summary: Option<String>,
}

/// What stays the same of a message when another program rewrites the inbox.
type Identity<'a> = (Timestamp, MessageType, [&'a str; 3]);

impl Message {
    /// The question that this message asks, if its sender waits for a reply.
    pub fn question(&self) -> Option<QuestionId> {
        self.linked_by(ASKS)
    }

    /// The question that this message answers.
    pub fn reply_to(&self) -> Option<QuestionId> {
        self.linked_by(ANSWERS)
    }

    fn linked_by(&self, prefix: &str) -> Option<QuestionId> {
        self.summary.as_ref()?.strip_prefix(prefix)?.parse().ok()
    }

    pub(crate) fn identity(&self) -> Identity<'_> {
        (self.timestamp, self.kind, [&self.from, &self.to, &self.text])
    }
}

/// The sender and the text, as in `ann to all [idle]: no work`. Further lines are indented, so that
/// none can pass for a message from someone else.
impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.from))?;
        if self.recipients.is_some() {
            f.write_str(" to all")?;
        }
        if self.kind != MessageType::Plain {
            write!(f, " [{}]", self.kind)?;
        }
        if let Some(id) = self.question() {
            write!(f, " [question {id}]")?;
        }
        if let Some(id) = self.reply_to() {
            write!(f, " [reply to {id}]")?;
        }
        write!(f, ": {}", self.text.replace('\n', "\n  "))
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
        Self { from: from.clone(), text: text.into(), kind: MessageType::Plain, summary: None }
    }

    /// Sets what it is about.
    pub fn kind(self, kind: MessageType) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn sender(&self) -> &AgentId {
        &self.from
    }

    pub(crate) fn asking(self, question: &QuestionId) -> Self {
        Self { summary: Some(format!("{ASKS}{question}")), ..self }
    }

    pub(crate) fn answering(self, question: &QuestionId) -> Self {
        Self { summary: Some(format!("{ANSWERS}{question}")), ..self }
    }

    pub(crate) fn into_message(self, to: &str, now: Timestamp) -> Message {
        Message {
            from: self.from.to_string(),
            to: to.to_owned(),
            text: self.text,
            kind: self.kind,
            timestamp: now,
            read: false,
            summary: self.summary,
            recipients: None,
            unknown: UnknownFields::default(),
        }
    }
}
