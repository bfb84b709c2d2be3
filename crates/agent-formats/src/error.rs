use std::path::PathBuf;

use state_file::{ErrorKind, JsonError};

/// Why an event or a settings file could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A hook's input is not a JSON object, or its session id is not text.
    #[error("cannot read the hook's JSON on stdin: {0}")]
    Event(#[source] JsonError),
    /// A settings file is JSON, but cannot take the change.
    #[error("cannot use {}: {why}", path.display())]
    Settings {
        /// The settings file.
        path: PathBuf,
        /// What is in the way.
        why: String,
    },
}

impl Error {
    /// Always a failure: nothing here waits, or can be refused.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::Failure
    }
}
