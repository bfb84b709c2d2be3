//! The lines that each client prints, in one vocabulary. No two clients use the same `type`, but for
//! `error`, so a line is read without knowing whose it is.

use std::time::{Duration, SystemTime};

use serde_json::Value;
use state_file::{parse_json, printable, replace_lone_surrogates, shorten};

use super::{Failure, Usage};
use crate::{claude, codex, opencode};

/// What a line tells. One line may tell several things.
pub(crate) enum Fact {
    Session(String),
    /// The model said this. Its last such message is its answer.
    Said(String),
    /// It used a tool, which is named with what it was used on.
    Used(String),
    DeniedEdit(String),
    LimitResetsAt(SystemTime),
    /// An error after which the client may try again.
    Trouble(String),
    Failed(Failure),
    /// The turn is over, unless more follows.
    Ended,
    SessionTotal(Usage),
    Spent(Usage),
}

/// A client's event as one line for a person, without control characters. It is empty if the event
/// tells a person nothing, and `None` if `line` is no event.
pub fn readable(line: &str) -> Option<String> {
    let event = parse(line)?;
    let is_result = event["type"] == "result";
    let phrases = facts(&event)?.into_iter().filter_map(|fact| match fact {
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

pub(super) fn facts(event: &Value) -> Option<Vec<Fact>> {
    let session = ["session_id", "thread_id", "sessionID"].iter().find_map(|key| text(&event[key]));
    let mut facts = Vec::from_iter(session.map(Fact::Session));
    let kind = event["type"].as_str()?;
    if event["sessionID"].is_string() {
        opencode::headless::read(kind, event, &mut facts);
    } else {
        claude::headless::read(kind, event, &mut facts);
        codex::headless::read(kind, event, &mut facts);
    }
    Some(facts)
}

pub(crate) fn used(tool: &str, input: &Value) -> Fact {
    Fact::Used(subject(input).map_or(tool.to_owned(), |subject| format!("{tool} {subject}")))
}

/// What a tool is used on.
pub(crate) fn subject(input: &Value) -> Option<String> {
    let keys = [
        "command",
        "file_path",
        "filePath",
        "notebook_path",
        "pattern",
        "path",
        "url",
        "description",
    ];
    keys.iter().find_map(|key| text(&input[key]))
}

pub(crate) fn unix_time(seconds: &Value) -> Option<SystemTime> {
    // A number that no clock can show must not reach one.
    let seconds = u32::try_from(seconds.as_u64()?).ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into()))
}

pub(crate) fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn sum<'a>(counts: impl IntoIterator<Item = &'a Value>) -> Option<u64> {
    counts.into_iter().filter_map(Value::as_u64).reduce(u64::saturating_add)
}
