use std::path::PathBuf;

use state_file::{ErrorKind, Name, printable, shorten};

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
    /// One of our files was written by a later release.
    #[error("cannot read {}: it has format version {found}; upgrade sidewire", path.display())]
    #[non_exhaustive]
    Version {
        /// The file.
        path: PathBuf,
        /// Its version.
        found: u64,
    },
    /// The settings are JSON, but have no place for a hook.
    #[error("cannot use {}: {why}", path.display())]
    #[non_exhaustive]
    Settings {
        /// The settings file.
        path: PathBuf,
        /// What is in the way.
        why: String,
    },
    /// A transcript gives no state, and has lines that could not be read.
    #[error("cannot tell a state from {}: it has lines that are not JSON records", .0.display())]
    NotATranscript(PathBuf),
    /// The text does not name a tmux pane.
    #[error("\"{}\" is not a tmux pane id such as %3", printable(&shorten(.0, 60)))]
    PaneId(String),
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
    /// A hook's input could not be read.
    #[error(transparent)]
    Hook(agent_formats::Error),
    /// A wait was cancelled.
    #[error("the wait was cancelled")]
    Cancelled,
}

impl From<agent_formats::Error> for Error {
    fn from(error: agent_formats::Error) -> Self {
        match error {
            agent_formats::Error::File(cause) => Self::File(cause),
            agent_formats::Error::Settings { path, why } => Self::Settings { path, why },
            other => Self::Hook(other),
        }
    }
}

impl Error {
    /// Whether this is a timeout, a cancelled wait or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            _ if self.is_timeout() => ErrorKind::Timeout,
            Self::Cancelled => ErrorKind::Cancelled,
            _ => ErrorKind::Failure,
        }
    }

    /// Whether a wait for a lock ran out.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Lock(cause) if cause.is_timeout())
    }
}
