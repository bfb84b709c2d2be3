//! Whether a signal says that its worker succeeded, in whichever words a model chose.

use super::fields::split_line;
use crate::Fields;

const SUCCESS: [&str; 7] =
    ["success", "succeeded", "successful", "complete", "completed", "done", "ok"];

/// These say nothing but that it failed.
const PLAIN_FAILURE: [&str; 4] = ["fail", "failed", "failure", "error"];

/// These also say how, so they are worth showing where no error is given.
const OTHER_FAILURE: [&str; 19] = [
    "aborted",
    "blocked",
    "canceled",
    "cancelled",
    "crashed",
    "errored",
    "failing",
    "false",
    "fatal",
    "incomplete",
    "interrupted",
    "killed",
    "ratelimited",
    "rejected",
    "timed",
    "timedout",
    "timeout",
    "unfinished",
    "unsuccessful",
];

/// Keys whose value is a reason to fail, as in `FAILED: rate limit`.
const FAILURE_KEYS: [&str; 10] = [
    "error",
    "api error",
    "failed",
    "fail",
    "failure",
    "fatal",
    "blocked",
    "aborted",
    "canceled",
    "cancelled",
];

/// Keys whose value may be a verdict, as in `result: failure`.
const VERDICT_KEYS: [&str; 5] = ["conclusion", "outcome", "result", "state", "verdict"];

/// Words before `status` that leave it the worker's own, unlike `previous` or `HTTP`.
const OWN_STATUS: [&str; 7] = ["exit", "final", "job", "overall", "run", "task", "worker"];

/// Values of a failure's key that mean that there was none.
const NOTHING: [&str; 11] =
    ["none", "no", "false", "null", "nil", "n/a", "0", "-", "[]", "{}", "no errors"];

/// The key under which a line that [`announces_failure`] is kept. No line can have it as its own.
pub(super) const FAILURE_LINE: &str = ":failure";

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
        let error = fields.get("error");
        let flag = |key: &str| as_bool(key, fields.get(key).or_else(|| after_error(error?, key))?);
        if let Some(key) = SUCCESS.into_iter().find(|key| flag(key) == Some(false)) {
            return Self::Failure(Some(format!("{key}: false")));
        }
        if flag("is_error") == Some(true) || flag("failed") == Some(true) {
            return Self::Failure(None);
        }
        // Beside a success, `result: failure` may be what the worker found, or how it fared.
        if status == Some(Self::Success)
            && let Some((key, verdict)) = failed_verdict(fields)
        {
            return Self::Unclear(format!("success, with {key}: {verdict}"));
        }
        let is_flagged_good = || SUCCESS.into_iter().any(|key| flag(key) == Some(true));
        status
            .or_else(|| is_flagged_good().then_some(Self::Success))
            .or_else(|| Self::of_other_keys(fields))
            .unwrap_or(Self::Unstated)
    }

    /// Goes by the first word where that says anything, so that `failed (rate limit)` is a failure.
    fn of_status(status: &str) -> Self {
        let mut words = words(status);
        let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let is_denial = first.eq_ignore_ascii_case("not") && is_among(second, &SUCCESS);
        let is_limit =
            first.eq_ignore_ascii_case("rate") && is_among(second, &["limit", "limited"]);
        // As in `done (FAILED)`, but not in `done, 0 failed` or `done (failed tests fixed)`.
        let is_undone = is_among(first, &SUCCESS)
            && is_among(second, &PLAIN_FAILURE)
            && words.next().is_none()
            && !status.contains(char::is_numeric);
        let failure = || Self::Failure(Some(format!("status: {status}")));
        if is_among(first, &PLAIN_FAILURE) {
            Self::Failure(None)
        } else if is_among(first, &OTHER_FAILURE)
            || is_denial
            || is_limit
            || is_undone
            || status.starts_with(['❌', '✗'])
        {
            failure()
        } else if is_among(first, &SUCCESS) {
            Self::Success
        } else if status.split([',', ';', ':', '(']).any(ends_with_failed) {
            failure()
        } else {
            Self::Unclear(status.to_owned())
        }
    }

    /// These keys may mean anything beside a status, so they are only asked where there is none.
    fn of_other_keys(fields: &Fields<'_>) -> Option<Self> {
        let reason =
            (FAILURE_KEYS.iter().filter_map(|key| fields.get(key)).find(|it| is_reason(it)))
                // A quoted key is what is left of JSON that did not parse.
                .or_else(|| fields.get("\"status\"").filter(|status| is_failed_status(status)))
                .or_else(|| Some(failed_verdict(fields)?.1))
                .or_else(|| fields.get("errors").filter(|it| it.starts_with('[') && is_reason(it)))
                .or_else(|| fields.get(FAILURE_LINE))
                // With no path of its own, the object is only a wrapper around the signal.
                .or_else(|| fields.only_value().filter(|it| is_failed_record(it)));
        let code = || fields.get("exit_code")?.parse::<i32>().ok().filter(|code| *code != 0);
        let reason = reason.map(str::to_owned).or_else(|| Some(format!("exit_code: {}", code()?)));
        Some(Self::Failure(Some(reason?)))
    }
}

fn failed_verdict<'a>(fields: &'a Fields<'_>) -> Option<(&'static str, &'a str)> {
    let mut values = VERDICT_KEYS.into_iter().filter_map(|key| Some((key, fields.get(key)?)));
    values.find(|(_, value)| is_verdict(value))
}

/// Whether `status` is followed by a word such as `failed`, in whatever punctuation.
pub(crate) fn quotes_failed_status(text: &str) -> bool {
    let mut pairs = words(text).zip(words(text).skip(1));
    pairs.any(|(key, value)| key.eq_ignore_ascii_case("status") && is_failed_status(value))
}

/// As `{'status': 'failed'}` or `<status>failed</status>`.
fn is_failed_record(text: &str) -> bool {
    text.trim_start().starts_with(['{', '<']) && quotes_failed_status(text)
}

/// How a report starts that names nothing as failed.
const NONE: [&str; 2] = ["none", "nothing"];

/// Whether a line says that the worker failed, in any shape that a signal with no status may have.
pub(super) fn announces_failure(line: &str) -> bool {
    // As in `0 failed`.
    if line.trim_start().starts_with("0 ") {
        return false;
    }
    if is_failed_record(line) {
        return true;
    }
    // What is left out is a list's number, a quotation's mark and the like.
    let text = line.trim_start_matches(|c: char| !c.is_alphabetic());
    let Some((key, value)) = split_line(text) else {
        return is_verdict(line) || assigns_failure(line);
    };
    let key = key.trim_end_matches('"');
    let value = value.trim_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '`' | '"'));
    if field_says_failure(key, value) || assigns_failure(key) {
        return true;
    }
    let (first, rest) = key.split_once([' ', '(']).unwrap_or((key, ""));
    let is_shouted = first.chars().all(char::is_uppercase) && starts_with_failure(first);
    if value.is_empty() {
        return is_shouted && first != "ERROR";
    }
    // `TIMEOUT: 30s` is a setting, and `Failed tests: 2` a count.
    let is_setting = rest.is_empty() && value.starts_with(char::is_numeric) && !value.contains(' ');
    let links = ["to", "at", "on", "in", "after", "with", "because", "due", "during"];
    let goes_on =
        rest.starts_with('(') || words(rest).next().is_some_and(|it| is_among(it, &links));
    // `ERROR HANDLING: fine` is a heading, and `Tests failed: 0/12` a report.
    let is_verdict_key = is_shouted && !is_setting && (rest.is_empty() || goes_on);
    let is_none =
        value.starts_with('0') || words(value).next().is_some_and(|it| is_among(it, &NONE));
    let is_failure = is_among(key, &FAILURE_KEYS)
        || is_verdict_key
        || first.eq_ignore_ascii_case("failed") && goes_on
        || ends_with_failed(line.split(':').next().unwrap_or_default()) && !is_none;
    is_failure && is_reason(value)
}

fn field_says_failure(key: &str, value: &str) -> bool {
    let key_words: Vec<_> = words(key).take(3).collect();
    let is_status = match key_words[..] {
        [only] => only.eq_ignore_ascii_case("status"),
        [whose, last] => is_among(whose, &OWN_STATUS) && last.eq_ignore_ascii_case("status"),
        _ => false,
    };
    is_status && is_failed_status(value)
        || key.eq_ignore_ascii_case("success") && as_bool(key, value) == Some(false)
        || is_among(key, &VERDICT_KEYS) && is_verdict(value)
}

/// As in `path=a.md status=failed`, but not in a sentence that quotes such a pair.
fn assigns_failure(text: &str) -> bool {
    if text.split('=').next().is_some_and(|before| words(before).count() > 1) {
        return false;
    }
    let mut pairs = text.split('=').zip(text.split('=').skip(1));
    pairs.any(|(left, value)| field_says_failure(words(left).last().unwrap_or_default(), value))
}

fn is_failed_status(status: &str) -> bool {
    matches!(Outcome::of_status(status), Outcome::Failure(_))
}

fn is_reason(text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or_default();
    // `0 of 12` counts failures, while `0 bytes written` explains one.
    let counted = ["of", "out", "errors", "failures", "tests"];
    let is_count = text.starts_with("0 ") && words(first_line).all(|it| is_among(it, &counted));
    !is_among(first_line.trim_end().trim_end_matches('.'), &NOTHING) && !is_count
}

/// Whether text is a verdict such as `FAILED`, and not prose such as `Error handling is fine`.
fn is_verdict(text: &str) -> bool {
    starts_with_failure(text) || ends_with_failed(text)
}

fn starts_with_failure(text: &str) -> bool {
    let mut words = words(text);
    let first = words.next().unwrap_or_default();
    let stands_out = first.chars().all(char::is_uppercase) || words.next().is_none();
    let is_failure = is_among(first, &PLAIN_FAILURE) || is_among(first, &OTHER_FAILURE);
    is_failure && stands_out || first.eq_ignore_ascii_case("failed")
}

/// As `the build failed`, but neither `no tests failed` nor a sentence that happens to end so.
fn ends_with_failed(text: &str) -> bool {
    let denials = ["0", "zero", "no", "none", "not", "nothing", "never", "previously", "what"];
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<_> = words.take(4).collect();
    words.len() <= 3
        && words.last().is_some_and(|last| last.eq_ignore_ascii_case("failed"))
        && !words.iter().any(|word| is_among(word, &denials))
}

/// The lines after `error` are read as more of it, though one may be `success: false`.
fn after_error<'a>(error: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = error.lines().filter_map(split_line);
    pairs.find(|(found, _)| found.eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
}

/// A flag may have emphasis and a remark, but `no changes needed` and `no-op` are not `no`.
fn as_bool(key: &str, value: &str) -> Option<bool> {
    let value = value.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '[' && c != '{');
    let (word, rest) =
        value.split_at(value.find(|c: char| !c.is_alphanumeric()).unwrap_or(value.len()));
    let goes_on =
        rest.strip_prefix('-').unwrap_or(rest.trim_start()).starts_with(char::is_alphanumeric);
    let is_noun = || {
        words(rest).next().is_some_and(|next| is_among(next, &["alarm", "positive", "positives"]))
    };
    // Under any other key, a number is a count.
    let is_digit_flag =
        is_among(key, &["success", "is_error"]) && !goes_on && !rest.starts_with(['.', '/']);
    match word.to_ascii_lowercase().as_str() {
        "true" | "false" if is_noun() => None,
        "true" => Some(true),
        "yes" if !goes_on => Some(true),
        "false" => Some(false),
        "no" if !goes_on => Some(false),
        "0" | "1" if is_digit_flag => Some(word == "1"),
        _ => None,
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}
