use std::path::PathBuf;

use state_file::ErrorKind;

/// Why the records of agents could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or a name is not usable.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// The lock on the names could not be taken.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// A later release wrote the file.
    #[error("cannot read {}: it has format version {found}; upgrade sidewire", path.display())]
    #[non_exhaustive]
    Version {
        /// The file.
        path: PathBuf,
        /// The version that it gives.
        found: u32,
    },
}

impl Error {
    /// Whether this is a timeout or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Lock(cause) if cause.is_timeout() => ErrorKind::Timeout,
            _ => ErrorKind::Failure,
        }
    }
}
