//! Running a command for each task, until nothing is left that can be done.

mod crew;
mod job;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use liveness::Process;
use serde::Serialize;
use task_board::{Card, Completion, Error, Stuck, Task, TaskId};
use team_store::{AgentId, Team};
use until::Cancel;

/// Claims tasks, runs a command for each, and completes or fails it.
///
/// `{id}` in the command stands for the task's id, which is in `$SIDEWIRE_TASK` too. Its stdin is
/// the task's [briefing](task_board::Board::briefing). If it exits 0 the task is completed, with the end
/// of its stdout as the result. Any number of workers may share a board, on any number of hosts.
///
/// A worker's claim ends with the worker. After a kill, the next one ends what is left of the
/// command, counts a failed attempt and takes the task.
#[derive(Clone, Debug)]
#[must_use]
pub struct Worker {
    program: OsString,
    args: Vec<OsString>,
    working_dir: Option<PathBuf>,
    agent: Option<AgentId>,
    jobs: usize,
    attempts: u32,
    backoff: Duration,
    timeout: Option<Duration>,
}

/// What a [`Worker`] tells while it runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// A task is completed.
    Completed(Box<Completion>),
    /// An attempt failed, and there will be another.
    #[non_exhaustive]
    Retrying {
        /// The task.
        task: TaskId,
        /// How many attempts at it have failed.
        attempts: u32,
        /// Why this one did.
        cause: String,
        /// How long it is until the next.
        delay: Duration,
    },
    /// A task has failed.
    Failed(Box<Card>),
    /// A task was taken from this worker, as by a release, and its command has been stopped.
    Lost(TaskId),
    /// The holder of this task has gone, so it is pending again or has had its last attempt.
    Reclaimed(Box<Task>),
    /// This comes a few times a second, with the tasks that are in this worker's hands.
    Running(Vec<TaskId>),
}

/// The outcome of [`Worker::run`].
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Worked {
    /// The tasks that this worker completed.
    pub completed: Vec<TaskId>,
    /// The tasks that failed in its hands.
    pub failed: Vec<TaskId>,
    /// What is left on the board, unless every task is completed.
    pub stuck: Option<Stuck>,
}

impl Worker {
    /// Runs `program` with `args` for one task at a time, and gives each task three attempts.
    pub fn new(
        program: impl Into<OsString>,
        args: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        Self {
            program: program.into(),
            args: args.into_iter().map(Into::into).collect(),
            working_dir: None,
            agent: None,
            jobs: 1,
            attempts: 3,
            backoff: Duration::from_secs(1),
            timeout: None,
        }
    }

    /// Sets the owner of its claims. The default is `worker-HOST-PID`.
    pub fn named(self, agent: impl Into<Option<AgentId>>) -> Self {
        Self { agent: agent.into(), ..self }
    }

    /// Sets where the command runs. The default is this process's directory.
    pub fn working_dir(self, dir: impl Into<PathBuf>) -> Self {
        Self { working_dir: Some(dir.into()), ..self }
    }

    /// Sets how many tasks it works on at once.
    pub fn jobs(self, jobs: usize) -> Self {
        Self { jobs: jobs.max(1), ..self }
    }

    /// Sets after how many failed attempts, by any worker, a task has failed.
    pub fn attempts(self, attempts: u32) -> Self {
        Self { attempts: attempts.max(1), ..self }
    }

    /// Sets the delay after a task's first failed attempt, which doubles with each further one.
    pub fn backoff(self, backoff: Duration) -> Self {
        Self { backoff, ..self }
    }

    /// Sets how long one attempt may take.
    pub fn timeout(self, limit: impl Into<Option<Duration>>) -> Self {
        Self { timeout: limit.into(), ..self }
    }

    /// Works until every task is completed, or none can become ready. It waits for tasks that others
    /// are working on, in case those come back. `tell` is called on this thread.
    ///
    /// # Errors
    /// If the command cannot be started, or only unreadable tasks are left. [`Error::Cancelled`] once
    /// `cancel` has stopped the commands; their tasks are released, and no attempt is counted.
    pub fn run(
        &self,
        team: &Team,
        cancel: &Cancel,
        tell: impl FnMut(Progress),
    ) -> Result<Worked, Error> {
        let agent = match &self.agent {
            Some(agent) => agent.clone(),
            None => default_name()?,
        };
        crew::run(self, team, &agent, cancel, tell)
    }
}

fn default_name() -> Result<AgentId, Error> {
    let process = Process::current();
    let host = process.host().unwrap_or_default().split('.').next().unwrap_or_default();
    Ok(format!("worker-{}-{}", state_file::file_safe(host), process.pid()).parse()?)
}
