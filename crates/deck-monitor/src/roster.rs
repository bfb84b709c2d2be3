//! The list of a project's decks, and which agent has each role.

use std::path::Path;
use std::time::{Duration, SystemTime};

use agent_formats::{EventKind, HookEvent, Mark, State};
use agents::{AgentRecord, DEFAULT_STALL, Life, Session};
use locks::{Lock, Until};
use serde::{Deserialize, Serialize};
use state_file::Name;

use crate::deck::StatusFiles;
use crate::project::SHARED;
use crate::stored::Stored;
use crate::typing::Occupant;
use crate::{Deck, Error, Project};

const LOCK_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Roster {
    decks: Vec<Deck>,
}

impl Project {
    /// The decks, oldest first. Creates nothing.
    pub fn decks(&self) -> Result<Vec<Deck>, Error> {
        Ok(Stored::<Roster>::load(&self.roster())?.body.decks)
    }

    /// The deck of this name. Creates nothing.
    pub fn deck(&self, name: &Name) -> Result<Option<Deck>, Error> {
        Ok(self.decks()?.into_iter().find(|deck| deck.name == *name))
    }

    /// Registers a deck, in place of any of the same name, and writes `.booth/check.md` if there is
    /// none. What its transcript and its report hold by now is history. What runs in its pane by
    /// now is the only program that will be typed to.
    ///
    /// # Errors
    ///
    /// [`Error::Untraceable`], [`Error::SecondDj`] and [`Error::NameClash`] refuse the deck.
    pub fn add(&self, mut deck: Deck) -> Result<(), Error> {
        if deck.transcript.is_none() && deck.session_id.is_none() && deck.pane.is_none() {
            return Err(Error::Untraceable(deck.name));
        }
        deck.occupant = deck.pane.as_ref().and_then(Occupant::of);
        let session = deck.session(self, &StatusFiles::new());
        if session.life == Life::Alive {
            give_role(&mut deck, &session);
        }
        deck.history = session.open_transcript()?.as_ref().map(Mark::at_end).transpose()?;
        let report = self.report(&deck.name);
        deck.earlier_report = report.metadata().and_then(|found| found.modified()).ok();

        // Outside git, hooks keep agents' records only where this folder is.
        self.repo.create_state_dir()?;
        self.record_unhooked(&session)?;
        let reports = report.parent().unwrap_or(self.root());
        self.create_own_dir()?;
        SHARED.create_dir(reports)?;
        if self.check_instructions().symlink_metadata().is_err() {
            let _ = SHARED.create_once(&self.check_instructions(), include_bytes!("check.md"))?;
        }
        edit(self, |decks| {
            decks.retain(|other| other.name != deck.name);
            if let Some(dj) = decks.iter().find(|other| other.dj && deck.dj) {
                return Err(Error::SecondDj(dj.name.clone()));
            }
            if let Some(other) = decks.iter().find(|it| it.name.clashes_with(&deck.name, reports)) {
                return Err(Error::NameClash { name: deck.name, other: other.name.clone() });
            }
            decks.push(deck);
            Ok(())
        })
    }

    /// Forgets a deck, and returns whether there was one. Its report and its alerts stay.
    pub fn remove(&self, name: &Name) -> Result<bool, Error> {
        if self.deck(name)?.is_none() {
            return Ok(false);
        }
        edit(self, |decks| Ok(decks.extract_if(.., |it| it.name == *name).count() > 0))
    }

    /// The deck whose role the agent of this session has. Creates nothing.
    pub fn deck_of(&self, session_id: &str) -> Result<Option<Deck>, Error> {
        Ok(self.decks()?.into_iter().rfind(|deck| self.has_role(deck, session_id)))
    }

    /// The deck whose role the sender of `event` has. An agent that has none takes that of a deck
    /// which names its transcript or its pane, unless another agent is still at work there.
    pub fn take_role(&self, agent: &AgentRecord, event: &HookEvent) -> Result<Option<Deck>, Error> {
        let decks = self.decks()?;
        if let Some(deck) = decks.iter().rfind(|deck| self.has_role(deck, &agent.session_id)) {
            return Ok(Some(deck.clone()));
        }
        let session = Session::of_agent(&self.env, agent);
        let is_open = |it: &&Deck| it.session_id.is_none() || event.kind == EventKind::SessionStart;
        let mut open = decks.iter().rev().filter(is_open);
        let transcript = session.known_transcript.as_deref();
        let by_file = open.clone().find(|it| is_same_file(it.transcript.as_deref(), transcript));
        match by_file.or_else(|| open.find(|deck| self.succeeds_in_pane(deck, agent, event))) {
            Some(deck) => self.store_role(deck, &session).map(Some),
            None => Ok(None),
        }
    }

    /// Does for a deck's agent that has no hooks what they would have done.
    pub(crate) fn follow_unhooked(&self, deck: &mut Deck, session: &Session) -> Result<(), Error> {
        self.record_unhooked(session)?;
        if deck.session_id.is_none() && session.life == Life::Alive {
            *deck = self.store_role(deck, session)?;
        }
        Ok(())
    }

    fn record_unhooked(&self, session: &Session) -> Result<(), Error> {
        let (Some(newcomer), Some(id)) = (session.without_hooks(), &session.id) else {
            return Ok(());
        };
        let is_current = |it: AgentRecord| it.session_id == *id && it.life() == Life::Alive;
        if !self.agents.of_session(id)?.is_some_and(is_current) {
            self.agents.assign(&newcomer)?;
        }
        Ok(())
    }

    fn has_role(&self, deck: &Deck, session_id: &str) -> bool {
        let known = deck.session_id.as_ref();
        known.is_some_and(|known| self.agents.is_same_agent(known.as_str(), session_id))
    }

    /// Whether `agent` has taken the place of the deck's, as after a restart. One that the deck's
    /// agent has started has not, though it has inherited the pane.
    fn succeeds_in_pane(&self, deck: &Deck, agent: &AgentRecord, event: &HookEvent) -> bool {
        if !deck.pane.as_ref().zip(agent.pane()).is_some_and(|(its, ours)| its.may_be(&ours)) {
            return false;
        }
        let earlier = deck.session(self, &StatusFiles::new());
        if let (Some(its), Some(ours), Life::Alive) =
            (&earlier.process, &agent.process, earlier.life)
        {
            return its.is_same_as(ours);
        }
        // Where the processes do not tell, a brand-new session during the deck's turn is its child.
        let glance = earlier.assess(SystemTime::now(), DEFAULT_STALL).map(|it| it.glance);
        let is_in_turn = glance.is_ok_and(|it| it.status.state == State::Working && !it.stalled);
        !(is_in_turn && event.source.as_deref() == Some("startup"))
    }

    fn store_role(&self, deck: &Deck, session: &Session) -> Result<Deck, Error> {
        edit(self, |decks| {
            // If someone has changed the deck meanwhile, they know better.
            let stored = decks.iter_mut().find(|stored| *stored == deck);
            Ok(stored.map_or_else(
                || deck.clone(),
                |stored| {
                    give_role(stored, session);
                    stored.clone()
                },
            ))
        })
    }
}

fn give_role(deck: &mut Deck, session: &Session) {
    let transcript = session.known_transcript.as_deref();
    if !deck.is_still_in(session) && !is_same_file(deck.transcript.as_deref(), transcript) {
        deck.transcript = None;
        deck.history = None;
    }
    deck.session_id = session.id.as_ref().and_then(|id| Name::parse(id).ok());
}

fn is_same_file(one: Option<&Path>, other: Option<&Path>) -> bool {
    let (Some(one), Some(other)) = (one, other) else {
        return false;
    };
    one == other || matches!((one.canonicalize(), other.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Changes the list under its lock, and saves it if it differs.
fn edit<T>(
    project: &Project,
    change: impl FnOnce(&mut Vec<Deck>) -> Result<T, Error>,
) -> Result<T, Error> {
    let _guard = Lock::flock(project.own_file("decks.lock")).acquire(&Until::after(LOCK_WAIT))?;
    let mut roster = Stored::<Roster>::load(&project.roster())?;
    let before = roster.body.decks.clone();
    let outcome = change(&mut roster.body.decks)?;
    if roster.body.decks != before {
        roster.save(&project.roster())?;
    }
    Ok(outcome)
}
