use std::path::PathBuf;
use std::time::SystemTime;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use state_file::Name;

use crate::transcript::Mark;
use crate::{Error, Pane, Project, Reason, State, Status, Transcript};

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
    /// Its Claude Code session.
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
            unknown: Map::new(),
        }
    }

    /// The path that was given, else that of its session's transcript once there is one.
    pub(crate) fn locate(&self, project: &Project) -> Result<Option<PathBuf>, Error> {
        match (&self.transcript, &self.session_id) {
            (None, Some(session)) => project.find_transcript(session),
            (given, _) => Ok(given.clone()),
        }
    }

    pub(crate) fn open(&self, project: &Project) -> Result<Option<Transcript>, Error> {
        self.locate(project)?.map_or(Ok(None), |path| Transcript::open(&path))
    }

    /// The present end of its transcript, if it has one.
    pub(crate) fn mark(&self, project: &Project) -> Result<Option<Mark>, Error> {
        self.open(project)?.map(|transcript| transcript.mark(transcript.len())).transpose()
    }

    /// Corrects `status` by the Stop hook: work that was recorded before it ran is over.
    pub(crate) fn correct(&self, status: Status, transcript: &Transcript) -> Result<Status, Error> {
        let is_plain_work = (status.state, status.reason) == (State::Working, None);
        Ok(match self.stopped {
            Some(stop)
                if is_plain_work && status.offset < stop.offset && transcript.holds(stop)? =>
            {
                Status::new(State::Idle, Some(Reason::Answered), status.offset)
            }
            _ => status,
        })
    }
}
