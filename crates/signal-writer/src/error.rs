use state_file::ErrorKind;

/// Why a log could not be found, written or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or a name could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// The log could not be locked.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// The caller's name could not be looked up.
    #[error(transparent)]
    Context(#[from] agents::Error),
    /// No signal directory can be written to.
    #[error("cannot find a signal directory: set INTERLOCK_SIGNAL_DIR or HOME")]
    NoDir,
    /// The signal did not reach interband.
    #[cfg(feature = "mirror")]
    #[error("the signal is logged but not mirrored: {0}")]
    Mirror(#[from] interband::Error),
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
