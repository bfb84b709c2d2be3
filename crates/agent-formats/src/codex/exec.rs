use state_file::{decode, parse_json};

use crate::object::Object;

/// A line of `codex exec --json` that tells how the run is getting on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExecEvent {
    /// A turn has begun.
    TurnStarted,
    /// A shell command has begun.
    CommandStarted,
    /// A shell command has ended.
    CommandCompleted,
    /// The model has written a message.
    Message,
    /// A turn has ended well.
    TurnCompleted {
        /// The tokens that it read.
        input_tokens: u64,
        /// The tokens that it wrote.
        output_tokens: u64,
    },
}

impl ExecEvent {
    /// Reads a line. Any other event, and anything that is no event, is `None`.
    ///
    /// ```
    /// use agent_formats::codex::ExecEvent;
    ///
    /// assert_eq!(ExecEvent::parse(br#"{"type":"turn.started"}"#), Some(ExecEvent::TurnStarted));
    /// assert_eq!(ExecEvent::parse(b"Reading the prompt"), None);
    /// ```
    pub fn parse(line: &[u8]) -> Option<Self> {
        let text = decode(line);
        let event: Object = parse_json(&text).ok()?;
        let tokens = |key| event.object("usage").get(key).unwrap_or(0);
        match (event.text("type")?.as_str(), event.object("item").text("type").as_deref()) {
            ("turn.started", _) => Some(Self::TurnStarted),
            ("item.started", Some("command_execution")) => Some(Self::CommandStarted),
            ("item.completed", Some("command_execution")) => Some(Self::CommandCompleted),
            ("item.completed", Some("agent_message")) => Some(Self::Message),
            ("turn.completed", _) => Some(Self::TurnCompleted {
                input_tokens: tokens("input_tokens"),
                output_tokens: tokens("output_tokens"),
            }),
            _ => None,
        }
    }
}
