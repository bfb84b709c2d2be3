//! The words that mean the same in every format.

use crate::{Priority, State};

/// Its letters and digits, in small letters: `depends_on`, `dependsOn` and `Depends on` are one key.
pub(crate) fn key(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `key` begins a list of what a task waits for.
pub(crate) fn is_dependency_key(key: &str) -> bool {
    let keys = "after dependencies dependency depends dependson deps needs requires prerequisites \
                prerequisite blockedby";
    is_among(key, keys)
}

/// Whether `word` is in a list of words with spaces between them.
pub(crate) fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(crate) fn state(status: &str) -> Option<State> {
    let statuses = [
        (
            State::Open,
            "pending todo open new ready planned backlog queued notstarted incomplete inprogress \
             doing active started wip hooked blocked review inreview failed failing",
        ),
        (
            State::Done,
            "done complete completed closed finished resolved fixed merged passed passing",
        ),
        (State::Deferred, "deferred postponed onhold paused draft pinned icebox later someday"),
        (
            State::Cancelled,
            "cancelled canceled deleted tombstone skipped skip dropped removed obsolete superseded \
             abandoned rejected duplicate archived wontdo wontfix outofscope notneeded",
        ),
    ];
    let status = key(status);
    statuses.into_iter().find(|(_, words)| is_among(&status, words)).map(|(state, _)| state)
}

pub(crate) fn unknown_status(status: &str) -> String {
    let status = crate::task::abridge(status);
    format!("the status \"{status}\" is unknown: write pending, done, deferred or cancelled")
}

pub(crate) fn priority(text: &str) -> Option<Priority> {
    match key(text).as_str() {
        "high" | "highest" | "critical" | "urgent" => Some(Priority::High),
        "normal" | "medium" => Some(Priority::Normal),
        "low" | "lowest" => Some(Priority::Low),
        _ => None,
    }
}

/// What comes before the number in a numbered id: `T` of `T012a`, `US-` of `US-001`, and nothing
/// of `2.1`. Any other text has no series.
pub(crate) fn series(id: &str) -> Option<&str> {
    let (prefix, number) = id.split_at(id.find(|c: char| c.is_ascii_digit())?);
    let number = number.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(number);
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    let is_prefix = prefix.bytes().all(|it| it.is_ascii_alphabetic() || b"-_".contains(&it));
    (is_prefix && !prefix.starts_with(['-', '_']) && number.split('.').all(is_digits))
        .then_some(prefix)
}
