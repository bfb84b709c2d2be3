//! The one vocabulary into which each client's events are read.

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::{Failure, Usage};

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
