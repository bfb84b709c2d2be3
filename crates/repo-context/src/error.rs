use std::path::PathBuf;

use state_file::ErrorKind;

/// Why the project's own files could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or a name is not usable.
    #[error(transparent)]
    File(#[from] state_file::Error),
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
    /// Always a failure: nothing here waits.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::Failure
    }
}
