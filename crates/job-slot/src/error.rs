use std::path::PathBuf;

use state_file::ErrorKind;

/// Why a slot could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A lock could not be taken or probed.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// The slot is no longer ours, as after this host was cut off from a shared file system.
    #[error("the job was taken over by another process, or {} was removed", .0.display())]
    Lost(PathBuf),
}

impl Error {
    /// Whether this is a refusal or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Lost(_) => ErrorKind::Refusal,
            _ => ErrorKind::Failure,
        }
    }
}
