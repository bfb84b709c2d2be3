//! What the daemon does each time that it wakes: read, decide, record, and only then type.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use dir_watch::{Wake, Waker, Watcher};

use super::beat::Beat;
use super::courier::{Couriers, Receipt};
use super::followed::Followed;
use super::ledger::Ledger;
use super::notice::{Block, Notice, Notices};
use crate::pane::Typed;
use crate::{Action, AlertLog, Deck, Error, Project, Report, State, Timings};

/// The rest after a text did not get through, so that a missing pane is not asked for in a spin.
const RETRY_PAUSE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Rounds {
    project: Project,
    timings: Timings,
    pub(super) decks: Vec<Followed>,
    watched: BTreeSet<PathBuf>,
    ledger: Ledger,
    pub(super) couriers: Couriers,
    pub(super) notices: Notices,
}

impl Rounds {
    pub(super) fn new(project: Project, timings: Timings, waker: Waker) -> Result<Self, Error> {
        Ok(Self {
            decks: project.decks()?.into_iter().map(Followed::new).collect(),
            watched: BTreeSet::new(),
            ledger: Ledger::open(&project)?,
            couriers: Couriers::new(project.clone(), timings, waker),
            notices: Notices::default(),
            project,
            timings,
        })
    }

    /// One round. Returns when the next is due even if nothing is written.
    pub(super) fn run(&mut self, wake: &Wake, may_type: bool) -> Result<Option<Instant>, Error> {
        let (now, instant) = (SystemTime::now(), Instant::now());
        let has_changed = |path: &Path| match wake {
            Wake::Changed(paths) => paths.contains(path),
            Wake::Rescan | Wake::Deadline => true,
        };
        let look_at_all = has_changed(&self.project.roster());
        if look_at_all && let Some(decks) = self.notices.or_warn(self.project.decks()) {
            self.enrol(decks);
        }
        while let Some(receipt) = self.couriers.receipt() {
            self.record(receipt, now);
        }

        let mut errands = Vec::new();
        for index in 0..self.decks.len() {
            let followed = &mut self.decks[index];
            let is_due = followed.due.take_if(|due| *due <= instant).is_some();
            if look_at_all || is_due || followed.file.as_deref().is_some_and(has_changed) {
                self.observe(index, now);
                errands.extend(self.decide(index, now).map(|block| (index, block)));
            }
        }
        for alert in self.ledger.commit()? {
            self.notices.push(Notice::Alerted(alert));
        }

        if let Some(dj) = self.decks.iter().position(|followed| followed.deck.dj) {
            errands.extend(self.owed_to_dj(dj, now).map(|block| (dj, block)));
        }
        for (index, block) in errands.into_iter().filter(|_| may_type) {
            self.send(index, block);
        }
        Ok(self.decks.iter().filter_map(|followed| followed.due).min())
    }

    /// Has `watcher` watch our own directory and those of the transcripts, and no others.
    pub(super) fn aim(&mut self, watcher: &mut Watcher) {
        let own_dir = self.project.own_dir();
        let dirs = self.decks.iter().filter_map(|followed| followed.file.as_deref()?.parent());
        let wanted: BTreeSet<_> = dirs.chain([&*own_dir]).map(Path::to_owned).collect();
        self.watched.difference(&wanted).for_each(|dir| watcher.remove(dir));
        wanted.difference(&self.watched).for_each(|dir| watcher.add(dir));
        self.watched = wanted;
    }

    /// Follows these decks from now on.
    fn enrol(&mut self, decks: Vec<Deck>) {
        self.ledger.keep_only(&decks);
        let mut known: BTreeMap<_, _> =
            self.decks.drain(..).map(|followed| (followed.deck.name.clone(), followed)).collect();
        let follow = |deck: Deck| match known.remove(&deck.name) {
            Some(followed) if followed.deck == deck => followed,
            _ => Followed::new(deck),
        };
        self.decks = decks.into_iter().map(follow).collect();
    }

    /// Tells a deck's reactor what is new in its transcript.
    fn observe(&mut self, index: usize, now: SystemTime) {
        let followed = &mut self.decks[index];
        let looked = followed.look(&self.project, self.ledger.progress(&followed.deck));
        let news = self.notices.or_warn(looked).unwrap_or_default();
        if let Some(file) = followed.file.as_ref().filter(|_| news.skipped > 0) {
            let file = file.display();
            self.notices.warn(format!("skipping lines of {file} that are not JSON records"));
        }
        if news.started_over {
            self.ledger.touch();
        }
        let deck = &followed.deck;
        for status in news.statuses {
            if status.is_change_from(&self.ledger.progress(deck).reactor.status()) {
                self.notices.push(Notice::Changed { deck: deck.name.clone(), status });
                if !deck.dj {
                    self.ledger.set_beat(Beat::new(now));
                }
            }
            let event = self.ledger.react(deck, |reactor| reactor.observe(status, now));
            if let Some(event) = event.filter(|_| !deck.dj) {
                self.ledger.raise(deck, &event);
            }
        }
    }

    /// Raises the alert that a deck is due, or returns the check.
    fn decide(&mut self, index: usize, now: SystemTime) -> Option<Block> {
        let followed = &mut self.decks[index];
        followed.look_again_in(
            self.ledger.progress(&followed.deck).reactor.settles_in(now, &self.timings),
        );
        let deck = &followed.deck;
        // Until its courier is back, we cannot tell which turn its check belongs to.
        if deck.dj || self.couriers.is_visiting(&deck.name) {
            return None;
        }
        let is_idle = followed.status?.state == State::Idle;
        let report = is_idle.then(|| self.notices.or_warn(Report::read(&self.project, deck)));
        let report = report.flatten().unwrap_or(Report::Missing);
        match self.ledger.react(deck, |reactor| reactor.decide(&report, now, &self.timings))? {
            Action::Check => Some(Block::Check),
            Action::Alert(event) => {
                self.ledger.raise(deck, &event);
                None
            }
        }
    }

    /// Alerts, or else a beat, if the DJ can be typed to.
    fn owed_to_dj(&mut self, index: usize, now: SystemTime) -> Option<Block> {
        let is_in = |state, followed: &Followed| followed.status.is_some_and(|s| s.state == state);
        let some_deck_works = self.decks.iter().any(|followed| is_in(State::Working, followed));
        let dj = &mut self.decks[index];
        let settles_in = self.ledger.progress(&dj.deck).reactor.settles_in(now, &self.timings);
        if dj.deck.pane.is_none() || !is_in(State::Idle, dj) || !settles_in.is_zero() {
            return None;
        }
        let undelivered = self.notices.or_warn(AlertLog::of(&self.project).peek());
        if undelivered.is_some_and(|found| !found.alerts.is_empty()) {
            return Some(Block::Alert);
        }
        let due_in = self.ledger.beat().filter(|_| some_deck_works)?.due_in(now, &self.timings);
        dj.look_again_in(due_in);
        due_in.is_zero().then_some(Block::Beat)
    }

    fn send(&mut self, index: usize, block: Block) {
        let followed = &mut self.decks[index];
        let rest = followed.rest_left();
        followed.look_again_in(rest);
        if let Some(seen) = followed.status.filter(|_| rest.is_zero()) {
            self.couriers.send(&followed.deck, seen, block);
        }
    }

    /// Takes note of how an errand ended.
    fn record(&mut self, Receipt { deck, seen, block, typed }: Receipt, now: SystemTime) {
        let is_it = |other: &Deck| (&other.name, other.added) == (&deck.name, deck.added);
        let Some(followed) = self.decks.iter_mut().find(|followed| is_it(&followed.deck)) else {
            return;
        };
        if typed == Typed::Sent {
            // An agent that has just been sent a prompt is busy before its transcript says so.
            followed.rest(seen, self.timings.quiet);
            self.notices.push(Notice::Typed { deck: deck.name.clone(), block });
        } else {
            followed.rest(seen, RETRY_PAUSE);
        }
        match (block, typed) {
            (Block::Check, Typed::Sent) => {
                self.ledger.react(&deck, |reactor| reactor.check_sent(now))
            }
            (Block::Check, Typed::Unreachable(why)) => {
                if let Some(event) = self.ledger.react(&deck, |reactor| reactor.check_failed(why)) {
                    self.ledger.raise(&deck, &event);
                }
            }
            (Block::Beat, Typed::Sent) => {
                let mut beat = self.ledger.beat().unwrap_or(Beat::new(now));
                beat.sent(now);
                self.ledger.set_beat(beat);
            }
            (_, Typed::Unreachable(why)) => {
                self.notices.warn(format!("cannot reach the DJ \"{}\": {why}", deck.name));
            }
            (_, Typed::Sent | Typed::Busy) => {}
        }
    }
}
