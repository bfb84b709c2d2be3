use state_file::{ErrorKind, JsonError};

/// Why a client's event or file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A hook's input is not a JSON object, or its session id is not text.
    #[error("cannot read the hook's JSON on stdin: {0}")]
    Event(#[source] JsonError),
}

impl Error {
    /// Always a failure: nothing here waits, or can be refused.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::Failure
    }
}
