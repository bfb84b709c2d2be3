//! Why a client failed, or a command that may have run one.

use std::time::SystemTime;

use chrono::Local;
use serde_json::Value;
use state_file::{parse_json, shorten};

use super::events::{self, Fact};
use super::reset_time;

/// The most of a command's own words that a message holds.
const MAX_BYTES: usize = 2048;

/// How the errors begin that Claude Code prints on stdout, in place of an answer.
const ERROR_OPENINGS: [&str; 12] = [
    "API Error",
    "Credit balance is too low",
    "Error: Exceeded USD budget",
    "Error: Reached max turns",
    "Execution error",
    "Failed to authenticate",
    "Invalid API key",
    "No conversation found with session ID",
    "Not logged in",
    "Prompt is too long",
    "Selected model is at capacity",
    "Quota exceeded. Check your plan and billing details",
];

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

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// With status 0.
    Success,
    /// With another status.
    Failure,
    /// It was ended from outside, so that its last line means nothing.
    Killed,
}

impl Failure {
    /// Judges a command that was not driven as a client, by the ends of what it printed.
    ///
    /// One that exited 0 has failed only if its last line is a client's error, or a result with a
    /// denied edit. For any other the answer is never `None`.
    pub fn of_command(stdout: &str, stderr: &str, exit: Exit) -> Option<Self> {
        let mut failure = Self::in_output(stdout, stderr, exit)?;
        // Only a notice of a usage limit shows that waiting will help. A bare 429 may be anyone's.
        if matches!(failure.kind, FailureKind::Limit { .. }) && !is_usage_limit(&failure.message) {
            failure.kind = FailureKind::Busy;
        }
        Some(failure)
    }

    fn in_output(stdout: &str, stderr: &str, exit: Exit) -> Option<Self> {
        let stdout_lines = || stdout.lines().rev().map(str::trim).filter(|line| !line.is_empty());
        // An error may be followed by a hint.
        let depth = if exit == Exit::Success { 1 } else { 3 };
        let from_client = stdout_lines().take(depth).find_map(Self::in_line);
        if from_client.is_some() || exit == Exit::Success {
            return from_client;
        }

        let stderr = stderr.trim();
        let last_error = stderr.lines().next_back().unwrap_or_default();
        if let Some(failure) = Self::in_line(last_error.trim_start_matches("ERROR: ")) {
            return Some(failure);
        }
        let stderr = &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(MAX_BYTES))..];
        let last_line = stdout_lines().next().filter(|_| exit == Exit::Failure).unwrap_or_default();
        let is_telling =
            stderr.is_empty() || (speaks_of_load(last_line) && !last_line.starts_with(['{', '[']));
        let message = if is_telling {
            format!("{stderr}\n{}", shorten(last_line, MAX_BYTES))
        } else {
            stderr.to_owned()
        };
        let kind = if speaks_of_load(&message) { FailureKind::Busy } else { FailureKind::Other };
        Some(Self { kind, message: message.trim().to_owned() })
    }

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
        } else if has_status(529) || speaks_of_load(message) {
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

    /// The failure that a line shows, if it is a client's error or its result.
    pub(super) fn in_line(line: &str) -> Option<Self> {
        // Where the sentence goes on, as in "API Error handling is fine", it is prose.
        let mut rests = ERROR_OPENINGS.iter().filter_map(|opening| line.strip_prefix(opening));
        if is_usage_limit(line)
            || rests.any(|rest| !rest.trim_start().starts_with(char::is_alphabetic))
        {
            return Some(Self::of_client(line, None));
        }
        // `claude -p --output-format json --verbose` prints all its events as one list.
        let event = match line.starts_with("[{") {
            true => parse_json::<Vec<Value>>(line).ok()?.pop()?,
            false => events::parse(line)?,
        };
        events::facts(&event)?.into_iter().rev().find_map(|fact| match fact {
            Fact::Failed(failure) => Some(failure),
            Fact::DeniedEdit(path) => Some(Self {
                kind: FailureKind::DeniedEdit,
                message: format!("the agent was not allowed to edit {path}"),
            }),
            _ => None,
        })
    }
}

/// Whether a text begins as the clients' notices of a usage limit do. Their wording changes often.
fn is_usage_limit(text: &str) -> bool {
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

fn speaks_of_load(text: &str) -> bool {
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
