//! What calls return. Each serialises as the command's JSON, and the parts display as its lines.

use std::fmt;

use liveness::Life;
use serde::Serialize;

use crate::{Event, Pattern};

/// One agent's hold on one pattern.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reservation {
    /// The paths, relative to the repository.
    pub pattern: String,
    /// The holder.
    pub agent: String,
    /// Whether others may hold the same paths, shared too.
    pub shared: bool,
    /// What the holder wants them for.
    pub reason: Option<String>,
    /// Whether the holder is running. That is unknown for a name that no agent session has, and
    /// for an agent on another host.
    pub life: Life,
    /// The holder's host, if it is not this one.
    pub host: Option<String>,
    /// The time left unless it is renewed, rounded up.
    pub expires_in_secs: u64,
}

/// Another agent's reservation of a path that the caller asked about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// A path that both mean. Between two globs it is an example, and need not exist.
    pub path: String,
    /// The reservation.
    #[serde(flatten)]
    pub held: Reservation,
}

/// The answer to a request: either all of it is granted, or there are conflicts.
#[derive(Clone, Debug, Serialize)]
#[must_use = "the request may have been refused"]
#[non_exhaustive]
pub struct Answer {
    /// A reservation for each pattern, or none.
    pub granted: Vec<Reservation>,
    /// What is in the way.
    pub conflicts: Vec<Conflict>,
    /// Damaged lines of the journal.
    pub warnings: Vec<String>,
    /// The grant, and the endings that the call came across.
    #[serde(skip)]
    pub events: Vec<Event>,
    /// The granted patterns that were no renewals.
    #[serde(skip)]
    pub(crate) new: Vec<Pattern>,
}

/// What a release did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Released {
    /// The reservations that it ended.
    pub released: Vec<Reservation>,
    /// The patterns for which it ended nothing.
    pub not_held: Vec<NotHeld>,
    /// Damaged lines of the journal.
    pub warnings: Vec<String>,
    /// The release, and the endings that the call came across.
    #[serde(skip)]
    pub events: Vec<Event>,
}

/// A pattern that names none of the caller's reservations.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NotHeld {
    /// The pattern, relative to the repository.
    pub pattern: String,
    /// A reservation that overlaps it: another agent's, or a wider one of the caller's.
    pub overlaps: Option<Reservation>,
}

/// Everything that is reserved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// By agent, and then by pattern.
    pub reservations: Vec<Reservation>,
    /// Damaged lines of the journal.
    pub warnings: Vec<String>,
}

/// Whether an agent may change some paths.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// No other agent holds one of them exclusively, or a person is committing.
    pub allowed: bool,
    /// Other agents' reservations of them, shared ones too.
    pub conflicts: Vec<Conflict>,
    /// Damaged lines of the journal, and what a person is about to commit over.
    pub warnings: Vec<String>,
}

impl Answer {
    /// Whether the caller now holds all that it asked for.
    pub fn is_granted(&self) -> bool {
        self.conflicts.is_empty()
    }
}

impl Released {
    /// A line to show for each reservation that ended.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.released.iter().map(|it| format!("released {}, which {} held", it.pattern, it.agent))
    }
}

impl Reservation {
    /// `alice (exclusive, alive, 14m left): the reason`
    fn write_holder(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.shared { "shared" } else { "exclusive" };
        let life = match self.life {
            Life::Alive => "alive",
            Life::Dead => "gone",
            Life::Unknown => "not known to be alive",
        };
        write!(f, "{}", self.agent)?;
        if let Some(host) = &self.host {
            write!(f, " on {host}")?;
        }
        write!(f, " ({mode}, {life}, ")?;
        match self.expires_in_secs {
            seconds @ ..120 => write!(f, "{seconds}s left)"),
            seconds @ ..7200 => write!(f, "{}m left)", seconds.div_ceil(60)),
            seconds => write!(f, "{}h left)", seconds.div_ceil(3600)),
        }?;
        match &self.reason {
            Some(reason) => write!(f, ": {reason:?}"),
            None => Ok(()),
        }
    }
}

impl fmt::Display for Reservation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is reserved by ", self.pattern)?;
        self.write_holder(f)
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is reserved", self.path)?;
        if self.held.pattern != self.path {
            write!(f, " as {}", self.held.pattern)?;
        }
        f.write_str(" by ")?;
        self.held.write_holder(f)
    }
}

impl fmt::Display for NotHeld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "you have no reservation of {}", self.pattern)?;
        match &self.overlaps {
            Some(other) => write!(f, "; {other}"),
            None => Ok(()),
        }
    }
}
