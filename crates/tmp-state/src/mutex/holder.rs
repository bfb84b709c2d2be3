use std::fmt;
use std::time::Duration;

use liveness::{Life, LifeLock};
use serde::Serialize;
use state_file::{Reader, printable, shorten};

use super::dir::check_entries;
use super::owner::OWNER_FILE;
use super::{Mutex, Owner};
use crate::Error;
use crate::place::{check_dir, metadata_at};

/// Who holds a [`Mutex`]. It displays as `pid 12 on host`.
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

impl Holder {
    pub(super) fn of(mutex: &Mutex) -> Result<Option<Self>, Error> {
        let Some(mut holder) = Self::if_unlocked(mutex)? else { return Ok(None) };
        // An owner locks its file before it writes to it, so the lock is probed after the read.
        if LifeLock::at(mutex.path().join(OWNER_FILE)).in_shared_dir().is_held()? {
            holder.verdict = Verdict::Alive;
        }
        Ok(Some(holder))
    }

    /// The holder, given that no other process has a lock on `owner.json`.
    pub(super) fn if_unlocked(mutex: &Mutex) -> Result<Option<Self>, Error> {
        let place = &mutex.place;
        if !place.is_reachable()? {
            return Ok(None);
        }
        let Some(found) = metadata_at(&place.path)? else { return Ok(None) };
        check_dir(&place.path, &found)?;
        check_entries(place)?;

        let file = Reader::record().in_shared_dir().read(&place.path.join(OWNER_FILE))?;
        let owner = file.and_then(|file| Owner::parse(&file.text(), file.metadata.modified().ok()));
        let life = owner.as_ref().map_or(Life::Unknown, Owner::life_if_unlocked);
        let (age, verdict) = match (life, mutex.stale_age(owner.as_ref())) {
            (Life::Alive, _) => (place.clock.distance(&found), Verdict::Alive),
            (Life::Dead, _) => (place.clock.distance(&found), Verdict::Dead),
            (Life::Unknown, None) => (place.clock.distance(&found), Verdict::Unknown),
            (Life::Unknown, Some(limit)) => {
                let age = place.age(&found, limit);
                (age, if age >= limit { Verdict::Stale } else { Verdict::Recent })
            }
        };
        Ok(Some(Self { owner, age, verdict }))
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
