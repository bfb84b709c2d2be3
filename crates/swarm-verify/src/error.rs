use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use state_file::{ErrorKind, JsonError, Name};

/// Why a session could not be written, read or waited for. One bad signal is a [`Warning`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a name could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A lock could not be taken or probed.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// A worker's command could not be run.
    #[error(transparent)]
    Run(#[from] child_run::Error),
    /// A signal starts as JSON, and is not.
    #[error(transparent)]
    Json(#[from] JsonError),
    /// There is neither this directory nor any signal.
    #[error("Signals directory not found: {}", .0.display())]
    NoSignals(PathBuf),
    /// The text cannot be the key of an extra field.
    #[error("\"{key}\" cannot be an extra key: {why}")]
    #[non_exhaustive]
    Key {
        /// The refused key.
        key: String,
        /// The rule it breaks.
        why: &'static str,
    },
    /// The signal would be too large to be read back.
    #[error("cannot write {}: it is over the limit of {} bytes", .0.display(), state_file::MAX_RECORD_BYTES)]
    TooLarge(PathBuf),
    /// Another process is running this worker.
    #[error("worker {0} is running already")]
    AlreadyRunning(Name),
    /// A wait could never end.
    #[error("nothing to wait for: name the workers, declare a roster, or give their number")]
    NothingToWaitFor,
    /// A worker was taken over by another process, or its record is of a later release.
    #[error(transparent)]
    Job(job_runner::Error),
    /// A worker's `run` was killed, and what it started may still be at work.
    #[error("worker {name} may still be running: {why}")]
    #[non_exhaustive]
    Survivor {
        /// The worker.
        name: Name,
        /// What may be left of it, and what to do about that.
        why: String,
    },
    /// The file system takes two workers' names for one.
    #[error("workers {name} and {other} would share their files, as this file system ignores case")]
    #[non_exhaustive]
    NameClash {
        /// The refused name.
        name: Name,
        /// The one that was there first.
        other: Name,
    },
    /// The session has no worker of this name.
    #[error("{} has no worker {name}", session.display())]
    #[non_exhaustive]
    NoSuchWorker {
        /// The name.
        name: Name,
        /// The session's directory.
        session: PathBuf,
    },
    /// The inputs of a [`Map`](crate::Map) cannot be run as they are. The text says why.
    #[error("{0}")]
    Input(String),
    /// A file was written by a later release.
    #[error("cannot use {}: it needs a newer sidewire", .0.display())]
    NewerVersion(PathBuf),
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
            Self::AlreadyRunning(_) | Self::Survivor { .. } | Self::NoSuchWorker { .. } => {
                ErrorKind::Refusal
            }
            Self::Job(cause) => cause.kind(),
            Self::Cancelled => ErrorKind::Cancelled,
            _ if self.is_timeout() => ErrorKind::Timeout,
            _ => ErrorKind::Failure,
        }
    }

    /// Whether a wait for a lock ran out.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Lock(cause) if cause.is_timeout())
    }
}

impl From<job_runner::Error> for Error {
    fn from(error: job_runner::Error) -> Self {
        match error {
            job_runner::Error::File(cause) => Self::File(cause),
            job_runner::Error::Lock(cause) => Self::Lock(cause),
            job_runner::Error::Run(cause) => Self::Run(cause),
            other => Self::Job(other),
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
