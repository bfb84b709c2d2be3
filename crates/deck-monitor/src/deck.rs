use std::path::PathBuf;
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use liveness::{Life, Process};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use state_file::Name;

use crate::transcript::Mark;
use crate::typing::Occupant;
use crate::{Pane, Session};

/// A running agent, and the ways to find it. It needs at least one of the three.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deck {
    /// What alerts and its report call it.
    pub name: Name,
    /// Whether it supervises the others. The DJ gets alerts and beats, and no checks.
    #[serde(default)]
    pub dj: bool,
    /// Its transcript, which need not exist yet. The path should be absolute.
    pub transcript: Option<PathBuf>,
    /// Its Claude Code or Codex session.
    pub session_id: Option<Name>,
    /// The tmux pane that it runs in.
    pub pane: Option<Pane>,
    /// When it was registered.
    pub added: DateTime<Utc>,
    /// The end of its transcript when we first heard of that file.
    pub(crate) history: Option<Mark>,
    /// The end of its transcript when its Stop hook last ran.
    pub(crate) stopped: Option<Mark>,
    /// The modification time of a report that was there before it.
    pub(crate) earlier_report: Option<SystemTime>,
    /// Its client's process, once a hook or a status file has named it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) process: Option<Process>,
    /// What ran in its pane when it was registered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) occupant: Option<Occupant>,
    /// How many times its Stop hook has run in its latest turn.
    #[serde(default)]
    pub(crate) stops_in_a_row: u32,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Deck {
    /// A deck that is registered at `now`, with no way to find it yet.
    pub fn new(name: Name, now: SystemTime) -> Self {
        Self {
            name,
            dj: false,
            transcript: None,
            session_id: None,
            pane: None,
            added: now.into(),
            history: None,
            stopped: None,
            earlier_report: None,
            process: None,
            occupant: None,
            stops_in_a_row: 0,
            unknown: Map::new(),
        }
    }

    /// Makes it the DJ, or an ordinary deck.
    #[must_use]
    pub fn with_dj(self, dj: bool) -> Self {
        Self { dj, ..self }
    }

    /// Sets its transcript.
    #[must_use]
    pub fn with_transcript(self, transcript: impl Into<Option<PathBuf>>) -> Self {
        Self { transcript: transcript.into(), ..self }
    }

    /// Sets its session.
    #[must_use]
    pub fn with_session(self, id: impl Into<Option<Name>>) -> Self {
        Self { session_id: id.into(), ..self }
    }

    /// Sets its pane.
    #[must_use]
    pub fn with_pane(self, pane: impl Into<Option<Pane>>) -> Self {
        Self { pane: pane.into(), ..self }
    }

    /// Whether both come from one `deck add`, whatever has been learned of the agent since.
    pub(crate) fn is_same_registration(&self, other: &Self) -> bool {
        (&self.name, self.added) == (&other.name, other.added)
    }

    /// Takes over the process and the id of its present session, if that is running.
    pub(crate) fn follow(&mut self, session: &Session) {
        if session.life != Life::Alive {
            return;
        }
        let is_known =
            |known: &Process| session.process.as_ref().is_some_and(|it| it.is_same_as(known));
        if !self.process.as_ref().is_some_and(is_known) {
            self.process.clone_from(&session.process);
        }
        let id = session.id.as_ref().and_then(|id| Name::parse(id).ok());
        if self.session_id.is_some() && self.session_id != id {
            self.transcript = None;
            self.history = None;
            self.stopped = None;
        }
        self.session_id = id;
    }
}
