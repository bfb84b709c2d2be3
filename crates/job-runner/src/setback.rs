//! The ways in which an attempt, and a whole run, can end short of done.

use std::fmt;
use std::time::SystemTime;

use job_history::AttemptOutcome;

/// Why an attempt is not done. Each has its reason, in words for a person or an agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setback {
    /// It counts as a failed attempt, and another follows if any is left.
    Failed(String),
    /// As `Failed`, but another attempt would be of no use.
    GaveUp(String),
    /// Its work cannot be merged with what has landed since it began.
    Conflict(String),
    /// The agent needs a person, and this is its question.
    Blocked(String),
    /// It has met a client's usage limit or rate limit.
    Limited {
        /// The client's words.
        reason: String,
        /// When the limit is lifted, if the client says.
        resets_at: Option<SystemTime>,
    },
    /// It is not the job's fault, and other jobs would meet the same. Any error becomes this.
    Halted(String),
    /// It was cancelled, or the job is no longer ours.
    Stopped(String),
}

/// Why a run ended early, and left its jobs pending. Any error becomes this.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Halt(pub String);

impl Setback {
    /// Its reason.
    pub fn reason(&self) -> &str {
        match self {
            Self::Failed(reason)
            | Self::GaveUp(reason)
            | Self::Conflict(reason)
            | Self::Blocked(reason)
            | Self::Limited { reason, .. }
            | Self::Halted(reason)
            | Self::Stopped(reason) => reason,
        }
    }

    pub(crate) fn claim_lost() -> Self {
        Self::Stopped("it was stopped before it could finish".to_owned())
    }

    pub(crate) fn outcome(&self) -> AttemptOutcome {
        match self {
            Self::Failed(_) | Self::GaveUp(_) => AttemptOutcome::Failed,
            Self::Conflict(_) => AttemptOutcome::Conflict,
            Self::Blocked(_) => AttemptOutcome::Blocked,
            Self::Limited { .. } => AttemptOutcome::Limited,
            Self::Halted(_) => AttemptOutcome::Halted,
            Self::Stopped(_) => AttemptOutcome::Stopped,
        }
    }
}

impl<E: std::error::Error> From<E> for Setback {
    fn from(error: E) -> Self {
        Self::Halted(error.to_string())
    }
}

impl<E: std::error::Error> From<E> for Halt {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
