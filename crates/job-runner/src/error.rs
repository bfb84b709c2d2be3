use std::path::PathBuf;

use state_file::ErrorKind;

/// Why a job could not be run. An attempt that ran and failed is an [`Outcome`](crate::Outcome).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A lock could not be taken or probed.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// The command could not be started, or not be followed to its end.
    #[error(transparent)]
    Run(#[from] child_run::Error),
    /// The slot is no longer ours, as after this host was cut off from a shared file system.
    #[error("the job was taken over by another process, or {} was removed", .0.display())]
    Lost(PathBuf),
    /// The slot's record was written by a later release.
    #[error("cannot use {}: it is of version {version}, which needs a newer sidewire", path.display())]
    #[non_exhaustive]
    NewerVersion {
        /// The record.
        path: PathBuf,
        /// Its version.
        version: u32,
    },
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
