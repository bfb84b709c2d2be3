use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::SystemTime;

use agent_formats::{Mark, StatusFile, claude};
use agents::{Pane, Session};
use chrono::{DateTime, Utc};
use liveness::Life;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use state_file::Name;

use crate::typing::{Occupant, type_to_session};
use crate::{Project, Timings, Typed};

/// All of Claude Code's status files, once they have been read.
pub(crate) type StatusFiles = OnceCell<Vec<StatusFile>>;

/// A role that an agent has been given, and how to find that agent: by a session, a transcript or a
/// pane that it has had.
///
/// A deck does not follow its agent through `/clear` or a resume. The agent's own
/// [record](agents::AgentRecord) does, and any of its sessions leads to that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deck {
    /// What alerts and its report call it.
    pub name: Name,
    /// Whether it supervises the others. The DJ gets alerts and beats, and no booth checks.
    #[serde(default)]
    pub dj: bool,
    /// Its transcript, which need not exist yet. The path should be absolute.
    pub transcript: Option<PathBuf>,
    /// Its session.
    pub session_id: Option<Name>,
    /// The tmux pane that it runs in.
    pub pane: Option<Pane>,
    /// When it was registered.
    pub added: DateTime<Utc>,
    /// The end of its transcript when it was registered.
    pub(crate) history: Option<Mark>,
    /// The modification time of a report that was there before it.
    pub(crate) earlier_report: Option<SystemTime>,
    /// What ran in its pane when it was registered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) occupant: Option<Occupant>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Deck {
    /// A deck that is registered at `now`, with no way to find its agent yet.
    pub fn new(name: Name, now: SystemTime) -> Self {
        Self {
            name,
            dj: false,
            transcript: None,
            session_id: None,
            pane: None,
            added: now.into(),
            history: None,
            earlier_report: None,
            occupant: None,
            unknown: Map::new(),
        }
    }

    /// Whether both come from one `deck add`, whichever agent has had the role since.
    pub(crate) fn is_same_registration(&self, other: &Self) -> bool {
        (&self.name, self.added) == (&other.name, other.added)
    }

    /// The session by which its agent is found.
    pub(crate) fn known_session(&self) -> Option<&str> {
        let by_path = || claude::session_of_transcript(self.transcript.as_ref()?);
        self.session_id.as_ref().map(Name::as_str).or_else(by_path)
    }

    /// Whether its agent is still in that session, to which `transcript` and `history` belong.
    pub(crate) fn is_still_in(&self, session: &Session) -> bool {
        self.known_session().is_none_or(|known| session.id.as_deref() == Some(known))
    }

    /// The present session of its agent. Keep `files` for the next deck, since they are read only
    /// if they are needed.
    pub(crate) fn session(&self, project: &Project, files: &StatusFiles) -> Session {
        let Project { env, agents, .. } = project;
        // A deck can be followed without a record, so one that cannot be read counts as none.
        let record = self.known_session().and_then(|id| agents.of_session(id).ok()?);
        let recorded = record.map(|agent| Session::of_agent(env, &agent));
        let mut session = match recorded {
            Some(running) if running.life == Life::Alive => running,
            recorded => {
                // An agent that has no hooks may have been resumed, or never have had a record.
                let id = recorded.as_ref().map_or(self.known_session(), |it| it.id.as_deref());
                let by_file = self.status_file(id, files.get_or_init(|| StatusFile::all(env)));
                let by_file = by_file.map(|file| Session::of_status_file(env, file));
                match by_file {
                    Some(by_file) if by_file.life == Life::Alive || recorded.is_none() => by_file,
                    _ => recorded.unwrap_or_else(|| Session::with_id(env, self.known_session())),
                }
            }
        };
        if session.known_transcript.is_none() && self.is_still_in(&session) {
            session.known_transcript.clone_from(&self.transcript);
        }
        session
    }

    /// Types `text` into its pane, if that is safe. `session` is that of its agent.
    pub(crate) fn type_text(&self, session: &Session, text: &str, timings: &Timings) -> Typed {
        type_to_session(session, self.pane.as_ref(), self.occupant.as_ref(), text, timings)
    }

    /// The status file of a session, or with none of the Claude Code in the deck's pane.
    fn status_file<'a>(&self, id: Option<&str>, files: &'a [StatusFile]) -> Option<&'a StatusFile> {
        if let Some(id) = id {
            // A session that was killed and resumed has two files.
            let of_session = files.iter().filter(|file| file.session_id == id);
            return of_session
                .max_by_key(|file| (file.process().life() == Life::Alive, file.since));
        }
        let pane = self.pane.as_ref()?.id.to_string();
        let occupant = self.occupant.as_ref()?;
        let mut in_pane = files.iter().filter(|file| file.pane.as_ref() == Some(&pane));
        in_pane.find(|file| occupant.has_in_foreground(&file.process()))
    }
}
