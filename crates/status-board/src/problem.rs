//! What will not come right by itself. `status` shows some kinds, and `doctor` others.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::pane::Pane;

/// Something that needs someone. It displays as one line, without the remedy.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// What kind of problem it is.
    pub kind: ProblemKind,
    /// What is wrong, and with whom.
    pub text: String,
    /// An agent's question or error, or the tool that awaits permission.
    pub detail: Option<String>,
    /// What to do, if that is not simply to go to the pane.
    pub remedy: Option<String>,
    /// Where the agent is.
    pub pane: Option<Pane>,
    /// The log of the task.
    pub log: Option<String>,
    /// The [directory](crate::overview::Swarm::dir) of the swarm.
    pub swarm: Option<String>,
    /// How the doctor can fix it, which it can only if no data is lost that way.
    #[serde(rename = "fixable", serialize_with = "is_some")]
    pub(crate) fix: Option<Fix>,
    /// What it is about, for a problem whose words may change while it lasts.
    #[serde(skip)]
    subject: Option<String>,
}

/// The kinds of [`Problem`], most urgent first. They serialise in kebab case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// An agent waits for a permission, an answer or the approval of a plan.
    AgentWaiting,
    /// A question that was sent by mail has no reply yet.
    OpenQuestion,
    /// A task's agent has stopped, and needs a person to answer it.
    BlockedTask,
    /// A job's work cannot land until a person or another agent is out of the way.
    LandingWaits,
    /// Someone has answered a person or a script that wrote to the team without joining it.
    UnreadAnswer,
    /// An agent's turn has failed or is being retried, or its report says that the work failed.
    AgentFailed,
    /// An agent that was being followed has been killed.
    AgentGone,
    /// An agent is working, and has long been silent.
    AgentStalled,
    /// Jobs are sitting out a usage limit or a rate limit.
    UsageLimit,
    /// Mail or an alert cannot reach its agent as things are.
    Undelivered,
    /// A task has failed.
    FailedTask,
    /// Some of a swarm's workers are failed, invalid or dead.
    BadWorkers,
    /// Every task that is left is blocked.
    StuckBoard,

    /// The project is on a shared file system whose locks do not reach other hosts.
    LocalLocks,
    /// The project is on a shared file system on which sidewire is not tested.
    UntestedFileSystem,
    /// A store's directory cannot be written to, or made.
    UnwritableDirectory,

    /// A task is claimed by an agent or a process that has gone.
    OwnerGone,
    /// A store's lock could not be had in time.
    LockHeld,
    /// A mutex's holder has gone.
    DeadLock,
    /// A dispatch's process has gone.
    DeadDispatch,
    /// A file cannot be read.
    UnreadableFile,
    /// git's hooks are still as an earlier release set them up.
    OldGitHooks,

    /// An interband message is not valid.
    InvalidEnvelope,
    /// A task waits for one that is missing, or for itself.
    BrokenDependency,
    /// A client does not call the hooks that it needs, or git does not run the commit guard.
    MissingHooks,
    /// There are decks, and nothing follows them.
    NoDaemon,
    /// A deck's report has a status that we do not know.
    ReportIgnored,
    /// A worktree has a store of its own, so it does not see the repository's.
    SeparateStore,
    /// A writer was killed between two task files.
    UnfinishedCascade,
    /// A killed run has left a worktree, or a landing that is half done.
    KilledLanding,
    /// A writer was killed before it could put a file in place.
    AbandonedTemporaryFile,
}

/// Which of the two views show a kind of problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShownBy {
    /// Work waits for a person, and nothing is damaged.
    Status,
    /// Something is damaged or badly set up, and nobody is known to wait.
    Doctor,
    Both,
}

#[derive(Clone, Debug)]
pub(crate) enum Fix {
    RemoveFile(PathBuf),
    FreeMutex(tmp_state::Mutex),
    ForgetDeadDispatches,
    RepairBoard(team_store::Team),
    RewriteReservations,
    RemoveWorktree(landing::Leftover),
    TakeBackLanding,
}

impl ProblemKind {
    pub(crate) fn shown_by(self) -> ShownBy {
        use ProblemKind::*;
        match self {
            AgentWaiting | OpenQuestion | BlockedTask | LandingWaits | UsageLimit
            | UnreadAnswer | AgentFailed | AgentGone | AgentStalled | Undelivered | FailedTask
            | BadWorkers | StuckBoard => ShownBy::Status,
            OwnerGone | LockHeld | DeadLock | DeadDispatch | UnreadableFile | OldGitHooks => {
                ShownBy::Both
            }
            LocalLocks
            | UntestedFileSystem
            | UnwritableDirectory
            | InvalidEnvelope
            | BrokenDependency
            | MissingHooks
            | NoDaemon
            | ReportIgnored
            | SeparateStore
            | UnfinishedCascade
            | KilledLanding
            | AbandonedTemporaryFile => ShownBy::Doctor,
        }
    }
}

impl Problem {
    /// Whether [`doctor::fix`](crate::doctor::fix) deals with it.
    pub fn is_fixable(&self) -> bool {
        self.fix.is_some()
    }

    pub(crate) fn new(kind: ProblemKind, text: impl ToString) -> Self {
        Self {
            kind,
            text: text.to_string(),
            detail: None,
            remedy: None,
            pane: None,
            log: None,
            swarm: None,
            fix: None,
            subject: None,
        }
    }

    /// `cause` names the file.
    pub(crate) fn unreadable(cause: impl ToString) -> Self {
        Self::new(ProblemKind::UnreadableFile, cause).remedy("correct the file, or move it away")
    }

    pub(crate) fn detail(self, detail: impl Into<Option<String>>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    pub(crate) fn remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    pub(crate) fn in_pane(self, pane: Option<Pane>) -> Self {
        Self { pane, ..self }
    }

    pub(crate) fn logged_in(self, log: Option<String>) -> Self {
        Self { log, ..self }
    }

    pub(crate) fn fixed_by(self, fix: Fix) -> Self {
        Self { fix: Some(fix), ..self }
    }

    pub(crate) fn about(self, subject: impl ToString) -> Self {
        Self { subject: Some(subject.to_string()), ..self }
    }

    /// What is the same each time that this problem is found, and differs for any other.
    pub(crate) fn identity(&self) -> (ProblemKind, String) {
        (self.kind, self.subject.clone().unwrap_or_else(|| self.text.clone()))
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        if let Some(pane) = &self.pane {
            write!(f, " in pane {}", pane.id)?;
        }
        self.detail.iter().try_for_each(|detail| write!(f, ": {detail}"))
    }
}

/// Those that `view` shows, most urgent first. Of a problem that was found twice, the first
/// wording is kept.
pub(crate) fn select(mut problems: Vec<Problem>, view: ShownBy) -> Vec<Problem> {
    let mut seen = HashSet::new();
    problems.retain(|it| [view, ShownBy::Both].contains(&it.kind.shown_by()));
    problems.retain(|it| seen.insert(it.identity()));
    problems.sort_by_key(|it| it.kind);
    problems
}

fn is_some<S: serde::Serializer>(fix: &Option<Fix>, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_bool(fix.is_some())
}
