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
    /// The records of agents could not be used.
    #[error(transparent)]
    Names(#[from] agents::Error),
    /// git could not say which files a command is about.
    #[error(transparent)]
    Git(#[from] repo_context::GitError),
    /// The team could not be used.
    #[error(transparent)]
    Team(#[from] team_store::Error),
    /// Mail could not be read or marked.
    #[error(transparent)]
    Mail(#[from] team_mail::Error),
    /// The tasks could not be read.
    #[error(transparent)]
    Board(#[from] task_board::Error),
    /// The decks could not be used.
    #[error(transparent)]
    Decks(#[from] deck_monitor::Error),
    /// The reservations could not be used.
    #[error(transparent)]
    Reservations(#[from] reservations::Error),
}

impl Error {
    /// Whether this is a refusal, a timeout or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Names(cause) => cause.kind(),
            Self::Team(cause) => cause.kind(),
            Self::Mail(cause) => cause.kind(),
            Self::Board(cause) => cause.kind(),
            Self::Decks(cause) => cause.kind(),
            Self::Reservations(cause) => cause.kind(),
            _ => ErrorKind::Failure,
        }
    }
}
