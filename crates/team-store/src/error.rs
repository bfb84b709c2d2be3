use std::borrow::Borrow;
use std::path::{Path, PathBuf};

use state_file::ErrorKind;

/// Why a call did not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The state of the store does not allow it. Nothing was changed.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A file or a name could not be used.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A lock could not be taken.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// A file that the call needs is not a valid record.
    #[error(transparent)]
    Damaged(#[from] Damage),
    /// A value is not one that the store accepts.
    #[error("\"{got}\" is not a {what}: use {wanted}")]
    #[non_exhaustive]
    Invalid {
        /// What it was meant to be.
        what: &'static str,
        /// The refused text.
        got: String,
        /// What it may be.
        wanted: String,
    },
    /// A record would be too large to read back.
    #[error("the {what} would be over the limit of {limit} bytes")]
    TooLarge {
        /// The kind of record.
        what: &'static str,
        /// The limit, in bytes.
        limit: usize,
    },
    /// A record could not be turned into JSON.
    #[error("cannot encode a record: {0}")]
    Encode(#[from] serde_json::Error),
    /// No team was named, and there are several.
    #[error("there are several teams: {}", some_of(.0))]
    AmbiguousTeam(Vec<String>),
    /// The call needs to know who makes it, and nothing says so.
    #[error("no agent id: give --as or set OPENCODE_AGENT_ID or SIDEWIRE_AGENT")]
    NoCaller,
    /// The caller's name could not be found out.
    #[error(transparent)]
    Agents(#[from] agents::Error),
    /// A wait was cancelled. It has claimed nothing and marked nothing as read.
    #[error("the wait was cancelled")]
    Cancelled,
}

/// An ordinary no.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The store at this root is empty.
    #[error("there is no team in {}: make one with `sidewire team create NAME`", .0.display())]
    NoTeams(PathBuf),
    /// The team does not exist, or no longer does.
    #[error("there is no team {0}")]
    NoSuchTeam(String),
    /// The name is taken.
    #[error("team {0} already exists")]
    TeamExists(String),
    /// The agent is not on the roster.
    #[error("{agent} is not a member; the members are {}", members.join(", "))]
    #[non_exhaustive]
    NotAMember {
        /// Who was named.
        agent: String,
        /// The roster.
        members: Vec<String>,
    },
    /// This member would share an inbox with the one who wants to join.
    #[error("{0} is a member, and this file system takes a name that differs only in case for it")]
    DiffersOnlyInCase(String),
    /// A team always has its leader.
    #[error("{0} leads the team and cannot leave it")]
    LeaderCannotLeave(String),
}

/// A file, or an entry in one, that could not be used and was left as it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem}")]
#[non_exhaustive]
pub struct Damage {
    /// The file.
    pub path: PathBuf,
    /// A sentence that names the file and the cause.
    pub problem: String,
    /// The file may be sound: see [`state_file::Error::is_outage`].
    pub is_outage: bool,
}

impl Error {
    /// Whether this is an ordinary no, a wait that ended, or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Refused(_) => ErrorKind::Refusal,
            Self::Cancelled => ErrorKind::Cancelled,
            Self::Lock(cause) if cause.is_timeout() => ErrorKind::Timeout,
            Self::Lock(cause) if cause.is_cancelled() => ErrorKind::Cancelled,
            Self::Agents(cause) => cause.kind(),
            _ => ErrorKind::Failure,
        }
    }

    /// Refuses `got` as a `what`, and says what is `wanted`.
    pub fn invalid(what: &'static str, got: &str, wanted: impl Into<String>) -> Self {
        let got = state_file::printable(&state_file::shorten(got, 60)).into_owned();
        Self::Invalid { what, got, wanted: wanted.into() }
    }
}

impl Damage {
    /// From an error that names the file itself.
    pub fn of(path: &Path, error: impl ToString) -> Self {
        Self { path: path.to_owned(), problem: error.to_string(), is_outage: false }
    }

    /// From the error with which reading `path` failed.
    pub fn of_reading(path: &Path, error: &state_file::Error) -> Self {
        Self { is_outage: error.is_outage(), ..Self::of(path, error) }
    }

    /// From a cause that does not name the file.
    pub fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::of(path, format_args!("cannot read {}: {cause}", path.display()))
    }
}

/// The first ten names, and a count of the rest.
pub fn some_of(names: &[impl Borrow<str>]) -> String {
    state_file::list_some(names.iter().map(Borrow::<str>::borrow), 10)
}
