//! Blocking until an agent stops working. It needs no daemon.

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use dir_watch::{Wake, Watcher};
use state_file::Name;

use crate::{Deck, Error, Follower, Project, Reactor, State, Status, Timings, Transcript};

/// How a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Waited {
    /// The agent is idle, in error or in need of attention.
    Stopped(Status),
    /// The deadline came first, and this is how things stood.
    TimedOut(Status),
}

/// Waits until the agent behind a transcript, which need not exist yet, has stopped working.
///
/// A provisional idle and a retry count once they have lasted as long as `timings` says.
pub fn wait_for_transcript(
    path: &Path,
    deadline: Option<Instant>,
    timings: &Timings,
) -> Result<Waited, Error> {
    wait(Watcher::new(), deadline, timings, || Ok((Some(path.to_owned()), None)))
}

impl Project {
    /// As [`wait_for_transcript`], following the deck to a new transcript and heeding its Stop hook.
    pub fn wait_for(
        &self,
        name: &Name,
        deadline: Option<Instant>,
        timings: &Timings,
    ) -> Result<Waited, Error> {
        let mut watcher = Watcher::new();
        watcher.add(&self.own_dir());
        wait(watcher, deadline, timings, || {
            let deck = self.deck(name)?.ok_or_else(|| Error::NoSuchDeck(name.clone()))?;
            Ok((deck.locate(self)?, Some(deck)))
        })
    }
}

fn wait(
    mut watcher: Watcher,
    deadline: Option<Instant>,
    timings: &Timings,
    locate: impl Fn() -> Result<(Option<PathBuf>, Option<Deck>), Error>,
) -> Result<Waited, Error> {
    let (mut follower, mut reactor) = (Follower::new(), Reactor::new());
    let mut status = Status::default();
    loop {
        let (path, deck) = locate()?;
        let now = SystemTime::now();
        if let Some(dir) = path.as_deref().map(real_path).as_deref().and_then(Path::parent) {
            watcher.add(dir);
        }
        if let Some(transcript) = path.map_or(Ok(None), |path| Transcript::open(&path))? {
            let news = follower.poll(&transcript)?;
            status = match deck {
                Some(deck) => deck.correct(follower.status(), &transcript)?,
                None => follower.status(),
            };
            // The reactor keeps the time for us. By the file's own time, old news is settled at once.
            if let Some(news) = news {
                for earlier in news.statuses.into_iter().chain([status]) {
                    reactor.observe(earlier, transcript.modified().min(now));
                }
            } else if status.is_change_from(&reactor.status()) {
                reactor.observe(status, now);
            }
        }
        let has_stopped = !matches!(status.state, State::Unknown | State::Working);
        let settles_in = has_stopped.then(|| reactor.settles_in(now, timings));
        if settles_in.is_some_and(|wait| wait.is_zero()) {
            return Ok(Waited::Stopped(status));
        }
        let settled = settles_in.and_then(|wait| Instant::now().checked_add(wait));
        let woken = watcher.wait(deadline.into_iter().chain(settled).min());
        if woken == Wake::Deadline && deadline.is_some_and(|at| at <= Instant::now()) {
            return Ok(Waited::TimedOut(status));
        }
    }
}

/// The path under which writes to `transcript` show, which for a link is that of its target.
pub(crate) fn real_path(transcript: &Path) -> PathBuf {
    transcript.canonicalize().unwrap_or_else(|_| transcript.to_owned())
}
