use std::io;
use std::path::PathBuf;

use state_file::{ErrorKind, MAX_RECORD_BYTES, printable, shorten};

use crate::{Phase, Warning};

/// Why workflow state could not be read or stored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a name could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A mutex could not be taken.
    #[error(transparent)]
    Mutex(#[from] tmp_state::Error),
    /// The lock beside a file could not be taken.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// An interband message could not be used.
    #[error(transparent)]
    Interband(#[from] interband::Error),
    /// Another program could not be run.
    #[error(transparent)]
    Run(#[from] child_run::Error),
    /// Another program ran, and failed.
    #[error("{command} failed: {}", printable(why))]
    #[non_exhaustive]
    Program {
        /// The program and its first argument.
        command: String,
        /// What it said, and how it ended.
        why: String,
    },
    /// Another program was ended at its time limit.
    #[error("{command} gave no answer within {limit:?}")]
    #[non_exhaustive]
    NoAnswer {
        /// The program and its first argument.
        command: String,
        /// The time that it had.
        limit: std::time::Duration,
    },
    /// A value is not what it has to be.
    #[error("\"{}\" is not {wanted}", printable(&shorten(got, 60)))]
    #[non_exhaustive]
    Value {
        /// The refused text.
        got: String,
        /// What it should have been: `a phase`.
        wanted: String,
    },
    /// The file is not one that a phase is kept in.
    #[error(
        "cannot keep a phase in {}: it is not a Markdown file under docs/brainstorms or docs/plans",
        .0.display()
    )]
    NotArtifact(PathBuf),
    /// The move is not one of those in [`Phase::after`].
    #[error("cannot move from {} to {to}, only to {}", from.map_or("no phase", Phase::as_str), allowed(*from))]
    #[non_exhaustive]
    NotAllowed {
        /// The phase that the bead has.
        from: Option<Phase>,
        /// The phase that it was to have.
        to: Phase,
    },
    /// `bd` failed, and no other copy can stand in for its answer.
    #[error("cannot tell the phase of {bead}: {cause}")]
    #[non_exhaustive]
    PhaseUnreadable {
        /// The bead.
        bead: String,
        /// How `bd` failed.
        #[source]
        cause: Box<Error>,
    },
    /// There was nowhere to store a phase, or every place failed.
    #[error("cannot store phase {phase} of {bead}: {}", explain(causes))]
    #[non_exhaustive]
    NotStored {
        /// The bead.
        bead: String,
        /// The phase that it was to have.
        phase: Phase,
        /// What went wrong on the way.
        causes: Vec<Warning>,
    },
    /// What was to be written could not be read back.
    #[error("cannot write {}: it would be over the limit of {MAX_RECORD_BYTES} bytes", .0.display())]
    TooLarge(PathBuf),
    /// A handoff has no text.
    #[error("cannot write a handoff: the notes are empty")]
    EmptyHandoff,
    /// A dispatch's events could not be read or passed on.
    #[error("cannot pass the events through: {0}")]
    Relay(#[source] io::Error),
    /// Nothing says where the home directory is.
    #[error("cannot find the home directory: set HOME")]
    NoHome,
}

impl Error {
    /// Whether this is a refusal, a timeout, a cancelled wait or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NotAllowed { .. } => ErrorKind::Refusal,
            Self::Mutex(cause) => cause.kind(),
            Self::Lock(cause) if cause.is_timeout() => ErrorKind::Timeout,
            Self::Lock(cause) if cause.is_cancelled() => ErrorKind::Cancelled,
            _ => ErrorKind::Failure,
        }
    }

    /// Whether a wait for a lock ran out.
    pub fn is_timeout(&self) -> bool {
        self.kind() == ErrorKind::Timeout
    }

    pub(crate) fn value(got: &str, wanted: impl Into<String>) -> Self {
        Self::Value { got: got.to_owned(), wanted: wanted.into() }
    }
}

fn allowed(from: Option<Phase>) -> String {
    Phase::after(from).iter().map(|phase| phase.as_str()).collect::<Vec<_>>().join(", ")
}

fn explain(causes: &[Warning]) -> String {
    if causes.is_empty() {
        return "there is no bd on PATH, no artifact and no session id".to_owned();
    }
    causes.iter().map(Warning::to_string).collect::<Vec<_>>().join("; ")
}
