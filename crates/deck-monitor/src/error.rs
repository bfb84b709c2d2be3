use std::path::PathBuf;

use state_file::{ErrorKind, Name};

/// Why something could not be done. The message gives the action, the path and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A lock could not be taken.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// An agent's record or state could not be read.
    #[error(transparent)]
    Agent(#[from] agents::Error),
    /// Nothing was given by which to find the deck.
    #[error("cannot add deck \"{0}\": it needs a transcript, a session id or a pane")]
    Untraceable(Name),
    /// The project has a DJ under this other name.
    #[error("cannot add a second DJ: remove \"{0}\" first")]
    SecondDj(Name),
    /// No deck has this name.
    #[error("there is no deck \"{0}\"")]
    NoSuchDeck(Name),
    /// The daemon's lock file was removed or moved, so nothing keeps a second daemon out.
    #[error("cannot go on: {} was removed", .0.display())]
    LockRemoved(PathBuf),
    /// Two decks would share one report, because the file system ignores case.
    #[error(
        "cannot add deck \"{name}\": here its report would be the same file as that of \"{other}\""
    )]
    #[non_exhaustive]
    NameClash {
        /// The new deck.
        name: Name,
        /// The deck that is there.
        other: Name,
    },
    /// A transcript could not be read.
    #[error(transparent)]
    Transcript(#[from] agent_formats::Error),
    /// A wait was cancelled.
    #[error("the wait was cancelled")]
    Cancelled,
}

impl Error {
    /// Whether this is a timeout, a cancelled wait or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Lock(cause) if cause.is_timeout() => ErrorKind::Timeout,
            Self::Cancelled => ErrorKind::Cancelled,
            _ => ErrorKind::Failure,
        }
    }
}
