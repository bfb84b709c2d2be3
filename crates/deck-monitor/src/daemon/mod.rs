//! The loop that ties the stages together.

mod followed;
mod notice;
mod notify;
mod round;
mod sending;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use agent_formats::StatusFile;
use dir_watch::{Until, Wake, Watcher};
use liveness::LifeLock;
use locks::Guard;

pub use notice::{Block, Notice};
use notify::Notifier;
use round::Rounds;

use crate::offer::Offer;
use crate::{Error, Project, Timings};

/// Follows a project's decks, logs alerts, and gets booth checks, alerts and beats to idle agents.
#[derive(Debug)]
pub struct Daemon {
    project: Project,
    lock: Guard,
    watcher: Watcher,
    watched_files: BTreeSet<PathBuf>,
    rounds: Rounds,
    notify_script: Option<String>,
}

impl Daemon {
    /// Becomes the project's daemon; `None` if it has one.
    ///
    /// # Errors
    ///
    /// If the project's files cannot be read or locked.
    pub fn claim(project: &Project, timings: Timings) -> Result<Option<Self>, Error> {
        project.create_own_dir()?;
        let Some(lock) = LifeLock::at(project.daemon_lock()).hold()? else {
            return Ok(None);
        };
        let watcher = Watcher::new();
        let rounds = Rounds::new(project.clone(), timings, watcher.waker())?;
        // A daemon that was killed may have left one. If it is still due, it is made again.
        for followed in &rounds.decks {
            Offer::to(project, &followed.deck.name).withdraw()?;
        }
        Ok(Some(Self {
            project: project.clone(),
            lock,
            watcher,
            watched_files: BTreeSet::new(),
            rounds,
            notify_script: None,
        }))
    }

    /// Runs `script` with `sh` for each alert that is logged, one at a time and for up to 30 s each.
    ///
    /// Its stdin has the alert's message, and on a second line its detail if it has one.
    /// `$SIDEWIRE_DECK` is the deck, and `$SIDEWIRE_ALERT` the alert's kind. A failure is a
    /// [`Notice::Warning`]. The DJ gets the alert either way.
    #[must_use]
    pub fn notify(mut self, script: impl Into<String>) -> Self {
        self.notify_script = Some(script.into());
        self
    }

    /// Runs until `until` ends, and then finishes what it is typing.
    ///
    /// Trouble with one deck is only a [`Notice::Warning`]. By the time of a notice, what it tells
    /// is on disk.
    ///
    /// # Errors
    ///
    /// If it cannot record what it does, and [`Error::LockRemoved`].
    pub fn run(mut self, until: &Until, mut on_notice: impl FnMut(&Notice)) -> Result<(), Error> {
        let notifier =
            self.notify_script.take().map(|it| Notifier::start(it, self.watcher.waker()));
        let outcome = self.run_rounds(until, notifier.as_ref(), &mut on_notice);
        for message in notifier.map(Notifier::finish).unwrap_or_default() {
            on_notice(&Notice::Warning { message });
        }
        outcome
    }

    fn run_rounds(
        &mut self,
        until: &Until,
        notifier: Option<&Notifier>,
        on_notice: &mut impl FnMut(&Notice),
    ) -> Result<(), Error> {
        self.watcher.add(&self.project.own_dir());
        self.watcher.add(self.project.root());
        self.watcher.add(self.project.agents.dir());
        StatusFile::dir(&self.project.env).inspect(|dir| self.watcher.add(dir));

        let mut wake = Wake::Rescan;
        let mut is_ready = false;
        loop {
            self.require_lock()?;
            let stopping = until.check().is_err();
            let due = self.rounds.run(&wake, !stopping)?;
            if !is_ready {
                self.rounds.notices.push(Notice::Ready { decks: self.rounds.decks.len() });
                is_ready = true;
            }
            for failure in notifier.iter().flat_map(|notifier| notifier.failures()) {
                self.rounds.notices.warn(failure);
            }
            for notice in self.rounds.notices.drain() {
                if let (Notice::Alerted(alert), Some(notifier)) = (&notice, notifier) {
                    notifier.notify(alert);
                }
                on_notice(&notice);
            }
            if stopping && self.rounds.sending.is_idle() {
                return Ok(());
            }
            self.watch_transcripts();
            // A text that is being typed wakes us when it is done, however late that is.
            let limit = if stopping { &Until::forever() } else { until };
            let next_round = due.map(|due| due.saturating_duration_since(Instant::now()));
            let limit = limit.at_most(next_round.unwrap_or(Duration::MAX));
            wake = self.watcher.wait(&limit).unwrap_or(Wake::Rescan);
        }
    }

    /// If the lock file was removed, or a folder above it renamed, a second daemon can start.
    fn require_lock(&self) -> Result<(), Error> {
        let path = self.project.daemon_lock();
        let ours = self.lock.file().metadata();
        let ours = ours.map_err(|cause| state_file::Error::io("look at", &path, cause))?;
        match state_file::probe(&path)? {
            Some(named) if (ours.dev(), ours.ino()) == (named.dev(), named.ino()) => Ok(()),
            _ => Err(Error::LockRemoved(path)),
        }
    }

    fn watch_transcripts(&mut self) {
        let wanted: BTreeSet<_> =
            self.rounds.decks.iter().filter_map(|it| it.file.clone()).collect();
        if wanted == self.watched_files {
            return;
        }
        let old_dirs = self.watched_files.difference(&wanted).filter_map(|file| file.parent());
        for dir in old_dirs.filter(|dir| *dir != self.project.root()) {
            self.watcher.remove(dir);
        }
        wanted.iter().for_each(|file| self.watcher.add_file(file));
        self.watched_files = wanted;
    }
}
