use std::path::PathBuf;

use state_file::ErrorKind;

/// Why something could not be done. Most causes are those of a store, and keep its message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A lock could not be taken.
    #[error(transparent)]
    Lock(#[from] liveness::LockError),
    /// A client's settings could not be used.
    #[error(transparent)]
    Settings(#[from] agent_formats::Error),
    /// The project's names or settings could not be used.
    #[error(transparent)]
    Names(#[from] repo_context::Error),
    /// The team could not be used.
    #[error(transparent)]
    Team(#[from] team_store::Error),
    /// The decks could not be used.
    #[error(transparent)]
    Decks(#[from] deck_monitor::Error),
    /// The reservations, or the guard of commits, could not be used.
    #[error(transparent)]
    Reservations(#[from] reservations::Error),
    /// A later release has recorded the set-up.
    #[error("cannot read {}: it has format version {found}; upgrade sidewire", path.display())]
    #[non_exhaustive]
    Version {
        /// The record.
        path: PathBuf,
        /// Its version.
        found: u32,
    },
    /// Nothing says which of the project's teams the agents should join.
    #[error("there are several teams: {0}; choose one with --team")]
    SeveralTeams(String),
    /// Hooks are known as ours by the program's name, so those of this one could not be undone.
    #[error("{} must be named sidewire, or its hooks cannot be found again", .0.display())]
    Renamed(PathBuf),
    /// There is no telling where a client keeps the user's settings.
    #[error("cannot find the settings of {}: HOME is not set", .0.title())]
    NoHome(agent_formats::Client),
}

impl Error {
    /// Whether this is a refusal, a timeout or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Names(cause) => cause.kind(),
            Self::Team(cause) => cause.kind(),
            Self::Decks(cause) => cause.kind(),
            Self::Reservations(cause) => cause.kind(),
            _ => ErrorKind::Failure,
        }
    }
}
