use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;
use std::{fmt, fs};

use serde::Serialize;
use state_file::{Reader, printable, shorten};

use super::gate::pulse;
use super::owner::OWNER_FILE;
use super::{Mutex, Owner};
use crate::Error;
use crate::place::{check_dir, look};

/// Who holds a [`Mutex`]. It displays as `pid 12 on host`.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
#[non_exhaustive]
pub enum Verdict {
    /// The owner is running.
    Alive,
    /// The owner has gone.
    Dead,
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
        let place = &mutex.place;
        let found = if place.is_reachable()? { look(&place.path)? } else { None };
        let Some(found) = found else { return Ok(None) };
        check_dir(&place.path, &found)?;
        check_entries(&place.path)?;

        let file = Reader::record().in_shared_dir().read(&place.path.join(OWNER_FILE))?;
        let owner = file.and_then(|file| Owner::parse(&file.text()));
        let age = place.age(&found);
        let has_pulse = pulse(place).is_held()?;
        let verdict = match owner.as_ref().and_then(Owner::lives_without_pulse) {
            _ if has_pulse => Verdict::Alive,
            Some(true) => Verdict::Alive,
            Some(false) => Verdict::Dead,
            None if age >= mutex.stale_after => Verdict::Stale,
            None => Verdict::Recent,
        };
        Ok(Some(Self { owner, age, verdict }))
    }
}

fn check_entries(dir: &Path) -> Result<(), Error> {
    let first_stranger = || -> io::Result<_> {
        let mut names = fs::read_dir(dir)?.map(|entry| Ok(entry?.file_name()));
        names.find(|name| !name.as_ref().is_ok_and(|name| name == OWNER_FILE)).transpose()
    };
    match first_stranger() {
        Ok(Some(name)) => {
            Err(Error::NotMutex { path: dir.to_owned(), entry: name.to_string_lossy().into() })
        }
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io("list", dir, cause)),
        _ => Ok(()),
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
            Self::Recent => "recent",
            Self::Stale => "stale",
        })
    }
}
