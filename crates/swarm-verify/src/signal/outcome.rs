//! Whether a signal says that its worker succeeded, in whichever words a model chose.

use crate::Fields;

const SUCCESS: [&str; 7] =
    ["success", "succeeded", "successful", "complete", "completed", "done", "ok"];

/// These say nothing but that it failed.
const PLAIN_FAILURE: [&str; 4] = ["fail", "failed", "failure", "error"];

/// These also say how, so they are worth showing where no error is given.
const OTHER_FAILURE: [&str; 16] = [
    "aborted",
    "blocked",
    "canceled",
    "cancelled",
    "crashed",
    "errored",
    "failing",
    "false",
    "fatal",
    "interrupted",
    "killed",
    "rejected",
    "timed",
    "timedout",
    "timeout",
    "unsuccessful",
];

/// Keys whose value is a reason to fail, as in `FAILED: rate limit`.
const FAILURE_KEYS: [&str; 8] =
    ["error", "failed", "fail", "failure", "fatal", "blocked", "aborted", "cancelled"];

/// Values of those keys that mean that there was none.
const NOTHING: [&str; 11] =
    ["none", "no", "false", "null", "nil", "n/a", "0", "-", "[]", "{}", "no errors"];

/// What a signal says of how things went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Success,
    /// With the words that say so, unless they only say "failed".
    Failure(Option<String>),
    /// A status that is neither, such as `in_progress`.
    Unclear(String),
    Unstated,
}

impl Outcome {
    pub(crate) fn of(fields: &Fields<'_>) -> Self {
        let status = fields.get("status").map(Self::of_status);
        if let Some(failure @ Self::Failure(_)) = status {
            return failure;
        }
        // `{"status": "completed", "success": false}` is a failure.
        let flag =
            |key: &str| fields.get(key).or_else(|| after_error(fields, key)).and_then(as_bool);
        if let Some(key) = SUCCESS.into_iter().find(|key| flag(key) == Some(false)) {
            return Self::Failure(Some(format!("{key}: false")));
        }
        if flag("is_error") == Some(true) || flag("failed") == Some(true) {
            return Self::Failure(None);
        }
        let is_flagged_good = || SUCCESS.into_iter().any(|key| flag(key) == Some(true));
        status
            .or_else(|| is_flagged_good().then_some(Self::Success))
            .or_else(|| Self::of_other_keys(fields))
            .unwrap_or(Self::Unstated)
    }

    /// Goes by the first word, so that `failed (rate limit)` is a failure.
    fn of_status(status: &str) -> Self {
        let mut words = status.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let is_denial = first.eq_ignore_ascii_case("not") && is_among(second, &SUCCESS);
        if is_among(first, &PLAIN_FAILURE) {
            Self::Failure(None)
        } else if is_among(first, &OTHER_FAILURE) || is_denial || status.starts_with(['❌', '✗'])
        {
            Self::Failure(Some(format!("status: {status}")))
        } else if is_among(first, &SUCCESS) {
            Self::Success
        } else {
            Self::Unclear(status.to_owned())
        }
    }

    /// These keys may mean anything beside a status, so they are only asked where there is none.
    fn of_other_keys(fields: &Fields<'_>) -> Option<Self> {
        let is_reason = |text: &&str| {
            let first_line = text.lines().next().unwrap_or_default();
            !is_among(first_line.trim_end().trim_end_matches('.'), &NOTHING)
        };
        let is_failure = |text: &&str| matches!(Self::of_status(text), Self::Failure(_));
        let reason = (FAILURE_KEYS.iter().filter_map(|key| fields.get(key)).find(is_reason))
            // A quoted key is what is left of JSON that did not parse.
            .or_else(|| fields.get("\"status\"").filter(is_failure))
            .or_else(|| {
                let mut verdicts =
                    ["outcome", "result", "state"].into_iter().filter_map(|key| fields.get(key));
                verdicts.find(|text| starts_with_failure(text))
            })?;
        Some(Self::Failure(Some(reason.to_owned())))
    }
}

/// Whether a line is a verdict such as `FAILED`, and not prose such as `Error handling is fine`.
pub(super) fn starts_with_failure(line: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default();
    let stands_out = first.chars().all(char::is_uppercase) || words.next().is_none();
    let is_failure = is_among(first, &PLAIN_FAILURE) || is_among(first, &OTHER_FAILURE);
    is_failure && stands_out || first.eq_ignore_ascii_case("failed")
}

/// The lines after `error` are read as more of it, though one may be `success: false`.
fn after_error<'a>(fields: &'a Fields<'_>, key: &str) -> Option<&'a str> {
    let mut pairs = fields.get("error")?.lines().filter_map(|line| line.split_once(':'));
    pairs.find(|(found, _)| found.trim().eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
}

fn as_bool(value: &str) -> Option<bool> {
    let value = value.trim_end_matches([',', '.']);
    let is_true = is_among(value, &["true", "yes"]);
    (is_true || is_among(value, &["false", "no"])).then_some(is_true)
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}
