use std::path::PathBuf;

use state_file::{ErrorKind, JsonError};

/// Why a message could not be made, written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a name could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// Nothing says where the store is.
    #[error("cannot find the interband store: set INTERBAND_ROOT or HOME")]
    NoRoot,
    /// The text is not JSON, or not an object.
    #[error(transparent)]
    Json(#[from] JsonError),
    /// A field is absent or has a value that it may not have.
    #[error("field \"{field}\" is {got}, but must be {wanted}")]
    Field {
        /// Its name.
        field: String,
        /// Its JSON, or `missing`.
        got: String,
        /// What it may be.
        wanted: String,
    },
    /// The text is not a [`Field`](crate::Field).
    #[error("\"{0}\" is neither FIELD=TEXT nor FIELD:=JSON")]
    Assignment(String),
    /// The key would share its file with other keys.
    #[error("cannot use the key \"{}\": its characters outside ASCII would be lost", state_file::printable(.0))]
    Key(String),
    /// A message would replace a file that is something else.
    #[error("cannot write {}: that file is no message; remove it, or name another", .0.display())]
    NotMessage(PathBuf),
    /// The message is too large to be read back.
    #[error("the message is over the limit of {} bytes", state_file::MAX_RECORD_BYTES)]
    TooLarge,
    /// A stored file is not a valid envelope.
    #[error("cannot read {}: {cause}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        #[source]
        cause: Box<Error>,
    },
}

impl Error {
    /// Always a failure, as nothing here waits for a lock or refuses by a rule.
    pub fn kind(&self) -> ErrorKind {
        ErrorKind::Failure
    }

    pub(crate) fn field(field: &str, got: Option<&str>, wanted: impl Into<String>) -> Self {
        let got = state_file::shorten(got.unwrap_or("missing"), 60).into_owned();
        Self::Field { field: field.to_owned(), got, wanted: wanted.into() }
    }
}
