use std::fmt;

use serde::{Deserialize, Serialize};

/// What an agent is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Nothing has shown its state yet.
    #[default]
    Unknown,
    /// It is in a turn. In a transcript alone, a permission prompt looks like this too.
    Working,
    /// It waits for a prompt.
    Idle,
    /// The API is failing it.
    Error,
    /// It has asked for a person.
    NeedsAttention,
    /// Its process has ended. A transcript alone never shows this.
    Gone,
}

/// Why an agent is in its [`State`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Working: its own turn is over, but agents that it started are running.
    Background,
    /// Idle: it gave a final answer. This is provisional, since a Stop hook may send it on.
    Answered,
    /// Idle: the turn is over.
    TurnEnded,
    /// Idle: a person stopped it.
    Interrupted,
    /// Error: a request failed and is being tried again.
    Retrying,
    /// Error: the turn failed.
    Failed,
    /// Needs attention: it wrote `[NEEDS ATTENTION]`.
    Marker,
    /// Needs attention: it opened a question, or a plan for approval.
    Question,
    /// Needs attention: a tool awaits permission.
    Permission,
    /// Needs attention: some other dialog is open.
    Dialog,
    /// Idle: its session is new or was cleared, and has had no prompt.
    Started,
}

/// A state, its reason and the record behind it. Displays as `idle turn-ended`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// What the agent is doing.
    pub state: State,
    /// Why. Ordinary work and [`State::Unknown`] have no reason.
    pub reason: Option<Reason>,
    /// Where the latest record that set this state starts, in bytes.
    pub offset: u64,
    /// Whether that record announced the last retry.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub out_of_retries: bool,
}

impl Status {
    /// A status whose record starts at `offset`.
    pub fn new(state: State, reason: Option<Reason>, offset: u64) -> Self {
        Self { state, reason, offset, out_of_retries: false }
    }

    /// Whether the state or the reason differs from that of `earlier`.
    pub fn is_change_from(&self, earlier: &Self) -> bool {
        (self.state, self.reason) != (earlier.state, earlier.reason)
    }

    /// Whether a turn has begun and not ended, as far as a transcript can tell.
    pub fn is_mid_turn(&self) -> bool {
        matches!(
            (self.state, self.reason),
            (State::Working, None) | (_, Some(Reason::Retrying | Reason::Question))
        )
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reason {
            Some(reason) => write!(f, "{} {reason}", self.state),
            None => self.state.fmt(f),
        }
    }
}
