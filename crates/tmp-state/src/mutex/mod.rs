//! The `mkdir` mutex.
//!
//! Two kernel locks make it safe among users of this crate.
//!
//! - A `flock` on the directory is held for an instant by whoever writes its `owner.json` or
//!   removes it. On a shared mount that lock does not reach other hosts.
//! - An `fcntl` lock on `owner.json` does. A guard holds it for its whole life, which shows that
//!   the owner lives. Whoever removes an abandoned `owner.json` holds it too, and judges the owner
//!   under it, so that verdict still stands when it is acted on.

mod dir;
mod guard;
mod list;

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use liveness::{Life, LifeLock, Process};
use locks::Guard;
use state_file::Reader;
use until::{Stopped, Until};

use self::dir::{LockedDir, check_entries};
pub use self::guard::{MutexGuard, Release};
use crate::owner::OWNER_FILE;
use crate::place::{BRIEF_WAIT, Place, check_dir, metadata_at};
use crate::{Error, Holder, Owner, Tmp, Verdict};

/// The age at which shell hooks take a lock over. We do the same with one that names no owner.
const STALE_AFTER: Duration = Duration::from_secs(5);

/// A directory that is held by whoever made it, as in a shell's `mkdir` … `rmdir`.
///
/// | Owner | Loses the lock |
/// |---|---|
/// | a [`MutexGuard`], or a child that inherited it | when it dies, in whichever container |
/// | a process in our PID namespace | when that process has gone |
/// | one in another namespace or on another host | only by [`stale_after`](Self::stale_after) |
/// | none | after five seconds |
#[derive(Clone, Debug)]
#[must_use]
pub struct Mutex {
    place: Place,
    stale_after: Option<Duration>,
}

impl Tmp {
    /// The mutex of this name. Touches nothing.
    ///
    /// # Errors
    ///
    /// As [`sentinel`](Self::sentinel).
    pub fn mutex(&self, name: &str) -> Result<Mutex, Error> {
        Ok(Mutex::new(self.place(name)?))
    }
}

impl Mutex {
    pub(crate) fn new(place: Place) -> Self {
        Self { place, stale_after: None }
    }

    /// The age at which a lock is taken over when there is no telling whether its owner lives.
    /// A lock that is taken [for a process](Self::lock_for) records it, and then holds against all
    /// callers for at least that long.
    pub fn stale_after(mut self, age: impl Into<Option<Duration>>) -> Self {
        self.stale_after = age.into();
        self
    }

    /// The directory.
    pub fn path(&self) -> &Path {
        &self.place.path
    }

    /// Takes the mutex for as long as the guard lives.
    ///
    /// # Errors
    ///
    /// [`Error::Timeout`], [`Error::Cancelled`], or another if the path holds anything but a mutex of the caller's.
    pub fn lock(&self, until: &Until) -> Result<MutexGuard, Error> {
        let (dir, owner_lock) = self.take(&Owner::guard(), until)?;
        MutexGuard::new(self.place.clone(), dir.into_file()?, owner_lock)
    }

    /// Takes the mutex on behalf of a process, until [`release_for`](Self::release_for) or that
    /// process's end. Nothing refreshes it, so a shell hook takes it over after five seconds.
    ///
    /// # Errors
    ///
    /// Those of [`lock`](Self::lock), and [`Error::NoSuchProcess`].
    pub fn lock_for(&self, pid: u32, until: &Until) -> Result<(), Error> {
        let Some(process) = Process::find(pid) else {
            return Err(Error::NoSuchProcess { path: self.path().to_owned(), pid });
        };
        self.take(&Owner::process(process, self.stale_after), until).map(drop)
    }

    /// Releases what [`lock_for`](Self::lock_for), or a shell hook, took for this process.
    ///
    /// # Errors
    ///
    /// If the path holds anything but a mutex of the caller's, or it cannot be removed.
    pub fn release_for(&self, pid: u32) -> Result<Release, Error> {
        let is_its = |holder: &Holder| holder.owner.as_ref().is_some_and(|it| it.is_process(pid));
        Ok(if self.remove_if(&Until::after(BRIEF_WAIT), is_its)? {
            Release::Released
        } else {
            Release::NotOwner
        })
    }

    /// Who holds it, if anyone. Takes no lock.
    ///
    /// # Errors
    ///
    /// If the path holds anything but a mutex of the caller's.
    pub fn holder(&self) -> Result<Option<Holder>, Error> {
        match self.read_holder()? {
            // A release between two of our reads looks like a death, so look twice.
            Some(holder) if holder.verdict.is_abandoned() => self.read_holder(),
            holder => Ok(holder),
        }
    }

    /// Removes the lock if it is [abandoned](Verdict::is_abandoned), and returns whether it did.
    /// This is safe while others take and release it.
    ///
    /// # Errors
    ///
    /// As [`release_for`](Self::release_for).
    pub fn remove_abandoned(&self) -> Result<bool, Error> {
        self.remove_if(&Until::after(BRIEF_WAIT), |holder| holder.verdict.is_abandoned())
    }

    /// One look at who holds it.
    fn read_holder(&self) -> Result<Option<Holder>, Error> {
        let Some(mut holder) = self.holder_if_unlocked()? else { return Ok(None) };
        // An owner locks its file before it writes to it, so the lock is probed after the read.
        if LifeLock::at(self.path().join(OWNER_FILE)).in_shared_dir().is_held()? {
            holder.verdict = Verdict::Alive;
        }
        Ok(Some(holder))
    }

    /// The holder, given that no other process has a lock on `owner.json`.
    fn holder_if_unlocked(&self) -> Result<Option<Holder>, Error> {
        let place = &self.place;
        if !place.is_reachable()? {
            return Ok(None);
        }
        let Some(found) = metadata_at(&place.path)? else { return Ok(None) };
        check_dir(&place.path, &found)?;
        check_entries(place)?;

        let file = Reader::record().in_shared_dir().read(&place.path.join(OWNER_FILE))?;
        let owner = file.and_then(|file| Owner::parse(&file.text(), file.metadata.modified().ok()));
        let life = owner.as_ref().map_or(Life::Unknown, Owner::life_if_unlocked);
        let (age, verdict) = match (life, self.stale_age(owner.as_ref())) {
            (Life::Alive, _) => (place.clock.distance(&found), Verdict::Alive),
            (Life::Dead, _) => (place.clock.distance(&found), Verdict::Dead),
            (Life::Unknown, None) => (place.clock.distance(&found), Verdict::Unknown),
            (Life::Unknown, Some(limit)) => {
                let age = place.age(&found, limit);
                (age, if age >= limit { Verdict::Stale } else { Verdict::Recent })
            }
        };
        Ok(Some(Holder { owner, age, verdict }))
    }

    /// The age at which a lock whose owner may or may not live is taken over, if there is one.
    fn stale_age(&self, owner: Option<&Owner>) -> Option<Duration> {
        match owner {
            Some(owner) => self.stale_after.max(owner.lease()),
            None => Some(self.stale_after.unwrap_or(STALE_AFTER)),
        }
    }

    /// Returns the directory, and the lock on its new `owner.json`.
    fn take(&self, owner: &Owner, until: &Until) -> Result<(LockedDir<'_>, Guard), Error> {
        let limit = until.remaining();
        let mut last_seen = None;
        let taken = until.retry(|| self.attempt(owner, &mut last_seen))?;
        let path = self.path().to_owned();
        taken.map_err(|stopped| match stopped {
            Stopped::Cancelled => Error::Cancelled { path },
            Stopped::Deadline => {
                Error::Timeout { path, waited: rounded_up(limit), holder: last_seen.map(Box::new) }
            }
        })
    }

    fn attempt(
        &self,
        owner: &Owner,
        last_seen: &mut Option<Holder>,
    ) -> Result<Option<(LockedDir<'_>, Guard)>, Error> {
        while !self.make_dir()? {
            let Some(holder) = self.read_holder()? else { continue };
            let is_abandoned = holder.verdict.is_abandoned();
            *last_seen = Some(holder);
            if !is_abandoned {
                return Ok(None);
            }
            match self.remove_if(&Until::after(Duration::ZERO), |now| now.verdict.is_abandoned()) {
                Ok(true) => {}
                Err(error) if !error.is_timeout() => return Err(error),
                // A rival is taking it over.
                _ => return Ok(None),
            }
        }
        // If this process was paused for longer than the stale time, another may have removed our
        // directory and made its own. Whichever of us creates `owner.json` in it holds the mutex,
        // and the other starts again.
        let Some(dir) = LockedDir::open(&self.place, &Until::after(BRIEF_WAIT))? else {
            return Ok(None);
        };
        Ok(dir.write_owner(owner)?.map(|owner_lock| (dir, owner_lock)))
    }

    /// Returns whether this call made it.
    fn make_dir(&self) -> Result<bool, Error> {
        if !self.place.is_reachable()? {
            self.place.make_parents()?;
        }
        let mut made = fs::create_dir(self.path());
        if made.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::NotFound) {
            self.place.make_parents()?;
            made = fs::create_dir(self.path());
        }
        match made {
            Ok(()) => Ok(true),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(cause) => Err(Error::io("lock", self.path(), cause)),
        }
    }

    fn remove_if(&self, until: &Until, should_go: impl Fn(&Holder) -> bool) -> Result<bool, Error> {
        if !self.place.is_reachable()? {
            return Ok(false);
        }
        let Some(dir) = LockedDir::open(&self.place, until)? else { return Ok(false) };
        // This first look keeps us from waiting for the lock of a live guard.
        if !self.read_holder()?.is_some_and(|holder| should_go(&holder)) {
            return Ok(false);
        }
        let owner_lock = dir.lock_owner_file(until)?;
        if !self.holder_if_unlocked()?.is_some_and(|holder| should_go(&holder)) {
            return Ok(false);
        }
        // If there was no owner file, one that is there now is a new holder's, and stays.
        if owner_lock.is_some() {
            dir.remove_owner()?;
        }
        dir.remove_if_empty()
    }
}

/// To the millisecond, so that a message gives the limit as the caller did.
fn rounded_up(limit: Duration) -> Duration {
    Duration::from_millis(limit.as_micros().div_ceil(1000).try_into().unwrap_or(u64::MAX))
}
