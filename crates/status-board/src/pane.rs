use std::path::PathBuf;

use agent_formats::State;
use agents::PaneId;
use serde::Serialize;

use crate::agents::Agent;

/// The tmux pane of an agent that runs on this host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Pane {
    /// The pane, such as `%3`.
    pub id: PaneId,
    /// The socket of its server, if that is known.
    #[serde(skip_serializing_if = "is_absent_or_not_text")]
    pub socket: Option<PathBuf>,
}

impl Pane {
    /// Where `agent` is. Once it has gone, or on another host, that id may be anything's.
    pub fn of_agent(agent: &Agent) -> Option<Self> {
        if agent.host.is_some() || agent.state == State::Gone {
            return None;
        }
        Some(Self { id: agent.pane.as_ref()?.parse().ok()?, socket: agent.tmux_socket.clone() })
    }
}

/// JSON cannot hold a path that is not UTF-8.
fn is_absent_or_not_text(path: &Option<PathBuf>) -> bool {
    path.as_ref().is_none_or(|path| path.to_str().is_none())
}
