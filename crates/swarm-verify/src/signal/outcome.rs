//! Whether a signal says that its worker succeeded.
//!
//! There is no end to the ways in which a model can type a failure, so it is success that is
//! recognised. What is neither a plain success nor a plain failure is unclear, and is not done.

use state_file::shorten;

use super::STANDARD_KEYS;
use super::fields::{Fields, PROSE};

/// A status must be one of these, and nothing more, to be a success.
const SUCCESS: [&str; 7] =
    ["success", "succeeded", "successful", "complete", "completed", "done", "ok"];

/// A status that starts with one of these is a failure, as in `failed (rate limit)`.
const FAILURE: [&str; 4] = ["fail", "failed", "failure", "error"];

/// What an `error` is when there was none.
const NO_ERROR: [&str; 7] = ["", "none", "no", "null", "n/a", "false", "0"];

/// What a signal says of how things went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Success,
    /// With the words that say so, unless they only say "failed".
    Failure(Option<String>),
    /// With the reason why it is not taken for a success.
    Unclear(String),
}

impl Outcome {
    pub(crate) fn of(fields: &Fields<'_>) -> Self {
        if let Some(failure) = plain_failure(fields) {
            return failure;
        }
        let says_success = fields.iter().any(|(key, value)| says_success(key, value));
        // With no word of success, only the file's name says so. That will do only as long as
        // the file says nothing that we do not understand.
        let doubt = fields.iter().find(|&(key, value)| {
            contradicts_success(key, value) || !says_success && !is_among(key, &STANDARD_KEYS)
        });
        match doubt {
            None => Self::Success,
            Some((key, value)) => {
                let line = if key == PROSE { value.to_owned() } else { format!("{key}: {value}") };
                let line = shorten(line.lines().next().unwrap_or_default().trim_end(), 80);
                let fault = if contradicts_success(key, value) {
                    "is no plain success"
                } else {
                    "gives no status"
                };
                Self::Unclear(format!("its signal file {fault}: it says \"{line}\""))
            }
        }
    }
}

fn plain_failure(fields: &Fields<'_>) -> Option<Outcome> {
    let status = fields.get("status");
    if let Some(status) = status.filter(|status| starts_with_failure(status)) {
        let says_more = !is_among(bare(status), &FAILURE);
        return Some(Outcome::Failure(says_more.then(|| status.to_owned())));
    }
    if fields.get("success").is_some_and(|flag| is_among(first_word(flag), &["false"])) {
        return Some(Outcome::Failure(None));
    }
    if status.is_some() || fields.iter().any(|(key, value)| says_success(key, value)) {
        return None;
    }
    // As in `FAILED` or `error: rate limit`.
    fields.iter().find_map(|(key, value)| match key {
        PROSE => is_among(bare(value), &FAILURE).then_some(Outcome::Failure(None)),
        _ if is_among(key, &FAILURE) && !is_among(bare(value), &NO_ERROR) => {
            Some(Outcome::Failure(Some(value.to_owned())))
        }
        _ => None,
    })
}

fn says_success(key: &str, value: &str) -> bool {
    is_among(key, &["status"]) && is_among(bare(value), &SUCCESS)
        || is_among(key, &["success"]) && is_among(bare(value), &["true", "yes"])
}

/// Only keys that tell how the worker fared are asked. Any other is the worker's own business.
fn contradicts_success(key: &str, value: &str) -> bool {
    let is = |keys: &[&str]| is_among(key, keys);
    is(&["status", "success"]) && !says_success(key, value)
        || is(&["error", "is_error", "exit_code"]) && !is_among(bare(value), &NO_ERROR)
        || is(&["ok"]) && is_among(bare(value), &["false"])
        || is(&["result", "outcome", "conclusion"]) && starts_with_failure(value)
}

fn starts_with_failure(text: &str) -> bool {
    is_among(first_word(text), &FAILURE)
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default()
}

/// Without emphasis, a tick or a full stop. Other marks stay, since `done?` and `❌ done` are doubts.
fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "*_`.,!✅✓✔\u{fe0f}".contains(c))
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}
