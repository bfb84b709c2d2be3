//! What the clients' hooks tell us of the decks.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use agent_formats::{Event, EventKind};
use liveness::{Life, Process};
use serde::Deserialize;
use state_file::{Env, Name};

use crate::transcript::Mark;
use crate::{Deck, Error, Pane, Project, Session, State, Timings, roster};

/// The fields of a hook's JSON that identify its session. [`agent_formats::Event`] has all of them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(expecting = "an object")]
#[non_exhaustive]
pub struct HookInput {
    /// The session.
    pub session_id: Option<Name>,
    /// Its transcript.
    pub transcript_path: Option<PathBuf>,
    /// Its working directory.
    pub cwd: Option<PathBuf>,
    source: Option<String>,
}

impl HookInput {
    pub(crate) fn to_event(&self, kind: EventKind) -> Event {
        let mut event = Event::default();
        event.kind = kind;
        event.session_id = self.session_id.as_ref().map(Name::to_string);
        event.transcript_path.clone_from(&self.transcript_path);
        event.cwd.clone_from(&self.cwd);
        event.source.clone_from(&self.source);
        event
    }
}

pub(crate) fn note(
    project: &Project,
    event: &Event,
    process: Option<&Process>,
    env: &Env,
) -> Result<Option<Deck>, Error> {
    let Some(session_id) = event.session_id.as_ref().filter(|_| event.agent_id.is_none()) else {
        return Ok(None);
    };
    let sender = Sender {
        project,
        event,
        session_id: Name::parse(session_id)?,
        transcript: event.transcript_path.as_deref().filter(|path| path.is_absolute()),
        process,
        pane: Pane::current(env),
    };
    // Most events change nothing, and those must not pay for the lock.
    let mut decks = project.decks()?;
    let Some(known) = sender.find_in(&mut decks) else {
        return Ok(None);
    };
    let before = known.clone();
    sender.update(known);
    if *known == before {
        return Ok(Some(before));
    }
    roster::edit(project, |decks| {
        Ok(sender.find_in(decks).map(|deck| {
            sender.update(deck);
            deck.clone()
        }))
    })
}

/// The agent whose hook is running.
struct Sender<'a> {
    project: &'a Project,
    event: &'a Event,
    session_id: Name,
    transcript: Option<&'a Path>,
    process: Option<&'a Process>,
    pane: Option<Pane>,
}

impl Sender<'_> {
    /// The newest deck that has its session, else its transcript, else its process or its pane.
    fn find_in<'d>(&self, decks: &'d mut [Deck]) -> Option<&'d mut Deck> {
        let has_session = |deck: &Deck| deck.session_id.as_ref() == Some(&self.session_id);
        let may_change_session =
            |deck: &Deck| deck.session_id.is_none() || self.event.kind == EventKind::SessionStart;
        let has_file = |deck: &Deck| is_same_file(deck.transcript.as_deref(), self.transcript);
        let index = (decks.iter().rposition(has_session))
            .or_else(|| decks.iter().rposition(|deck| may_change_session(deck) && has_file(deck)))
            .or_else(|| decks.iter().rposition(|it| may_change_session(it) && self.succeeds(it)))?;
        decks.get_mut(index)
    }

    /// Whether this session takes the place of the deck's, as after `/clear` or a restart. An agent
    /// that the deck has started does not, though it has inherited the deck's pane.
    fn succeeds(&self, deck: &Deck) -> bool {
        let is_our_process = |process: &Process| self.process.map(|ours| ours.is_same_as(process));
        let has_process = deck.process.as_ref().and_then(is_our_process) == Some(true);
        let has_pane = match (&deck.pane, &self.pane) {
            (Some(its), Some(ours)) => its.may_be(ours),
            _ => false,
        };
        if !has_process && !has_pane {
            return false;
        }
        let session = Session::of_deck(self.project, deck, &self.project.status_files());
        if session.id.as_deref() == Some(self.session_id.as_str()) {
            return true;
        }
        if session.life == Life::Alive
            && session.process.as_ref().and_then(is_our_process) == Some(false)
        {
            return false;
        }
        // Where the processes do not tell, a brand-new session during the deck's turn is its child.
        let is_in_turn = || {
            let assessment = session.assess(SystemTime::now(), &Timings::default());
            assessment
                .is_ok_and(|it| it.glance.status.state == State::Working && !it.glance.stalled)
        };
        !(self.event.source.as_deref() == Some("startup") && is_in_turn())
    }

    fn update(&self, deck: &mut Deck) {
        let is_new_session = deck.session_id.as_ref().is_some_and(|id| *id != self.session_id);
        deck.session_id = Some(self.session_id.clone());
        self.update_process(deck, is_new_session);
        self.update_transcript(deck, is_new_session);
        if self.event.kind == EventKind::Stop {
            deck.stopped = self.end_of_transcript(deck);
            let earlier = if self.event.stop_hook_active { deck.stops_in_a_row } else { 0 };
            deck.stops_in_a_row = earlier.saturating_add(1);
        }
    }

    fn update_process(&self, deck: &mut Deck, is_new_session: bool) {
        match (&deck.process, self.process) {
            (Some(known), Some(ours)) if known.is_same_as(ours) => {}
            // A second client has resumed the session while the deck's own still runs.
            (Some(known), Some(_)) if !is_new_session && known.life() == Life::Alive => {}
            (_, Some(ours)) => deck.process = Some(ours.clone()),
            // The agent was started again, in a process that we cannot see.
            (Some(known), None)
                if self.event.kind == EventKind::SessionStart && known.life() == Life::Dead =>
            {
                deck.process = None;
            }
            (_, None) => {}
        }
    }

    fn update_transcript(&self, deck: &mut Deck, is_new_session: bool) {
        if self.transcript.is_none() || is_same_file(deck.transcript.as_deref(), self.transcript) {
            return;
        }
        // The deck had already found this file by its session id, and marked a place in it.
        let is_known_file = deck.transcript.is_none() && !is_new_session && deck.history.is_some();
        deck.transcript = self.transcript.map(Path::to_owned);
        if is_known_file {
            return;
        }
        deck.stopped = None;
        deck.history = match self.event.kind {
            EventKind::SessionStart => self.end_of_transcript(deck),
            _ => None,
        };
    }

    /// An unreadable transcript is no error here, as it must not keep alerts from the DJ. The daemon
    /// reports it.
    fn end_of_transcript(&self, deck: &Deck) -> Option<Mark> {
        let transcript = Session::of_deck(self.project, deck, &[]).open_transcript().ok()??;
        Mark::at_end(&transcript).ok()
    }
}

fn is_same_file(one: Option<&Path>, other: Option<&Path>) -> bool {
    let (Some(one), Some(other)) = (one, other) else {
        return false;
    };
    one == other || matches!((one.canonicalize(), other.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
