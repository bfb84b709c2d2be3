//! Getting a booth check, a beat or the alerts to an idle agent.
//!
//! Each attempt has a thread of its own. It takes a third of a second at best, and far longer with
//! a stuck tmux, and the other decks must not wait for that.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use agent_formats::{Client, Reply, State, Status};
use agents::{Life, Session};
use chrono::Local;
use dir_watch::Waker;
use state_file::Name;
use until::Until;

use super::Block;
use crate::alert::block;
use crate::deck::StatusFiles;
use crate::offer::Offer;
use crate::report::ReportFile;
use crate::{AlertLog, Deck, Error, Project, Timings, Typed, handover};

/// A beat names this many decks at most.
const BEAT_DECKS: usize = 30;

/// How long an agent's `hook wake` gets to deliver a text before it is typed. That hook starts as a
/// turn ends, so it may not be running yet.
const HOOK_LIMIT: Duration = Duration::from_secs(3);

/// The attempts that are under way.
#[derive(Debug)]
pub(super) struct Sending {
    project: Project,
    timings: Timings,
    waker: Waker,
    under_way: BTreeSet<Name>,
    sender: Sender<Finished>,
    receiver: Receiver<Finished>,
}

/// An attempt that has ended.
#[derive(Debug)]
pub(super) struct Finished {
    pub(super) deck: Deck,
    /// The deck's status when the attempt began.
    pub(super) status: Status,
    pub(super) block: Block,
    pub(super) outcome: SendOutcome,
}

#[derive(Debug)]
pub(super) enum SendOutcome {
    /// One of the agent's hooks has delivered the text.
    ByHook,
    /// Someone else has delivered the alerts, or is doing so.
    NothingLeft,
    Typed(Typed),
}

impl Sending {
    pub(super) fn new(project: Project, timings: Timings, waker: Waker) -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { project, timings, waker, under_way: BTreeSet::new(), sender, receiver }
    }

    pub(super) fn is_sending_to(&self, deck: &Name) -> bool {
        self.under_way.contains(deck)
    }

    pub(super) fn is_idle(&self) -> bool {
        self.under_way.is_empty()
    }

    /// Starts an attempt, unless one for this deck is under way.
    pub(super) fn start(&mut self, deck: &Deck, status: Status, block: Block) {
        if !self.under_way.insert(deck.name.clone()) {
            return;
        }
        let project = self.project.clone();
        let timings = self.timings;
        let deck = deck.clone();
        let sender = self.sender.clone();
        let waker = self.waker.clone();
        std::thread::spawn(move || {
            let outcome = send(&project, &deck, block, &timings)
                .unwrap_or_else(|error| SendOutcome::Typed(Typed::Unreachable(error.to_string())));
            let _ = sender.send(Finished { deck, status, block, outcome });
            waker.wake();
        });
    }

    pub(super) fn next_finished(&mut self) -> Option<Finished> {
        let finished = self.receiver.try_recv().ok()?;
        self.under_way.remove(&finished.deck.name);
        Some(finished)
    }
}

fn send(
    project: &Project,
    deck: &Deck,
    block: Block,
    timings: &Timings,
) -> Result<SendOutcome, Error> {
    let session = deck.session(project, &StatusFiles::new());
    let text = match block {
        Block::Alert => return send_alerts(project, deck, &session, timings),
        Block::Check => booth_check_text(project, deck),
        Block::Beat => beat_text(project, timings)?,
    };
    if can_be_woken(&session) {
        let offer = Offer::to(project, &deck.name);
        offer.make(&text)?;
        wait_for_hook(|| !offer.is_open());
        if !offer.withdraw()? {
            return Ok(SendOutcome::ByHook);
        }
    }
    Ok(SendOutcome::Typed(deck.type_text(&session, &text, timings)))
}

fn send_alerts(
    project: &Project,
    deck: &Deck,
    session: &Session,
    timings: &Timings,
) -> Result<SendOutcome, Error> {
    if can_be_woken(session) {
        let log = AlertLog::of(project);
        wait_for_hook(|| log.peek().is_ok_and(|found| found.alerts.is_empty()));
    }
    let Some(alerts) =
        handover::of_alerts(project, Reply::MAX_TEXT_BYTES, &Until::after(Duration::ZERO))?
    else {
        return Ok(SendOutcome::NothingLeft);
    };
    let typed = deck.type_text(session, alerts.text(), timings);
    if typed == Typed::Seen {
        alerts.confirm()?;
    }
    Ok(SendOutcome::Typed(typed))
}

/// Whether `hook wake` can reach it while it is idle.
fn can_be_woken(session: &Session) -> bool {
    session.hooked_client.is_some_and(|client| client != Client::Codex)
        && session.life != Life::Dead
}

fn wait_for_hook(has_delivered: impl Fn() -> bool) {
    let _ = Until::after(HOOK_LIMIT).retry(|| Ok::<_, Infallible>(has_delivered().then_some(())));
}

/// The paths are absolute, since a deck may work in another directory.
fn booth_check_text(project: &Project, deck: &Deck) -> String {
    let instructions = project.check_instructions();
    let report = project.report(&deck.name);
    let mut lines = vec![
        "Self-verify your work. Read check.md for instructions.".to_owned(),
        format!("Instructions: {} Report: {}", instructions.display(), report.display()),
    ];
    lines.extend(ReportFile::read(project, deck).ok().and_then(|file| file.hint(deck)));
    block("booth-check", lines)
}

fn beat_text(project: &Project, timings: &Timings) -> Result<String, Error> {
    let now = Local::now();
    let decks =
        project.glances(now.into(), timings.stall)?.into_iter().filter(|found| !found.deck.dj);
    let mut decks: Vec<_> =
        decks.map(|found| (found.glance.unwrap_or_default(), found.deck.name)).collect();
    // Stalled decks come first, and idle ones last.
    decks.sort_by_key(|(glance, _)| (!glance.stalled, glance.status.state == State::Idle));

    let time = now.format("%H:%M:%S");
    let named = decks.iter().take(BEAT_DECKS);
    let mut lines: Vec<_> =
        named.map(|(glance, name)| format!("[{time}] Deck \"{name}\" {glance}")).collect();
    if decks.len() > BEAT_DECKS {
        let rest = decks.len() - BEAT_DECKS;
        lines.push(format!("[{time}] and {rest} more: sidewire deck list --all"));
    }
    Ok(block("booth-beat", lines))
}
