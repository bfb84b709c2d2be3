//! The ways in which an attempt, and a whole run, can end short of done.

use std::fmt;

use job_history::AttemptOutcome;

/// Why an attempt is not done. Each has its reason, in words for a person or an agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setback {
    /// It counts as a failed attempt, and another follows if any is left.
    Failed(String),
    /// As `Failed`, but another attempt would be of no use.
    GaveUp(String),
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
            | Self::Halted(reason)
            | Self::Stopped(reason) => reason,
        }
    }

    pub(crate) fn outcome(&self) -> AttemptOutcome {
        match self {
            Self::Failed(_) | Self::GaveUp(_) => AttemptOutcome::Failed,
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
