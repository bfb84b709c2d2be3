use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use state_file::{ErrorKind, JsonError, Name};

/// Why a swarm could not be written, read or waited for. One bad signal is a [`Warning`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a name could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A lock could not be taken or probed.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// A signal starts as JSON, and is not.
    #[error(transparent)]
    Json(#[from] JsonError),
    /// There is neither this directory nor any signal.
    #[error("Signals directory not found: {}", .0.display())]
    NoSignals(PathBuf),
    /// A line of the roster is no worker's name.
    #[error("cannot use {}: {cause}; correct that line", path.display())]
    Roster {
        /// The roster.
        path: PathBuf,
        /// What is wrong with the line.
        cause: state_file::Error,
    },
    /// The text cannot be the key of an extra field.
    #[error("\"{key}\" cannot be an extra key: {why}")]
    Key {
        /// The refused key.
        key: String,
        /// The rule it breaks.
        why: &'static str,
    },
    /// The signal would be too large to be read back.
    #[error("cannot write {}: it is over the limit of {} bytes", .0.display(), state_file::MAX_RECORD_BYTES)]
    TooLarge(PathBuf),
    /// A wait could never end.
    #[error("nothing to wait for: name the workers, declare a roster, or give their number")]
    NothingToWaitFor,
    /// A worker was taken over by another process.
    #[error(transparent)]
    Slot(job_slot::Error),
    /// The file system takes two workers' names for one.
    #[error("workers {name} and {other} would share their files, as this file system ignores case")]
    NameClash {
        /// The refused name.
        name: Name,
        /// The one that was there first.
        other: Name,
    },
    /// The swarm has no worker of this name.
    #[error("{} has no worker {name}", session.display())]
    NoSuchWorker {
        /// The name.
        name: Name,
        /// The swarm's directory.
        session: PathBuf,
    },
    /// A wait was cancelled.
    #[error("the wait was cancelled")]
    Cancelled,
}

/// Something that is amiss and did not stop the work. It names the file and the cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning(pub(crate) String);

impl Error {
    /// Whether this is a refusal, a timeout, a cancelled wait or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NoSuchWorker { .. } => ErrorKind::Refusal,
            Self::Slot(cause) => cause.kind(),
            Self::Cancelled => ErrorKind::Cancelled,
            Self::Lock(cause) if cause.is_timeout() => ErrorKind::Timeout,
            _ => ErrorKind::Failure,
        }
    }
}

impl From<job_slot::Error> for Error {
    fn from(error: job_slot::Error) -> Self {
        match error {
            job_slot::Error::File(cause) => Self::File(cause),
            job_slot::Error::Lock(cause) => Self::Lock(cause),
            other => Self::Slot(other),
        }
    }
}

impl Warning {
    pub(crate) fn about(file: &Path, cause: impl fmt::Display) -> Self {
        Self(format!("{}: {cause}", file.display()))
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
