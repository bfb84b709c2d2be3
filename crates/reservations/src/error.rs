use std::path::PathBuf;

use state_file::{ErrorKind, printable, shorten};

/// Why a call could not be done. A path that another agent holds is an answer, and not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not a pattern.
    #[error("\"{}\" is not a usable pattern: {why}", printable(&shorten(pattern, 60)))]
    #[non_exhaustive]
    Pattern {
        /// The refused text.
        pattern: String,
        /// The rule that it breaks.
        why: &'static str,
    },
    /// A path is in no worktree of the repository.
    #[error("{} is outside the repository {}", path.display(), root.display())]
    #[non_exhaustive]
    Outside {
        /// The path, with its symbolic links followed.
        path: PathBuf,
        /// The repository's main worktree.
        root: PathBuf,
    },
    /// A request breaks a limit.
    #[error("cannot reserve: {0}")]
    Request(&'static str),
    /// The journal does not start as a journal does.
    #[error("cannot read {}: it is not a journal of reservations", .0.display())]
    NotAJournal(PathBuf),
    /// The journal was written by a later release.
    #[error("cannot read {}: it is of version {version}, and needs a newer sidewire", path.display())]
    NewerVersion {
        /// The journal.
        path: PathBuf,
        /// The version that it declares.
        version: u64,
    },
    /// Another process wrote to the journal although this one had its lock.
    #[error("{} changed while it was locked, as when a mount was cut off; try again", .0.display())]
    Overtaken(PathBuf),
    /// git failed.
    #[error(transparent)]
    Git(#[from] repo_context::GitError),
    /// The wait was cancelled, and nothing was reserved.
    #[error("the wait for a reservation was cancelled")]
    Cancelled,
    /// A file or a name could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// The store's lock was not taken.
    #[error(transparent)]
    Lock(#[from] locks::Error),
}

impl Error {
    /// Whether this is a timeout, a cancellation or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Cancelled => ErrorKind::Cancelled,
            Self::Lock(cause) if cause.is_cancelled() => ErrorKind::Cancelled,
            Self::Lock(cause) if cause.is_timeout() => ErrorKind::Timeout,
            _ => ErrorKind::Failure,
        }
    }
}
