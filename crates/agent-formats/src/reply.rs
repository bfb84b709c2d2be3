use std::fmt;

use serde_json::{Value, json};

use crate::{Client, EventKind, HookEvent, escape_tags};

/// What a hook prints for its client. Displays as one line of JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply(Value);

impl Reply {
    /// The longest text that every client gives to the model whole, in bytes.
    pub const MAX_TEXT_BYTES: usize = 9_500;

    /// Whether a reply to this event reaches the model.
    pub fn can_tell(event: &HookEvent) -> bool {
        use EventKind::*;
        let heard =
            [SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, PostToolUseFailure, Stop];
        heard.contains(&event.kind) && !event.ignores_reply
    }

    /// Gives `text` to the model, if [`can_tell`](Self::can_tell) holds. A turn that was about to
    /// end goes on.
    pub fn tell(event: &HookEvent, text: &str) -> Self {
        if (event.client, event.kind) == (Client::Codex, EventKind::Stop) {
            // The turn goes on, with the reason as its prompt. Claude Code would show such a reply to
            // the person as a problem.
            return Self(json!({"decision": "block", "reason": escape_tags(text)}));
        }
        Self(
            json!({"hookSpecificOutput": {"hookEventName": event.kind, "additionalContext": escape_tags(text)}}),
        )
    }

    /// Answers a PreToolUse event: the tool does not run, and the model reads `reason`.
    pub fn deny(reason: &str) -> Self {
        Self(json!({"hookSpecificOutput": {
            "hookEventName": EventKind::PreToolUse,
            "permissionDecision": "deny",
            "permissionDecisionReason": escape_tags(reason),
        }}))
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl serde::Serialize for Reply {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}
