//! What a worker tells while it runs.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use job_runner::Progress;
use task_board::{Card, Completion, Task, TaskId};

/// Something that has happened in a worker.
#[derive(Clone, Debug)]
pub enum News {
    /// A task is completed.
    Completed(Box<Completion>),
    /// An attempt failed, and there will be another.
    Retrying {
        /// The task.
        task: TaskId,
        /// How many attempts at it have failed.
        failed_attempts: u32,
        /// Why this one did.
        reason: String,
        /// How long it is until the next.
        delay: Duration,
    },
    /// A task has failed.
    Failed(Box<Card>),
    /// A task was taken from this worker, as by a release, and its command has been stopped.
    Lost(TaskId),
    /// The holder of this task has gone, so it is pending again or has had its last attempt.
    Reclaimed(Box<Task>),
    /// This comes about ten times a second.
    Running {
        /// The tasks that are in this worker's hands.
        tasks: Vec<TaskId>,
        /// What the runner has to add.
        progress: Progress,
    },
}

/// The news that the slots leave for the caller's thread, and the tasks that they are running.
#[derive(Default)]
pub(crate) struct NewsQueue(Mutex<Contents>);

#[derive(Default)]
pub(crate) struct Contents {
    pub(crate) news: Vec<News>,
    pub(crate) running: BTreeSet<TaskId>,
}

impl NewsQueue {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn tell(&self, news: News) {
        self.lock().news.push(news);
    }
}
