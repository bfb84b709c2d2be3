use state_file::{ErrorKind, printable, shorten};

/// Why the records of agents could not be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or a name is not usable.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A client's file could not be read.
    #[error(transparent)]
    Client(#[from] agent_formats::Error),
    /// A transcript gives no state, and has lines that could not be read.
    #[error("cannot tell a state from {}: it has lines that are not JSON records", .0.display())]
    NotATranscript(std::path::PathBuf),
    /// The text does not name a tmux pane.
    #[error("\"{}\" is not a tmux pane id such as %3", printable(&shorten(.0, 60)))]
    PaneId(String),
    /// The lock on the names could not be taken.
    #[error(transparent)]
    Lock(#[from] locks::Error),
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
