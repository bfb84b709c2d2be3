use state_file::ErrorKind;
use team_store::{AgentId, Damage};

use crate::QuestionId;

/// Why a call did not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The state of the questions does not allow it. Nothing was changed.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The team, a file or a lock could not be used, or a wait was cancelled.
    #[error(transparent)]
    Store(#[from] team_store::Error),
}

/// An ordinary no.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// No question has this id.
    #[error("there is no question {0}")]
    NoSuchQuestion(QuestionId),
    /// The question was put to someone else.
    #[error("question {question} is for {to} to answer")]
    #[non_exhaustive]
    NotAsked {
        /// The question.
        question: QuestionId,
        /// Who was asked.
        to: AgentId,
    },
    /// The question has another answer already.
    #[error("question {0} has been answered already")]
    AlreadyAnswered(QuestionId),
    /// The agent has no open request to join.
    #[error("{0} has not asked to join")]
    NoJoinRequest(AgentId),
}

impl Error {
    /// Whether this is an ordinary no, a wait that ended, or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Refused(_) => ErrorKind::Refusal,
            Self::Store(cause) => cause.kind(),
        }
    }

    pub(crate) fn invalid(what: &'static str, got: &str, wanted: impl Into<String>) -> Self {
        team_store::Error::invalid(what, got, wanted).into()
    }
}

impl From<team_store::Refusal> for Error {
    fn from(cause: team_store::Refusal) -> Self {
        team_store::Error::from(cause).into()
    }
}

impl From<Damage> for Error {
    fn from(cause: Damage) -> Self {
        team_store::Error::from(cause).into()
    }
}

impl From<state_file::Error> for Error {
    fn from(cause: state_file::Error) -> Self {
        team_store::Error::from(cause).into()
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        team_store::Error::from(cause).into()
    }
}
