use std::path::PathBuf;
use std::time::SystemTime;

use agent_formats::{Activity, Client, Doing};
use liveness::{Life, Process};
use serde::{Deserialize, Serialize};
use state_file::Name;

use crate::Pane;

/// An agent that has a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AgentRecord {
    /// Its name.
    pub name: Name,
    /// Its latest session.
    pub session_id: String,
    /// The client's process, if that could be seen.
    pub process: Option<Process>,
    /// What its hooks last saw; `None` if none has run.
    #[serde(skip)]
    pub seen: Option<Seen>,
    /// The name that it asked for, if another agent had it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) refused: Option<Name>,
}

/// Where an agent's hooks last saw it, and what it was doing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Seen {
    /// The program that runs it.
    pub client: Client,
    /// What it was doing.
    pub activity: Activity,
    /// Its working directory.
    pub cwd: Option<PathBuf>,
    /// Its transcript, which need not exist yet.
    pub transcript: Option<PathBuf>,
    /// Its tmux pane, such as `%3`.
    pub pane: Option<String>,
    /// The socket of that pane's tmux server.
    pub tmux_socket: Option<PathBuf>,
    /// How many times in a row Stop hooks have kept its present turn from ending.
    pub stops_in_a_row: u32,
    /// When it was first found to be gone, if it did not say so itself.
    pub missed_since: Option<SystemTime>,
    /// Whether it runs a job of `task work` or `swarm map`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_job: bool,
    /// The task of that job, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// Whether its last attempt to join the team failed, so that its next hook must try again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_yet_to_join: bool,
}

/// An agent session that needs a name.
#[derive(Clone, Debug)]
#[must_use]
pub struct Newcomer {
    pub(crate) session_id: String,
    pub(crate) process: Option<Process>,
    pub(crate) wanted: Option<Name>,
    pub(crate) replaces_session: bool,
    pub(crate) moved_from: Option<String>,
}

impl AgentRecord {
    /// Whether it is running. It is dead once its session has ended, even if the process goes on
    /// with other sessions, or cannot be seen from here.
    pub fn life(&self) -> Life {
        if self.has_ended() {
            return Life::Dead;
        }
        self.process.as_ref().map_or(Life::Unknown, Process::life)
    }

    /// When an agent that is dead ended its session, or was first missed.
    pub fn gone_since(&self) -> Option<SystemTime> {
        let seen = self.seen.as_ref()?;
        if self.has_ended() { Some(seen.activity.since) } else { seen.missed_since }
    }

    /// The tmux pane in which its hooks last ran.
    pub fn pane(&self) -> Option<Pane> {
        let seen = self.seen.as_ref()?;
        Some(Pane { id: seen.pane.as_ref()?.parse().ok()?, socket: seen.tmux_socket.clone() })
    }

    pub(crate) fn was_refused(&self, name: &str) -> bool {
        self.refused.as_ref().is_some_and(|refused| refused.as_str() == name)
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.seen.as_ref().is_some_and(|seen| seen.activity.doing == Doing::Ended)
    }

    /// Whether both its process and `process` are known, and are the same.
    pub fn runs_in(&self, process: Option<&Process>) -> bool {
        self.process.as_ref().zip(process).is_some_and(|(its, other)| its.is_same_as(other))
    }
}

impl Seen {
    /// An agent of which only this is known.
    pub fn new(client: Client, activity: Activity) -> Self {
        Self {
            client,
            activity,
            cwd: None,
            transcript: None,
            pane: None,
            tmux_socket: None,
            stops_in_a_row: 0,
            missed_since: None,
            is_job: false,
            task: None,
            has_yet_to_join: false,
        }
    }
}

impl Newcomer {
    /// The session with this id.
    pub fn new(session_id: impl Into<String>) -> Self {
        Self {
            session_id: session_id.into(),
            process: None,
            wanted: None,
            replaces_session: false,
            moved_from: None,
        }
    }

    /// Sets the client's process.
    pub fn process(mut self, process: Option<Process>) -> Self {
        self.process = process;
        self
    }

    /// Asks for a name, such as that in `$SIDEWIRE_AGENT`. It is refused if a live agent has it.
    pub fn wanting(mut self, name: Option<Name>) -> Self {
        self.wanted = name;
        self
    }

    /// Says that its agent has left that session, in another process, for this one, and so keeps
    /// its name.
    pub fn moved_from(mut self, session_id: Option<String>) -> Self {
        self.moved_from = session_id;
        self
    }

    /// Says that this session takes the place of the last one in the same process, as after
    /// `/clear`, and so keeps its name.
    pub fn replacing_session(mut self) -> Self {
        self.replaces_session = true;
        self
    }
}
