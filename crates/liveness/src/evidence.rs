use std::fmt;
use std::time::Duration;

use serde::Serialize;

use crate::{LifeLock, Process};

/// What is known of a holder. It displays and serialises in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Life {
    /// It is running.
    Alive,
    /// It has ended.
    Dead,
    /// There is no telling from here.
    Unknown,
}

/// All that a store has recorded about one holder.
///
/// ```
/// use std::time::Duration;
/// use liveness::{Evidence, Life, Process};
///
/// let elsewhere = Process::with_pid(7).on_host("another host");
/// let age = Duration::from_secs(90);
/// let evidence = Evidence::new().process(&elsewhere).time_limit(age, Duration::from_secs(60));
/// assert_eq!(evidence.life(), Life::Unknown);
/// assert!(evidence.has_ended());
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Evidence<'a> {
    lock: Option<&'a LifeLock>,
    process: Option<&'a Process>,
    is_past_limit: bool,
}

impl<'a> Evidence<'a> {
    /// Nothing is known.
    pub fn new() -> Self {
        Self::default()
    }

    /// The holder keeps this lock for as long as it lives.
    pub fn lock(mut self, lock: &'a LifeLock) -> Self {
        self.lock = Some(lock);
        self
    }

    /// The holder is this process.
    pub fn process(mut self, process: &'a Process) -> Self {
        self.process = Some(process);
        self
    }

    /// The hold is `age` old, and lasts for `limit` if nothing else is known of its holder.
    pub fn time_limit(mut self, age: Duration, limit: Duration) -> Self {
        self.is_past_limit = age >= limit;
        self
    }

    /// What the lock says, or if it cannot be probed, what the process says.
    pub fn life(&self) -> Life {
        match self.lock.map(LifeLock::is_held) {
            Some(Ok(true)) => Life::Alive,
            Some(Ok(false)) => Life::Dead,
            Some(Err(_)) | None => self.process.map_or(Life::Unknown, Process::life),
        }
    }

    /// Whether the hold is over: its holder is dead, or is unknown and past the time limit.
    pub fn has_ended(&self) -> bool {
        match self.life() {
            Life::Alive => false,
            Life::Dead => true,
            Life::Unknown => self.is_past_limit,
        }
    }
}

impl fmt::Display for Life {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Alive => "alive",
            Self::Dead => "dead",
            Self::Unknown => "unknown",
        })
    }
}
