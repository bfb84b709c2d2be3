//! One worker's run over a board.

use std::time::{Duration, Instant};

use job_runner::{Cancel, Halt, Hold, Job, Runner, Source, Until};
use serde::Serialize;
use task_board::{Process, Stuck, Task, TaskId, WorkerClaims};
use team_store::{AgentId, ErrorKind, Team};

use crate::News;
use crate::job::TaskJob;
use crate::news::NewsQueue;

/// How often a worker with an idle slot checks that the other workers are alive.
const RECLAIM_EVERY: Duration = Duration::from_millis(300);

/// The outcome of [`work`].
#[derive(Clone, Debug, Default, Serialize)]
pub struct Worked {
    /// The tasks that this worker completed.
    pub completed: Vec<TaskId>,
    /// The tasks that failed in its hands.
    pub failed: Vec<TaskId>,
    /// What is left on the board, unless every task is completed.
    pub stuck: Option<Stuck>,
}

/// Why a worker ended early. A task that fails is no error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The board could not be used, or the worker was cancelled.
    #[error(transparent)]
    Board(#[from] task_board::Error),
    /// Something went wrong that is no task's fault. The tasks in hand are pending again.
    #[error("{0}")]
    Halted(Halt),
}

struct Tasks<'a> {
    team: &'a Team,
    claims: WorkerClaims<'a>,
    cancel: &'a Cancel,
    news_queue: NewsQueue,
}

/// Works until every task is completed, or none can become ready. It waits for tasks that others
/// are working on, in case those come back. `tell` is called on this thread.
///
/// The claims are those of `agent`, by default `worker-HOST-PID`.
///
/// # Errors
///
/// If the run was halted, or only unreadable tasks are left. One of the kind
/// [`Cancelled`](ErrorKind::Cancelled) once `cancel` has stopped the commands: their tasks are
/// released, and no attempt is counted.
pub fn work(
    team: &Team,
    agent: Option<AgentId>,
    runner: &Runner,
    cancel: &Cancel,
    mut tell: impl FnMut(News),
) -> Result<Worked, Error> {
    let agent = agent.map_or_else(|| default_name(runner), Ok).map_err(task_board::Error::from)?;
    let claims = WorkerClaims::new(team, agent, runner.attempts)?;
    let tasks = Tasks { team, claims, cancel, news_queue: NewsQueue::default() };
    let mut worked = Worked::default();
    let mut next_reclaim = Instant::now() + RECLAIM_EVERY;
    let report = |progress| {
        if next_reclaim <= Instant::now() {
            tasks.reclaim();
            next_reclaim = Instant::now() + RECLAIM_EVERY;
        }
        let news = std::mem::take(&mut tasks.news_queue.lock().news);
        for news in news {
            match &news {
                News::Completed(done) => worked.completed.push(done.task.id.clone()),
                News::Failed(card) => worked.failed.push(card.task.id.clone()),
                _ => {}
            }
            tell(news);
        }
        let running = tasks.news_queue.lock().running.iter().cloned().collect();
        tell(News::Running { tasks: running, progress });
    };
    runner.run(&tasks, cancel, report).map_err(Error::Halted)?;
    Ok(Worked { stuck: tasks.claims.into_stuck()?, ..worked })
}

impl Source for Tasks<'_> {
    fn next(&self, until: &Until) -> Result<Option<(impl Job, Hold)>, Halt> {
        match self.claims.next(until, |task| self.tell_reclaimed(task)) {
            Ok(Some((claim, hold))) => {
                Ok(Some((TaskJob::new(self.team, claim, self.cancel, &self.news_queue), hold)))
            }
            Err(error) if error.kind() != ErrorKind::Cancelled => Err(error.into()),
            Ok(None) | Err(_) => Ok(None),
        }
    }
}

impl Tasks<'_> {
    /// The slot that waits for a task makes the same call, and reports what goes wrong.
    fn reclaim(&self) {
        let until = Until::after(RECLAIM_EVERY).or_cancelled(self.cancel);
        let reclaimed = self.claims.reclaim_for_waiter(&until).unwrap_or_default();
        reclaimed.into_iter().for_each(|task| self.tell_reclaimed(task));
    }

    fn tell_reclaimed(&self, task: Task) {
        self.news_queue.tell(News::Reclaimed(Box::new(task)));
    }
}

impl Error {
    /// Whether this is a refusal, a cancel or a failure.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Board(cause) => cause.kind(),
            Self::Halted(_) => ErrorKind::Failure,
        }
    }
}

/// The pid is that of the process which the user started.
fn default_name(runner: &Runner) -> Result<AgentId, team_store::Error> {
    let process = runner.launcher.clone().unwrap_or_else(Process::current);
    let host = process.host().unwrap_or_default().split('.').next().unwrap_or_default();
    format!("worker-{}-{}", state_file::file_safe(host), process.pid()).parse()
}
