use state_file::ErrorKind;

/// Why the project's own files could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or a name is not usable.
    #[error(transparent)]
    File(#[from] state_file::Error),
}

impl Error {
    /// Always a failure: nothing here waits.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::Failure
    }
}
