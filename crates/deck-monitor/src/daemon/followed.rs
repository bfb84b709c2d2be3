//! One deck under the daemon: where its transcript is, and when to look at it again.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::ledger::Progress;
use crate::wait::real_path;
use crate::{Deck, Error, Follower, News, Project, Status, Transcript};

#[derive(Debug)]
pub(super) struct Followed {
    pub(super) deck: Deck,
    /// The path under which writes to its transcript show.
    pub(super) file: Option<PathBuf>,
    /// Its status as of the last look; `None` while its transcript is absent, empty or unreadable.
    pub(super) status: Option<Status>,
    /// When it needs a look even if nothing is written.
    pub(super) due: Option<Instant>,
    /// The status in which it was last typed to, and until when to leave it alone in that status.
    rest: Option<(Status, Instant)>,
}

impl Followed {
    pub(super) fn new(deck: Deck) -> Self {
        Self { deck, file: None, status: None, due: None, rest: None }
    }

    /// Reads what its reactor has not heard yet.
    pub(super) fn look(
        &mut self,
        project: &Project,
        progress: &mut Progress,
    ) -> Result<News, Error> {
        self.status = None;
        let Some(path) = self.deck.locate(project)? else {
            return Ok(News::default());
        };
        if progress.transcript.as_ref() != Some(&path) {
            progress.follower = Follower::after(self.deck.history);
            progress.transcript = Some(path.clone());
        }
        self.file = Some(real_path(&path));
        let Some(transcript) = Transcript::open(&path)? else {
            return Ok(News::default());
        };
        // Kept only if all goes well, so that no status is read without reaching the reactor.
        let mut follower = progress.follower.clone();
        let news = follower.poll(&transcript)?;
        let status = self.deck.correct(follower.status(), &transcript)?;
        progress.follower = follower;
        self.status = Some(status).filter(|_| transcript.len() > 0);

        let is_news = news.is_some() || status.is_change_from(&progress.reactor.status());
        let mut news = news.unwrap_or_default();
        news.statuses.extend(is_news.then_some(status));
        Ok(news)
    }

    /// Asks for a look after `wait`, unless that is zero or an earlier one is due.
    pub(super) fn look_again_in(&mut self, wait: Duration) {
        let at = Instant::now().checked_add(wait).filter(|_| !wait.is_zero());
        self.due = self.due.into_iter().chain(at).min();
    }

    /// Keeps text from it for `pause`, or until its transcript moves on from `seen`.
    pub(super) fn rest(&mut self, seen: Status, pause: Duration) {
        self.rest = Instant::now().checked_add(pause).map(|until| (seen, until));
    }

    pub(super) fn rest_left(&self) -> Duration {
        let rest = self.rest.filter(|&(seen, _)| Some(seen) == self.status);
        rest.map_or(Duration::ZERO, |(_, until)| until.saturating_duration_since(Instant::now()))
    }
}
