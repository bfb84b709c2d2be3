//! What the daemon has read and acted on, and the step that logs each alert exactly once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use agent_formats::Follower;
use chrono::{DateTime, Local, SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use state_file::Name;

use crate::beat::Beat;
use crate::stored::Stored;
use crate::{Alert, AlertLog, Deck, DeckEvent, Error, Project, Reactor};

/// What the daemon must remember across a restart, in `daemon.json`.
///
/// New alerts are first saved here, in the same atomic write as the progress that led to them, and
/// only then logged. So a daemon that is killed either works them out again, or finds them in the
/// outbox, where their ids tell whether they reached the log.
#[derive(Debug)]
pub(crate) struct Journal {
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
pub(crate) struct Progress {
    /// Which registration of the name this is about.
    added: DateTime<Utc>,
    pub(crate) transcript: Option<PathBuf>,
    pub(crate) follower: Follower,
    pub(crate) reactor: Reactor,
    /// When the question or the permission prompt that is open began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) prompt_began: Option<SystemTime>,
    /// Whether a hook has told of a failure that the transcript does not have yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) failure_is_unrecorded: bool,
    /// Why a booth check or the alerts cannot be delivered to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    held: Option<String>,
}

/// Each deck for which the running daemon holds a text back, with the reason.
pub(crate) fn waiting_texts(project: &Project, decks: &[Deck]) -> BTreeMap<Name, String> {
    let Ok(Stored { body: Contents { decks: mut known, .. }, .. }) = Stored::load(&path(project))
    else {
        return BTreeMap::new();
    };
    let held = |deck: &Deck| {
        let progress = known.remove(&deck.name).filter(|progress| progress.added == deck.added)?;
        Some((deck.name.clone(), progress.held?))
    };
    let mut waiting: BTreeMap<_, _> = decks.iter().filter_map(held).collect();
    if !waiting.is_empty() && !project.has_daemon().unwrap_or(true) {
        waiting.clear();
    }
    waiting
}

impl Journal {
    /// Loads the journal. The first [`commit`](Self::commit) logs what the last daemon could not.
    pub(crate) fn open(project: &Project) -> Result<Self, Error> {
        let path = path(project);
        let log = AlertLog::of(project);
        let mut stored = Stored::<Contents>::load(&path)?;
        let logged = log.last_id()?;
        stored.body.outbox.retain(|alert| alert.id > logged);
        let last_id = stored.body.outbox.last().map_or(logged, |alert| alert.id);
        Ok(Self { path, log, stored, last_id, unsaved: false })
    }

    /// Forgets every other deck, and every earlier registration of these.
    pub(crate) fn keep_only(&mut self, decks: &[Deck]) {
        let added: BTreeMap<_, _> = decks.iter().map(|deck| (&deck.name, deck.added)).collect();
        self.stored.body.decks.retain(|name, progress| added.get(name) == Some(&progress.added));
    }

    /// A change that is made through this does not cause a save by itself. After a restart the same
    /// lines are then read again, which does no harm as long as they left the reactor as it was.
    pub(crate) fn progress(&mut self, deck: &Deck) -> &mut Progress {
        let fresh = || Progress { added: deck.added, ..Progress::default() };
        self.stored.body.decks.entry(deck.name.clone()).or_insert_with(fresh)
    }

    /// Runs a step of the deck's reactor, and has the next commit save it if it changed.
    pub(crate) fn react<T>(&mut self, deck: &Deck, step: impl FnOnce(&mut Reactor) -> T) -> T {
        let reactor = &mut self.progress(deck).reactor;
        let before = reactor.clone();
        let outcome = step(reactor);
        self.unsaved |= *reactor != before;
        outcome
    }

    pub(crate) fn mark_unsaved(&mut self) {
        self.unsaved = true;
    }

    /// Records why a text for the deck waits, or that none does. Returns whether that is news.
    pub(crate) fn set_held(&mut self, deck: &Deck, why: Option<String>) -> bool {
        let held = &mut self.progress(deck).held;
        let is_news = *held != why;
        *held = why;
        self.unsaved |= is_news;
        is_news
    }

    /// `None` until some deck has changed.
    pub(crate) fn beat(&self) -> Option<Beat> {
        self.stored.body.beat
    }

    pub(crate) fn set_beat(&mut self, beat: Beat) {
        self.stored.body.beat = Some(beat);
        self.unsaved = true;
    }

    pub(crate) fn raise(&mut self, deck: &Deck, event: &DeckEvent, detail: Option<String>) {
        self.last_id = self.last_id.saturating_add(1);
        let now = Local::now().fixed_offset().trunc_subsecs(3);
        let alert = Alert::new(self.last_id, now, &deck.name, event).with_detail(event, detail);
        self.stored.body.outbox.push(alert);
        self.unsaved = true;
    }

    /// The id of the latest alert that was raised.
    pub(crate) fn last_id(&self) -> u64 {
        self.last_id
    }

    /// Takes back the deck's alerts after this id, which must not have been committed.
    pub(crate) fn withdraw(&mut self, deck: &Name, after: u64) {
        self.stored.body.outbox.retain(|alert| alert.id <= after || alert.deck != *deck);
    }

    /// Saves, then logs. Returns the alerts that it logged.
    pub(crate) fn commit(&mut self) -> Result<Vec<Alert>, Error> {
        if self.unsaved {
            self.stored.save(&self.path)?;
            self.unsaved = false;
        }
        self.log.append(&self.stored.body.outbox)?;
        Ok(std::mem::take(&mut self.stored.body.outbox))
    }
}

fn path(project: &Project) -> PathBuf {
    project.own_file("daemon.json")
}
