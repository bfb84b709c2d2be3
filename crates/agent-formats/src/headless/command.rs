//! Finding a client's failure in what a command has printed.

use serde_json::Value;
use state_file::{parse_json, shorten};

use super::fact::Fact;
use super::failure::{MAX_BYTES, is_usage_limit, mentions_overload};
use super::{Failure, FailureKind, events};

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
        let is_stdout_relevant = stderr.is_empty()
            || (mentions_overload(last_line) && !last_line.starts_with(['{', '[']));
        let message = if is_stdout_relevant {
            format!("{stderr}\n{}", shorten(last_line, MAX_BYTES))
        } else {
            stderr.to_owned()
        };
        let kind = if mentions_overload(&message) { FailureKind::Busy } else { FailureKind::Other };
        Some(Self { kind, message: message.trim().to_owned() })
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
        events::facts(&event).into_iter().rev().find_map(|fact| match fact {
            Fact::Failed(failure) => Some(failure),
            Fact::DeniedEdit(path) => Some(Self {
                kind: FailureKind::DeniedEdit,
                message: format!("the agent was not allowed to edit {path}"),
            }),
            _ => None,
        })
    }
}
