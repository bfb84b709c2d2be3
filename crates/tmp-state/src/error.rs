use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use state_file::{ErrorKind, printable, shorten};

use crate::{Holder, Verdict};

/// Why a guard gave no answer. Losing a race is an answer, not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A kernel lock could not be taken.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// The name or pattern stands for no path.
    #[error("\"{}\" is not a usable name: {why}", printable(&shorten(name, 60)))]
    Name {
        /// The refused text.
        name: String,
        /// What is wrong with it.
        why: String,
    },
    /// Something else stands where a directory should be.
    #[error("cannot use {}: it is {found}, not a directory", path.display())]
    NotDirectory {
        /// Where the directory should be.
        path: PathBuf,
        /// What is there: `a symbolic link`, `a file`.
        found: &'static str,
    },
    /// The directory holds something other than `owner.json`, so it is never removed.
    #[error("cannot use {} as a mutex: it holds {}", path.display(), printable(entry))]
    NotMutex {
        /// The directory.
        path: PathBuf,
        /// One of the things in it.
        entry: String,
    },
    /// The file has content, and is not in the shared directory, so it may be someone's work.
    #[error("cannot use {} as a marker: it is not empty", .0.display())]
    NotMarker(PathBuf),
    /// The file is not in the shared directory, and nothing shows that it is a cache.
    #[error("cannot use {} as a cache: sidewire did not make it; remove it, or name another", .0.display())]
    NotCache(PathBuf),
    /// The process that was to own a mutex does not exist.
    #[error("cannot lock {} for pid {pid}: there is no such process", path.display())]
    NoSuchProcess {
        /// The mutex.
        path: PathBuf,
        /// The would-be owner.
        pid: u32,
    },
    /// Someone else held the mutex for the whole wait.
    #[error(
        "cannot lock {}: still held by {} after {waited:?}; {}",
        path.display(),
        holder.as_deref().map_or("another process".into(), Holder::to_string),
        match holder.as_deref().map(|holder| holder.verdict) {
            Some(Verdict::Unknown) => "it cannot be seen from here, so give --stale if it has gone",
            _ => "try again, or allow a longer wait",
        }
    )]
    Timeout {
        /// The mutex.
        path: PathBuf,
        /// How long the caller was prepared to wait.
        waited: Duration,
        /// Who was last seen holding it.
        holder: Option<Box<Holder>>,
    },
    /// The wait for the mutex was cancelled.
    #[error("cannot lock {}: the wait was cancelled", path.display())]
    Cancelled {
        /// The mutex.
        path: PathBuf,
    },
}

impl Error {
    /// Whether this is a timeout, a cancelled wait or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Cancelled { .. } => ErrorKind::Cancelled,
            Self::Lock(cause) if cause.is_cancelled() => ErrorKind::Cancelled,
            _ if self.is_timeout() => ErrorKind::Timeout,
            _ => ErrorKind::Failure,
        }
    }

    /// Whether a wait ran out, for a mutex or for a kernel lock.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Timeout { .. } | Self::Lock(locks::Error::Timeout { .. }))
    }

    pub(crate) fn name(name: &str, why: impl ToString) -> Self {
        Self::Name { name: name.to_owned(), why: why.to_string() }
    }

    pub(crate) fn io(action: &'static str, path: &Path, cause: impl Into<io::Error>) -> Self {
        state_file::Error::io(action, path, cause).into()
    }
}
