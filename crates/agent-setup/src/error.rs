use std::path::PathBuf;

use state_file::ErrorKind;

/// Why something could not be done. Most causes are those of a store, and keep its message.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A client's settings cannot take the change.
    #[error("cannot use {}: {why}", path.display())]
    Settings {
        /// The settings file.
        path: PathBuf,
        /// What is in the way.
        why: String,
    },
    /// The team could not be used.
    #[error(transparent)]
    Team(#[from] team_store::Error),
    /// Someone has put a hook among an earlier release's, and git's own folder has one of its name.
    #[error("{} is not sidewire's: move it, or merge it into your other hooks", .0.display())]
    StrayHook(PathBuf),
    /// git failed.
    #[error(transparent)]
    Git(#[from] repo_context::GitError),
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
            Self::Team(cause) => cause.kind(),
            _ => ErrorKind::Failure,
        }
    }
}
