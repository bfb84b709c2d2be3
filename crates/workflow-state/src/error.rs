use std::io;
use std::path::PathBuf;

use state_file::{ErrorKind, MAX_RECORD_BYTES, printable, shorten};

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
    /// git could not say what `HEAD` is.
    #[error(transparent)]
    Git(#[from] repo_context::GitError),
    /// Another program could not be run.
    #[error(transparent)]
    Run(#[from] child_run::Error),
    /// Another program ran, and failed.
    #[error("{command} failed: {}", printable(why))]
    Program {
        /// The program and its first argument.
        command: String,
        /// What it said, and how it ended.
        why: String,
    },
    /// Another program was ended at its time limit.
    #[error("{command} gave no answer within {limit:?}")]
    NoAnswer {
        /// The program and its first argument.
        command: String,
        /// The time that it had.
        limit: std::time::Duration,
    },
    /// A value is not what it has to be.
    #[error("\"{}\" is not {wanted}", printable(&shorten(got, 60)))]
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
    /// The artifact's `**Bead:**` line names another bead.
    #[error("{artifact} is about bead {other}, not {bead}: correct that, or leave out --artifact")]
    OtherBead {
        /// The artifact, as the caller named it.
        artifact: String,
        /// The bead that the caller named.
        bead: String,
        /// The bead that the artifact names.
        other: String,
    },
    /// The move is not one of those in [`Phase::after`](crate::Phase::after).
    #[error("cannot move from {from} to {to}, only to {allowed}")]
    NotAllowed {
        /// The phase that the bead has, or `no phase`.
        from: &'static str,
        /// The phase that it was to have.
        to: &'static str,
        /// The phases that it may have next.
        allowed: String,
    },
    /// No move can be judged, as a copy holds something that is no known phase.
    #[error("cannot move from \"{}\" in {place}, which is no known phase; --force overrides", printable(&shorten(name, 60)))]
    UnknownPhase {
        /// Where that copy is.
        place: String,
        /// What it says.
        name: String,
    },
    /// `bd` failed, and no other copy can stand in for its answer.
    #[error("cannot tell the phase of {bead}: {cause}")]
    PhaseUnreadable {
        /// The bead.
        bead: String,
        /// How `bd` failed.
        #[source]
        cause: Box<Error>,
    },
    /// There was nowhere to store a phase, or a place that counts has failed.
    #[error("cannot store phase {phase} of {bead}: {why}")]
    NotStored {
        /// The bead.
        bead: String,
        /// The phase that it was to have.
        phase: &'static str,
        /// What went wrong.
        why: String,
    },
    /// A dispatch's summary would replace a file that is something else.
    #[error("cannot write the summary to {}: that file is no summary; remove it, or name another", .0.display())]
    NotSummary(PathBuf),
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
            Self::NotAllowed { .. } | Self::UnknownPhase { .. } => ErrorKind::Refusal,
            Self::Mutex(cause) => cause.kind(),
            Self::Lock(cause) if cause.is_timeout() => ErrorKind::Timeout,
            Self::Lock(cause) if cause.is_cancelled() => ErrorKind::Cancelled,
            _ => ErrorKind::Failure,
        }
    }

    pub(crate) fn value(got: &str, wanted: impl Into<String>) -> Self {
        Self::Value { got: got.to_owned(), wanted: wanted.into() }
    }
}
