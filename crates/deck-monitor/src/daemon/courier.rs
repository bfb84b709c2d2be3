//! Typing into panes. Each errand has a thread, since it takes a third of a second or, with a stuck
//! tmux, far longer, and the other decks must not wait for that.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::SystemTime;

use chrono::Local;
use dir_watch::Waker;
use state_file::Name;

use super::Block;
use crate::alert::block;
use crate::pane::Typed;
use crate::{Alert, AlertLog, Deck, Error, Project, Reason, State, Status, Timings};

/// A beat names this many decks at most.
const BEAT_DECKS: usize = 30;

#[derive(Debug)]
pub(super) struct Couriers {
    project: Project,
    timings: Timings,
    waker: Waker,
    /// The decks that are being typed to.
    under_way: BTreeSet<Name>,
    channel: (Sender<Receipt>, Receiver<Receipt>),
}

#[derive(Debug)]
pub(super) struct Receipt {
    pub(super) deck: Deck,
    pub(super) seen: Status,
    pub(super) block: Block,
    pub(super) typed: Typed,
}

impl Couriers {
    pub(super) fn new(project: Project, timings: Timings, waker: Waker) -> Self {
        Self { project, timings, waker, under_way: BTreeSet::new(), channel: mpsc::channel() }
    }

    pub(super) fn is_visiting(&self, deck: &Name) -> bool {
        self.under_way.contains(deck)
    }

    /// Starts typing to a deck that was `seen` idle, unless that is under way.
    pub(super) fn send(&mut self, deck: &Deck, seen: Status, block: Block) {
        if !self.under_way.insert(deck.name.clone()) {
            return;
        }
        let errand = Errand { project: self.project.clone(), timings: self.timings, seen };
        let (sender, waker, deck) = (self.channel.0.clone(), self.waker.clone(), deck.clone());
        std::thread::spawn(move || {
            let typed = errand.run(&deck, block);
            let typed = typed.unwrap_or_else(|error| Typed::Unreachable(error.to_string()));
            let _ = sender.send(Receipt { deck, seen, block, typed });
            waker.wake();
        });
    }

    /// The next errand that has ended.
    pub(super) fn receipt(&mut self) -> Option<Receipt> {
        let receipt = self.channel.1.try_recv().ok()?;
        self.under_way.remove(&receipt.deck.name);
        Some(receipt)
    }

    pub(super) fn are_home(&self) -> bool {
        self.under_way.is_empty()
    }
}

struct Errand {
    project: Project,
    timings: Timings,
    seen: Status,
}

impl Errand {
    fn run(&self, deck: &Deck, block: Block) -> Result<Typed, Error> {
        match block {
            Block::Check => Ok(self.type_in(deck, &self.check(deck))),
            Block::Beat => Ok(self.type_in(deck, &self.beat()?)),
            Block::Alert => {
                let log = AlertLog::of(&self.project);
                let delivery = log.take()?.one_block();
                let typed = match &delivery.undelivered().alerts[..] {
                    // The Stop hook came first.
                    [] => Typed::Busy,
                    alerts => self.type_in(deck, &Alert::block(alerts)),
                };
                if typed == Typed::Sent {
                    delivery.confirm()?;
                }
                Ok(typed)
            }
        }
    }

    fn type_in(&self, deck: &Deck, text: &str) -> Typed {
        let Some(pane) = &deck.pane else {
            return Typed::Unreachable("it has no pane".into());
        };
        let is_idle = || {
            let glance = self.project.glance(deck, SystemTime::now(), &self.timings);
            // The record of a turn's end may follow its answer by any length of time.
            let has_ended = |status: Status| status.reason == Some(Reason::TurnEnded);
            glance.is_ok_and(|now| now.status == self.seen || has_ended(now.status))
        };
        pane.type_in(text, &self.project.own_dir(), self.timings.enter_delay, is_idle)
    }

    /// The paths are absolute, since a deck may work in another directory.
    fn check(&self, deck: &Deck) -> String {
        let (instructions, report) =
            (self.project.check_instructions(), self.project.report(&deck.name));
        let paths =
            format!("Instructions: {} Report: {}", instructions.display(), report.display());
        block("booth-check", ["Self-verify your work. Read check.md for instructions.", &paths])
    }

    fn beat(&self) -> Result<String, Error> {
        let now = Local::now();
        let all = self.project.glances(now.into(), &self.timings)?;
        let decks = all.into_iter().filter(|found| !found.deck.dj);
        let mut decks: Vec<_> =
            decks.map(|found| (found.glance.unwrap_or_default(), found.deck.name)).collect();
        decks.sort_by_key(|(glance, _)| (!glance.stalled, glance.status.state == State::Idle));

        let time = now.format("%H:%M:%S");
        let lines = decks.iter().map(|(glance, name)| format!("[{time}] Deck \"{name}\" {glance}"));
        let rest = decks.len().saturating_sub(BEAT_DECKS);
        let rest =
            (rest > 0).then(|| format!("[{time}] and {rest} more: sidewire deck list --all"));
        Ok(block("booth-beat", lines.take(BEAT_DECKS).chain(rest)))
    }
}
