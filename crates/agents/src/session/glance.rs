use std::fmt;
use std::time::{Duration, SystemTime};

use agent_formats::{State, Status};
use serde::{Serialize, Serializer};

/// The silence after which a working agent is stalled, unless the user names another.
pub const DEFAULT_STALL: Duration = Duration::from_mins(10);

/// How an agent is doing.
///
/// Displays as its status does, but as `working stalled` when it is stalled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Glance {
    /// Its state and the reason.
    #[serde(flatten)]
    pub status: Status,
    /// The time since its transcript, or its status, was last written; `None` if there is none yet.
    #[serde(rename = "age_secs", serialize_with = "whole_seconds")]
    pub age: Option<Duration>,
    /// Whether it is working, but silent for too long.
    pub stalled: bool,
}

impl Glance {
    /// How an agent with this status is doing, whose transcript was last `written` then.
    pub(super) fn new(
        status: Status,
        written: SystemTime,
        now: SystemTime,
        stall: Duration,
    ) -> Self {
        let age = now.duration_since(written).unwrap_or_default();
        let stalled = status.state == State::Working && age >= stall;
        Self { status, age: Some(age), stalled }
    }
}

fn whole_seconds<S: Serializer>(age: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    age.map(|age| age.as_secs()).serialize(serializer)
}

impl fmt::Display for Glance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.stalled { write!(f, "{} stalled", self.status.state) } else { self.status.fmt(f) }
    }
}
