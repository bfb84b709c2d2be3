//! What the daemon has read and acted on, and the step that logs each alert exactly once.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, Local, SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use state_file::Name;

use super::beat::Beat;
use crate::stored::Stored;
use crate::{Alert, AlertLog, Deck, Error, Event, Follower, Project, Reactor};

/// The daemon's memory.
///
/// New alerts are first saved here, in the same atomic write as the progress that led to them, and
/// only then logged. So a daemon that is killed either works them out again, or finds them in the
/// outbox, where their ids tell whether they reached the log.
#[derive(Debug)]
pub(super) struct Ledger {
    path: PathBuf,
    log: AlertLog,
    stored: Stored<Contents>,
    last_id: u64,
    /// Whether something has changed that a restart must know.
    unsaved: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Contents {
    decks: BTreeMap<Name, Progress>,
    beat: Option<Beat>,
    outbox: Vec<Alert>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// Which registration of the name this is about.
    added: DateTime<Utc>,
    pub(super) transcript: Option<PathBuf>,
    pub(super) follower: Follower,
    pub(super) reactor: Reactor,
}

impl Ledger {
    /// Loads the ledger. The first [`commit`](Self::commit) logs what the last daemon could not.
    pub(super) fn open(project: &Project) -> Result<Self, Error> {
        let (path, log) = (project.own_file("daemon.json"), AlertLog::of(project));
        let mut stored = Stored::<Contents>::load(&path)?;
        let logged = log.last_id()?;
        stored.body.outbox.retain(|alert| alert.id > logged);
        let last_id = stored.body.outbox.last().map_or(logged, |alert| alert.id);
        Ok(Self { path, log, stored, last_id, unsaved: false })
    }

    /// Forgets every other deck, and every earlier registration of these.
    pub(super) fn keep_only(&mut self, decks: &[Deck]) {
        let added: BTreeMap<_, _> = decks.iter().map(|deck| (&deck.name, deck.added)).collect();
        self.stored.body.decks.retain(|name, progress| added.get(name) == Some(&progress.added));
    }

    /// Changes made through this are saved only with the next that matters. Reading the same lines
    /// again after a restart does no harm as long as they left the reactor as it was.
    pub(super) fn progress(&mut self, deck: &Deck) -> &mut Progress {
        let fresh = || Progress { added: deck.added, ..Progress::default() };
        self.stored.body.decks.entry(deck.name.clone()).or_insert_with(fresh)
    }

    /// Runs a step of the deck's reactor, and has the next commit save it if it changed.
    pub(super) fn react<T>(&mut self, deck: &Deck, step: impl FnOnce(&mut Reactor) -> T) -> T {
        let reactor = &mut self.progress(deck).reactor;
        let before = reactor.clone();
        let outcome = step(reactor);
        self.unsaved |= *reactor != before;
        outcome
    }

    /// Has the next commit save.
    pub(super) fn touch(&mut self) {
        self.unsaved = true;
    }

    /// `None` until some deck has changed.
    pub(super) fn beat(&self) -> Option<Beat> {
        self.stored.body.beat
    }

    pub(super) fn set_beat(&mut self, beat: Beat) {
        self.stored.body.beat = Some(beat);
        self.unsaved = true;
    }

    pub(super) fn raise(&mut self, deck: &Deck, event: &Event) {
        self.last_id = self.last_id.saturating_add(1);
        let now = Local::now().fixed_offset().trunc_subsecs(3);
        self.stored.body.outbox.push(Alert::new(self.last_id, now, &deck.name, event));
        self.unsaved = true;
    }

    /// Saves, then logs. Returns the alerts that it logged.
    pub(super) fn commit(&mut self) -> Result<Vec<Alert>, Error> {
        if self.unsaved {
            self.stored.save(&self.path)?;
            self.unsaved = false;
        }
        self.log.append(&self.stored.body.outbox)?;
        Ok(std::mem::take(&mut self.stored.body.outbox))
    }
}
