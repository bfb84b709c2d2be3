use std::fmt;
use std::time::SystemTime;

use chrono::{DateTime, Datelike, SecondsFormat, SubsecRound, Utc};
use serde::{Deserialize, Serialize, Serializer};

use crate::Error;

/// A moment, to the millisecond. Any RFC 3339 time is read; it is written as
/// `2026-12-25T05:37:54.351Z`, the one form that opencode-teams accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Timestamp(DateTime<Utc>);

impl Timestamp {
    /// The milliseconds since 1970.
    pub fn epoch_millis(self) -> i64 {
        self.0.timestamp_millis()
    }

    /// A later moment, or an earlier one if `millis` is negative.
    #[must_use]
    pub fn plus_millis(self, millis: i64) -> Self {
        DateTime::from_timestamp_millis(self.epoch_millis() + millis).map_or(self, Self)
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(DateTime::<Utc>::from(time).trunc_subsecs(3))
    }
}

impl From<Timestamp> for SystemTime {
    fn from(time: Timestamp) -> Self {
        time.0.into()
    }
}

impl TryFrom<String> for Timestamp {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        // The second parser is slower, and takes the `+0100` of `date +%z` too.
        let parsed = DateTime::parse_from_rfc3339(&text).or_else(|_| text.trim().parse());
        (parsed.ok())
            .and_then(|time| DateTime::from_timestamp_millis(time.timestamp_millis()))
            .filter(|time| (0..=9999).contains(&time.year()))
            .map(Self)
            .ok_or_else(|| Error::invalid("time", &text, "the form 2026-12-25T05:37:54.351Z"))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
