use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use state_file::{JsonError, Name};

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
}

/// Something that is amiss and did not stop the work. It names the file and the cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Warning(pub(crate) String);

impl Error {
    /// Whether a wait for a lock ran out.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Lock(cause) if cause.is_timeout())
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
