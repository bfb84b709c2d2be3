use std::fmt;
use std::time::{Duration, SystemTime};

use serde::{Serialize, Serializer};

use crate::{Deck, Error, Project, State, Status, Timings};

/// How a deck is doing, read from the end of its transcript. It needs no daemon.
///
/// Displays as its status does, but as `working stalled` when it is stalled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Glance {
    /// Its state and the reason.
    #[serde(flatten)]
    pub status: Status,
    /// The time since its transcript was last written to; `None` if there is none yet.
    #[serde(rename = "age_secs", serialize_with = "whole_seconds")]
    pub age: Option<Duration>,
    /// Whether it is working, but silent for [`Timings::stall`]: perhaps at a permission prompt.
    pub stalled: bool,
}

/// A deck, and how it is doing.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeckGlance {
    /// The deck.
    pub deck: Deck,
    /// An error if its transcript cannot be read.
    pub glance: Result<Glance, Error>,
}

impl Project {
    /// Looks at every deck, oldest first. Creates nothing.
    pub fn glances(&self, now: SystemTime, timings: &Timings) -> Result<Vec<DeckGlance>, Error> {
        let look = |deck| DeckGlance { glance: self.glance(&deck, now, timings), deck };
        Ok(self.decks()?.into_iter().map(look).collect())
    }

    pub(crate) fn glance(
        &self,
        deck: &Deck,
        now: SystemTime,
        timings: &Timings,
    ) -> Result<Glance, Error> {
        let Some(transcript) = deck.open(self)? else {
            return Ok(Glance::default());
        };
        let reading = transcript.latest()?;
        let status = deck.correct(reading.status, &transcript)?;
        if status.state == State::Unknown && reading.skipped > 0 {
            return Err(Error::NotATranscript(transcript.path));
        }
        Ok(Glance::new(status, transcript.modified(), now, timings))
    }
}

impl Glance {
    /// How an agent with this status is doing, whose transcript was last `written` then.
    pub fn new(status: Status, written: SystemTime, now: SystemTime, timings: &Timings) -> Self {
        let age = now.duration_since(written).unwrap_or_default();
        let stalled = status.state == State::Working && age >= timings.stall;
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
