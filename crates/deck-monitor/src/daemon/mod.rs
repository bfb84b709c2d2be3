//! The loop that ties the stages together.

mod beat;
mod courier;
mod followed;
mod ledger;
mod notice;
mod round;

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use dir_watch::{Wake, Waker, Watcher};
use locks::{Guard, Lock};

pub use notice::{Block, Notice};
use round::Rounds;

use crate::stored::WRITER;
use crate::{Error, Project, Timings};

/// Follows a project's decks, logs alerts, and types checks, alerts and beats into idle panes.
#[derive(Debug)]
pub struct Daemon {
    lock: (PathBuf, Guard),
    watcher: Watcher,
    rounds: Rounds,
    stopping: Arc<AtomicBool>,
}

/// Ends [`Daemon::run`] from another thread.
#[derive(Clone, Debug)]
pub struct Stopper(Arc<AtomicBool>, Waker);

impl Stopper {
    /// Makes the daemon return, once it has finished what it is typing.
    pub fn stop(&self) {
        self.0.store(true, Ordering::SeqCst);
        self.1.wake();
    }
}

impl Daemon {
    /// Becomes the project's daemon; `None` if it has one.
    pub fn claim(project: &Project, timings: Timings) -> Result<Option<Self>, Error> {
        WRITER.create_dir(&project.own_dir())?;
        let path = lock_path(project);
        let Some(guard) = Lock::fcntl(&path).try_acquire()? else {
            return Ok(None);
        };
        let watcher = Watcher::new();
        let rounds = Rounds::new(project.clone(), timings, watcher.waker())?;
        Ok(Some(Self { lock: (path, guard), watcher, rounds, stopping: Arc::default() }))
    }

    /// Whether the project has a daemon. Creates nothing, and never keeps one from starting.
    pub fn is_running(project: &Project) -> Result<bool, Error> {
        Ok(Lock::fcntl(lock_path(project)).is_held()?)
    }

    /// A handle that stops it.
    pub fn stopper(&self) -> Stopper {
        Stopper(Arc::clone(&self.stopping), self.watcher.waker())
    }

    /// Runs until it is stopped, or cannot record what it does. Trouble with one deck is only a
    /// [`Notice::Warning`]. By the time of a notice, what it tells is on disk.
    pub fn run(mut self, mut on_notice: impl FnMut(&Notice)) -> Result<(), Error> {
        let mut wake = Wake::Rescan;
        let mut is_ready = false;
        loop {
            let (path, guard) = &self.lock;
            if guard.file().metadata().is_ok_and(|found| found.nlink() == 0) {
                return Err(Error::LockRemoved(path.clone()));
            }
            let stopping = self.stopping.load(Ordering::SeqCst);
            let due = self.rounds.run(&wake, !stopping)?;
            self.rounds.notices.drain().for_each(|notice| on_notice(&notice));
            if !std::mem::replace(&mut is_ready, true) {
                on_notice(&Notice::Ready { decks: self.rounds.decks.len() });
            }
            if stopping && self.rounds.couriers.are_home() {
                return Ok(());
            }
            self.rounds.aim(&mut self.watcher);
            wake = self.watcher.wait(due);
        }
    }
}

fn lock_path(project: &Project) -> PathBuf {
    project.own_file("daemon.lock")
}
