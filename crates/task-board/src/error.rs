use std::fmt::Display;

use state_file::ErrorKind;
use team_store::files::some_of;
use team_store::{AgentId, Damage};

use crate::{Status, Stuck, TaskId};

/// Why a call did not do what was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The state of the board does not allow it. Nothing was changed.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The team, a file or a lock could not be used.
    #[error(transparent)]
    Store(team_store::Error),
    /// A file that the call needs is not a valid record.
    #[error(transparent)]
    Damaged(#[from] Damage),
    /// A record would be too large to read back.
    #[error("the {what} would be over the limit of {limit} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// The kind of record.
        what: &'static str,
        /// The limit, in bytes.
        limit: usize,
    },
    /// Several tasks have an id that starts or ends so.
    #[error("\"{part}\" fits several tasks: {}", some_of(fits))]
    #[non_exhaustive]
    AmbiguousTask {
        /// What was asked for.
        part: TaskId,
        /// The tasks that it fits.
        fits: Vec<TaskId>,
    },
    /// A plan to import is not written in a form that can be read.
    #[error("{place}: {problem}")]
    #[non_exhaustive]
    UnreadablePlan {
        /// The file, and the line if there is one.
        place: String,
        /// What is wrong there.
        problem: String,
    },
    /// A task's slot could not be used.
    #[error(transparent)]
    Job(#[from] job_slot::Error),
    /// A wait was cancelled. It has claimed nothing.
    #[error("the wait was cancelled")]
    Cancelled,
}

/// An ordinary no.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// Deleting the team would lose these tasks.
    #[error("the team has unfinished tasks: {}", some_of(.0))]
    Unfinished(Vec<TaskId>),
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
    /// An unfinished task has yet to use the result of the one to be deleted.
    #[error("{} will need the result of task {task}; --force deletes it", some_of(dependents))]
    #[non_exhaustive]
    ResultNeeded {
        /// The task.
        task: TaskId,
        /// Those that need it.
        dependents: Vec<TaskId>,
    },
    /// The task was completed before, and its dependents may have been told what came of it.
    #[error("task {0} was completed before, and cannot be given another result")]
    ResultStands(TaskId),
    /// Another agent, or a worker, is known to be at work on the task.
    #[error("{owner} is at work on task {task}; --force takes it away")]
    #[non_exhaustive]
    InUse {
        /// The task.
        task: TaskId,
        /// Who has it.
        owner: String,
    },
    /// What was given is only a part of an id that someone chose.
    #[error("there is no task {part}; if you mean {}, give its whole id", some_of(fits))]
    #[non_exhaustive]
    NotWholeId {
        /// What was asked for.
        part: TaskId,
        /// The ids that start or end with it.
        fits: Vec<TaskId>,
    },
    /// The task has failed, and nobody has retried it.
    #[error("task {0} has failed; `sidewire task retry` makes it pending again")]
    Failed(TaskId),
    /// Only a failed task can be retried.
    #[error("task {0} has not failed")]
    NotFailed(TaskId),
    /// A completed task is reopened only by force.
    #[error("task {0} is completed; --force reopens it")]
    Completed(TaskId),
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
}

impl Error {
    /// Whether this is an ordinary no, a wait that ended, or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Refused(_) => ErrorKind::Refusal,
            Self::Store(cause) => cause.kind(),
            Self::Job(cause) => cause.kind(),
            Self::Cancelled => ErrorKind::Cancelled,
            _ => ErrorKind::Failure,
        }
    }

    pub(crate) fn invalid(what: &'static str, got: &str, wanted: impl Into<String>) -> Self {
        team_store::Error::invalid(what, got, wanted).into()
    }

    pub(crate) fn unreadable_plan(place: impl Display, problem: impl Display) -> Self {
        Self::UnreadablePlan { place: place.to_string(), problem: problem.to_string() }
    }

    pub(crate) fn unsound_plan(place: impl Display, problem: impl Display) -> Self {
        Refusal::UnsoundPlan { place: place.to_string(), problem: problem.to_string() }.into()
    }
}

/// Damage, a size limit and a cancellation get our own variants, so that a caller can match on them
/// whichever crate found them.
impl From<team_store::Error> for Error {
    fn from(cause: team_store::Error) -> Self {
        match cause {
            team_store::Error::Damaged(damage) => Self::Damaged(damage),
            team_store::Error::TooLarge { what, limit } => Self::TooLarge { what, limit },
            team_store::Error::Cancelled => Self::Cancelled,
            other => Self::Store(other),
        }
    }
}

impl From<state_file::Error> for Error {
    fn from(cause: state_file::Error) -> Self {
        team_store::Error::from(cause).into()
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

impl From<plan_parser::Error> for Error {
    fn from(error: plan_parser::Error) -> Self {
        match error {
            plan_parser::Error::Unsound(place, problem) => Self::unsound_plan(place, problem),
            plan_parser::Error::Unreadable(place, problem) => Self::unreadable_plan(place, problem),
        }
    }
}
