//! Why a client failed, or a command that may have run one.

use std::time::SystemTime;

use chrono::Local;
use serde_json::Value;
use state_file::{parse_json, shorten};

use super::reset_time;

/// The most of a command's own words that a message holds.
pub(super) const MAX_BYTES: usize = 2048;

/// Why a turn or a command has not succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// What can be done about it.
    pub kind: FailureKind,
    /// Its own words, which may be empty.
    pub message: String,
}

/// What can be done about a [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// A client has met a usage limit or a rate limit. Waiting ends it.
    Limit {
        /// When it is lifted, if the client says so.
        resets_at: Option<SystemTime>,
    },
    /// A server is overloaded, or a command that is no known client speaks of a rate limit. A pause
    /// may help, but nothing shows that it will.
    Busy,
    /// The client has no valid login, or no credit.
    LoggedOut,
    /// The session that was to be resumed does not exist.
    UnknownSession,
    /// A command that wraps a client printed a result in which an edit was denied.
    DeniedEdit,
    /// Anything else.
    Other,
}

impl Failure {
    /// An error that is known to be a client's, with the HTTP status if it gives one.
    pub(crate) fn of_client(message: &str, status: Option<u64>) -> Self {
        // Codex passes on the body of the server's answer.
        let body: Value = parse_json(message).unwrap_or_default();
        let words = words_of(message);
        let says =
            |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(&format!(" {phrase} ")));
        let has_status = |code: u64| status == Some(code) || names_status(&words, code);
        let kind = if says(&[
            "no conversation found",
            "no rollout found",
            "session not found",
            "thread not found",
        ]) {
            FailureKind::UnknownSession
        } else if is_usage_limit(message)
            || has_status(429)
            || says(&["rate limit", "too many requests", "at capacity", "quota exceeded"])
        {
            FailureKind::Limit { resets_at: reset_time::find(message, &Local::now()) }
        } else if has_status(401)
            || says(&[
                "not logged in",
                "please run login",
                "invalid api key",
                "failed to authenticate",
                "sign in again",
                "credit balance is too low",
                "missing environment variable",
            ])
        {
            FailureKind::LoggedOut
        } else if has_status(529) || mentions_overload(message) {
            FailureKind::Busy
        } else {
            FailureKind::Other
        };
        let message = shorten(body["error"]["message"].as_str().unwrap_or(message), MAX_BYTES);
        match status.filter(|status| !message.contains(&status.to_string())) {
            Some(status) => Self { kind, message: format!("{message} (status {status})") },
            None => Self { kind, message: message.into_owned() },
        }
    }
}

/// Whether a text begins as the clients' notices of a usage limit do. Their wording changes often.
pub(super) fn is_usage_limit(text: &str) -> bool {
    let words = words_of(text.split(['·', '∙', '.', '|']).next().unwrap_or_default());
    let is_short = words.split_whitespace().count() <= 9;
    let names_whose = ["weekly", "usage", "hour", "session"]
        .iter()
        .any(|it| words.ends_with(&format!(" {it} limit reached ")));
    let is_hit = words.starts_with(" you ve hit your ") && words.ends_with(" limit ");
    is_short
        && (is_hit
            || words.starts_with(" you re out of extra usage ")
            || (names_whose && text.contains(['·', '∙', '|'])))
}

pub(super) fn mentions_overload(text: &str) -> bool {
    let words = words_of(text);
    let phrases = [
        "rate limit",
        "ratelimit",
        "too many requests",
        "usage limit",
        "overloaded error",
        "is overloaded",
        "resource exhausted",
        "current quota",
        "insufficient quota",
    ];
    phrases.iter().any(|phrase| words.contains(phrase))
        || names_status(&words, 429)
        || names_status(&words, 529)
}

/// A number alone may be a line of a traceback, or a count of tests.
fn names_status(words: &str, code: u64) -> bool {
    ["error", "status", "code", "http", "rejected"]
        .iter()
        .any(|before| words.contains(&format!(" {before} {code} ")))
}

/// The words of a text in small letters, with a space on each side of each.
fn words_of(text: &str) -> String {
    let text = text[..text.floor_char_boundary(2 * MAX_BYTES)].to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    format!(" {} ", Vec::from_iter(words).join(" "))
}
