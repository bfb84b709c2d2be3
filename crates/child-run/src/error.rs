use std::io;

/// Why a program could not be run. A program that ran and failed is an [`Ending`](crate::Ending).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It could not be started.
    #[error("cannot run {program}: {cause}")]
    #[non_exhaustive]
    Start {
        /// The program's name.
        program: String,
        /// What the system said.
        #[source]
        cause: io::Error,
    },
    /// It could not be followed to its end, and was killed.
    #[error("cannot wait for {program}: {cause}")]
    #[non_exhaustive]
    Wait {
        /// The program's name.
        program: String,
        /// What the system said.
        #[source]
        cause: io::Error,
    },
    /// It printed more than was to be captured, and was killed.
    #[error("cannot keep the output of {program}: it is over the limit of {limit} bytes")]
    #[non_exhaustive]
    TooMuchOutput {
        /// The program's name.
        program: String,
        /// The limit, in bytes.
        limit: usize,
    },
    /// Its stdout could not be written to where it was to be relayed.
    #[error("cannot pass on the output of {program}: {cause}")]
    #[non_exhaustive]
    Relay {
        /// The program's name.
        program: String,
        /// What the system said.
        #[source]
        cause: io::Error,
    },
    /// The handlers for SIGINT and SIGTERM could not be installed.
    #[error("cannot catch SIGINT and SIGTERM: {0}")]
    Signals(#[source] io::Error),
}

impl Error {
    /// Whether there is no such program.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Start { cause, .. } if cause.kind() == io::ErrorKind::NotFound)
    }
}
