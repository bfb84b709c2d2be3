use job_runner::Halt;
use state_file::{ErrorKind, Name};

/// Why workers could not be run. A worker that ran and failed is no error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The swarm could not be used.
    #[error(transparent)]
    Session(#[from] swarm_verify::Error),
    /// The inputs cannot be run as they are. The text says why.
    #[error("{0}")]
    Input(String),
    /// Another process is running this worker.
    #[error("worker {0} is running already")]
    AlreadyRunning(Name),
    /// A worker's `run` was killed, and what it started may still be at work.
    #[error("worker {name} may still be running: {why}")]
    Survivor {
        /// The worker.
        name: Name,
        /// What may be left of it, and what to do about that.
        why: String,
    },
    /// The run ended early, for a reason that is no worker's fault.
    #[error("{0}")]
    Halted(Halt),
}

impl Error {
    /// Whether this is a refusal, a timeout or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Session(cause) => cause.kind(),
            Self::AlreadyRunning(_) | Self::Survivor { .. } => ErrorKind::Refusal,
            Self::Input(_) | Self::Halted(_) => ErrorKind::Failure,
        }
    }
}

impl From<state_file::Error> for Error {
    fn from(error: state_file::Error) -> Self {
        Self::Session(error.into())
    }
}

impl From<job_slot::Error> for Error {
    fn from(error: job_slot::Error) -> Self {
        Self::Session(error.into())
    }
}
