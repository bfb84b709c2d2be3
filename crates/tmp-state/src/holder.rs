use std::fmt;
use std::time::Duration;

use serde::Serialize;
use state_file::{printable, shorten};

use crate::Owner;

/// Who holds a [`Mutex`](crate::Mutex). It displays as `pid 12 on host`.
#[derive(Clone, Debug)]
pub struct Holder {
    /// What `owner.json` says, unless it is absent, empty or torn.
    pub owner: Option<Owner>,
    /// The time since the lock was taken or refreshed.
    pub age: Duration,
    /// Whether the lock still stands.
    pub verdict: Verdict,
}

/// What is known of a mutex's owner. It displays and serialises in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The owner is running.
    Alive,
    /// The owner has gone.
    Dead,
    /// The owner is in another container or on another host, and keeps the lock.
    Unknown,
    /// There is no telling, and the lock is young.
    Recent,
    /// There is no telling, and the lock is past the stale time.
    Stale,
}

impl Verdict {
    /// Whether the next caller may take the lock over.
    pub fn is_abandoned(self) -> bool {
        matches!(self, Self::Dead | Self::Stale)
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.owner {
            Some(Owner { pid, host, .. }) if host.is_empty() => write!(f, "pid {pid}"),
            Some(Owner { pid, host, .. }) => {
                write!(f, "pid {pid} on {}", printable(&shorten(host, 64)))
            }
            None => f.write_str("an unnamed owner"),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Alive => "alive",
            Self::Dead => "dead",
            Self::Unknown => "unknown",
            Self::Recent => "recent",
            Self::Stale => "stale",
        })
    }
}
