//! Reading the lines that the clients print. No two clients use the same `type`, but for
//! `error`, so a line is read without knowing whose it is.

use serde_json::Value;
use state_file::{parse_json, printable, replace_lone_surrogates, shorten};

use super::Usage;
use super::fact::{Fact, text};
use crate::{claude, codex, opencode};

/// A client's event as one line for a person, without control characters. It is empty if the event
/// tells a person nothing, and `None` if `line` is no event.
pub fn readable(line: &str) -> Option<String> {
    let event = parse(line)?;
    let is_result = event["type"] == "result";
    let phrases = facts(&event).into_iter().filter_map(|fact| match fact {
        Fact::Said(text) if !is_result => Some(text),
        Fact::Used(tool) => Some(format!("→ {tool}")),
        Fact::DeniedEdit(path) => Some(format!("denied: {path}")),
        Fact::Trouble(message) => Some(format!("trouble: {message}")),
        Fact::Failed(failure) => Some(format!("failed: {}", failure.message)),
        Fact::SessionTotal(Usage { tokens: Some(tokens), cost_usd }) => {
            let cost = cost_usd.map(|cost| format!(", ${cost:.2}")).unwrap_or_default();
            Some(format!("the session has used {tokens} tokens{cost}"))
        }
        _ => None,
    });
    let text = Vec::from_iter(phrases).join("; ");
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    Some(printable(&shorten(&text, 500)).into_owned())
}

/// The line as JSON, if it is a client's event.
pub(super) fn parse(line: &str) -> Option<Value> {
    let event: Value = parse_json(&replace_lone_surrogates(line.trim())).ok()?;
    let kind = event["type"].as_str()?;
    let has_session = event["session_id"].is_string() || event["sessionID"].is_string();
    let is_codexs = ["thread.", "turn.", "item."].iter().any(|it| kind.starts_with(it));
    let is_known = matches!(kind, "result" | "error" | "assistant" | "rate_limit_event");
    (has_session || is_codexs || is_known).then_some(event)
}

pub(super) fn facts(event: &Value) -> Vec<Fact> {
    let session = ["session_id", "thread_id", "sessionID"].iter().find_map(|key| text(&event[key]));
    let mut facts = Vec::from_iter(session.map(Fact::Session));
    let kind = event["type"].as_str().unwrap_or_default();
    if event["sessionID"].is_string() {
        opencode::headless::read(kind, event, &mut facts);
    } else {
        claude::headless::read(kind, event, &mut facts);
        codex::headless::read(kind, event, &mut facts);
    }
    facts
}
