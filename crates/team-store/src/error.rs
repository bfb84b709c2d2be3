use std::borrow::Borrow;
use std::path::{Path, PathBuf};

use state_file::ErrorKind;

use crate::{AgentId, QuestionId, Status, Stuck, TaskId, TeamName};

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
    #[non_exhaustive]
    TooLarge {
        /// The kind of record.
        what: &'static str,
        /// The limit, in bytes.
        limit: usize,
    },
    /// A record could not be turned into JSON.
    #[error("cannot encode a record: {0}")]
    Encode(#[from] serde_json::Error),
    /// Several tasks have an id that starts or ends so.
    #[error("\"{part}\" fits several tasks: {}", some_of(fits))]
    #[non_exhaustive]
    AmbiguousTask {
        /// What was asked for.
        part: TaskId,
        /// The tasks that it fits.
        fits: Vec<TaskId>,
    },
    /// No team was named, and there are several.
    #[error("there are several teams: {}", some_of(.0))]
    AmbiguousTeam(Vec<TeamName>),
    /// The call needs to know who makes it, and nothing says so.
    #[error("no agent id: give --as or set OPENCODE_AGENT_ID or SIDEWIRE_AGENT")]
    NoCaller,
    /// The project's settings could not be read.
    #[error(transparent)]
    Context(#[from] repo_context::Error),
    /// The caller's name could not be found out.
    #[error(transparent)]
    Agents(#[from] agents::Error),
    /// A plan to import is not written in a form that can be read.
    #[error("{place}: {problem}")]
    #[non_exhaustive]
    UnreadablePlan {
        /// The file, and the line if there is one.
        place: String,
        /// What is wrong there.
        problem: String,
    },
    /// A worker could not run its command, or could not keep others from running it.
    #[cfg(feature = "work")]
    #[error(transparent)]
    Job(#[from] job_runner::Error),
    /// A wait was cancelled. It has claimed nothing and marked nothing as read.
    #[error("the wait was cancelled")]
    Cancelled,
}

/// An ordinary no.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The store at this root is empty.
    #[error("there is no team in {}", .0.display())]
    NoTeams(PathBuf),
    /// The team does not exist, or no longer does.
    #[error("there is no team {0}")]
    NoSuchTeam(TeamName),
    /// The name is taken.
    #[error("team {0} already exists")]
    TeamExists(TeamName),
    /// Deleting the team would lose these tasks.
    #[error("the team has unfinished tasks: {}", some_of(.0))]
    Unfinished(Vec<TaskId>),
    /// The agent is not on the roster.
    #[error("{agent} is not a member; the members are {}", members.join(", "))]
    #[non_exhaustive]
    NotAMember {
        /// Who was named.
        agent: AgentId,
        /// The roster.
        members: Vec<String>,
    },
    /// This member would share an inbox with the one who wants to join.
    #[error("{0} is a member, and this file system takes a name that differs only in case for it")]
    DiffersOnlyInCase(String),
    /// A team always has its leader.
    #[error("{0} leads the team and cannot leave it")]
    LeaderCannotLeave(AgentId),
    /// The team's topology keeps this agent from claiming.
    #[error("{0} may not claim: in a hierarchical team only a leader or a task manager may")]
    MayNotClaim(AgentId),
    /// No task has this id, or one that starts or ends so.
    #[error("there is no task {0}")]
    NoSuchTask(TaskId),
    /// The id is taken.
    #[error("task {0} already exists")]
    TaskExists(TaskId),
    /// Each of these tasks would wait for the next; the last is the first again.
    #[error("the dependencies would form a cycle: {}", .0.join(" -> "))]
    Cycle(Vec<TaskId>),
    /// The task has dependencies that are not completed.
    #[error("task {task} is blocked: it waits for {}", some_of(waiting_for))]
    #[non_exhaustive]
    Blocked {
        /// The task.
        task: TaskId,
        /// Its unmet dependencies.
        waiting_for: Vec<TaskId>,
    },
    /// The task is at another stage, or in other hands.
    #[error("task {task} {}", describe_status(*status, owner.as_deref()))]
    #[non_exhaustive]
    Unavailable {
        /// The task.
        task: TaskId,
        /// Its stage.
        status: Status,
        /// Who has it.
        owner: Option<String>,
    },
    /// Other tasks wait for the one to be deleted.
    #[error("task {task} is a dependency of {}", some_of(dependents))]
    #[non_exhaustive]
    HasDependents {
        /// The task.
        task: TaskId,
        /// Those that wait for it.
        dependents: Vec<TaskId>,
    },
    /// What was given only abbreviates an id, in a place where that is too dangerous.
    #[error("there is no task {part}; if you mean {fits}, give its whole id")]
    #[non_exhaustive]
    NotWholeId {
        /// What was asked for.
        part: TaskId,
        /// The task that it abbreviates.
        fits: TaskId,
    },
    /// The task has failed, and nobody has retried it.
    #[error("task {0} has failed; `sidewire task retry` makes it pending again")]
    Failed(TaskId),
    /// Only a failed task can be retried.
    #[error("task {0} has not failed")]
    NotFailed(TaskId),
    /// The claim under which the caller worked has ended.
    #[error("the claim on task {0} has ended, and the task may be another's by now")]
    ClaimEnded(TaskId),
    /// A worker's command tried to make its own task pending again.
    #[error(
        "this command runs for task {0}, and would only be run again; \
         give up with `sidewire task fail`, or exit 1 for another attempt"
    )]
    OwnTask(TaskId),
    /// Every unfinished task is claimed or blocked.
    #[error("no task is ready")]
    NoneReady,
    /// Every task is completed.
    #[error("no task is left to do")]
    NoneLeft,
    /// Tasks are unfinished, and none can become ready unless someone steps in.
    #[error("{0}")]
    Stuck(Stuck),
    /// A plan to import cannot go on the board.
    #[error("{place}: {problem}")]
    #[non_exhaustive]
    UnsoundPlan {
        /// The file, and the line if there is one.
        place: String,
        /// The cycle, or the unknown or repeated id.
        problem: String,
    },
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
    pub(crate) is_outage: bool,
}

impl Error {
    /// Whether this is an ordinary no, a wait that ended, or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Refused(_) => ErrorKind::Refusal,
            Self::Cancelled => ErrorKind::Cancelled,
            Self::Lock(cause) if cause.is_timeout() => ErrorKind::Timeout,
            Self::Lock(cause) if cause.is_cancelled() => ErrorKind::Cancelled,
            Self::Context(cause) => cause.kind(),
            Self::Agents(cause) => cause.kind(),
            #[cfg(feature = "work")]
            Self::Job(cause) => cause.kind(),
            _ => ErrorKind::Failure,
        }
    }

    /// Whether a wait for a lock ran out.
    pub fn is_timeout(&self) -> bool {
        matches!(self, Self::Lock(cause) if cause.is_timeout())
    }

    pub(crate) fn invalid(what: &'static str, got: &str, wanted: impl Into<String>) -> Self {
        let got = state_file::printable(&state_file::shorten(got, 60)).into_owned();
        Self::Invalid { what, got, wanted: wanted.into() }
    }
}

impl Damage {
    /// From an error that names the file itself.
    pub(crate) fn of(path: &Path, error: impl ToString) -> Self {
        Self { path: path.to_owned(), problem: error.to_string(), is_outage: false }
    }

    pub(crate) fn of_reading(path: &Path, error: &state_file::Error) -> Self {
        Self { is_outage: error.is_outage(), ..Self::of(path, error) }
    }

    pub(crate) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::of(path, format_args!("cannot read {}: {cause}", path.display()))
    }
}

/// The first ten names, and a count of the rest.
pub(crate) fn some_of(names: &[impl Borrow<str>]) -> String {
    const SHOWN: usize = 10;
    match names.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

fn describe_status(status: Status, owner: Option<&str>) -> String {
    match (status, owner) {
        (Status::Pending, _) => "has not been claimed".to_owned(),
        (Status::InProgress, Some(owner)) => format!("is claimed by {owner}"),
        (Status::InProgress, None) => "is in progress, with no owner".to_owned(),
        (Status::Completed, Some(owner)) => format!("was completed by {owner}"),
        (Status::Completed, None) => "is completed".to_owned(),
    }
}
