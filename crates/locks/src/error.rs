use std::io;
use std::path::PathBuf;
use std::time::Duration;

/// Why a lock was not taken.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Someone else held it for the whole wait.
    #[error(
        "cannot lock {}: still held by another process after {waited:?}; \
         try again, or allow a longer wait",
        path.display()
    )]
    Timeout {
        /// The lock file.
        path: PathBuf,
        /// How long the caller was prepared to wait.
        waited: Duration,
    },
    /// The wait was cancelled.
    #[error("cannot lock {}: the wait was cancelled", path.display())]
    Cancelled {
        /// The lock file.
        path: PathBuf,
    },
    /// The file could not be opened, trusted or locked.
    #[error("cannot lock {}: {cause}", path.display())]
    Io {
        /// The lock file.
        path: PathBuf,
        /// What went wrong.
        #[source]
        cause: io::Error,
    },
}

impl Error {
    /// Whether a wait for a lock ran out.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Timeout { .. })
    }

    /// Whether a wait for a lock was cancelled.
    pub fn is_cancelled(&self) -> bool {
        matches!(self, Self::Cancelled { .. })
    }

    /// Whether the lock file, or its directory, does not exist.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}
