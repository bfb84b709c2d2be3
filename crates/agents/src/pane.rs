use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use state_file::Env;

use crate::Error;

/// The id of a tmux pane, such as `%3`. Unlike its number in a window, this never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PaneId(u32);

/// A pane of one tmux server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pane {
    /// The pane.
    pub id: PaneId,
    /// The server's socket; `None` leaves the choice to tmux.
    pub socket: Option<PathBuf>,
}

impl Pane {
    /// A pane of the server at `socket`, else of the one that `$TMUX` names.
    pub fn new(id: PaneId, socket: Option<PathBuf>, env: &Env) -> Self {
        // `$TMUX` is `SOCKET,PID,SESSION`.
        let ours = || Some(env.text("TMUX")?.rsplitn(3, ',').last()?.into());
        Self { id, socket: socket.or_else(ours) }
    }

    /// The pane that this process runs in.
    pub fn current(env: &Env) -> Option<Self> {
        Some(Self::new(env.text("TMUX_PANE")?.parse().ok()?, None, env))
    }

    /// Whether the ids agree, and the servers too where both are known.
    pub fn may_be(&self, other: &Self) -> bool {
        let real = |socket: &PathBuf| socket.canonicalize().unwrap_or_else(|_| socket.clone());
        let sockets = self.socket.as_ref().zip(other.socket.as_ref());
        self.id == other.id && sockets.is_none_or(|(ours, theirs)| real(ours) == real(theirs))
    }
}

impl FromStr for PaneId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = text.strip_prefix('%').and_then(|digits| digits.parse().ok());
        number.map(Self).ok_or_else(|| Error::PaneId(text.to_owned()))
    }
}

impl TryFrom<String> for PaneId {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<PaneId> for String {
    fn from(id: PaneId) -> Self {
        id.to_string()
    }
}

impl fmt::Display for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}
