//! The `mkdir` mutex.
//!
//! Two kernel locks make it safe. The *gate* is a `flock` on the directory, held for an instant by
//! whoever writes its `owner.json` or removes it, so a verdict reached under the gate still stands
//! when it is acted on. The *pulse* is an `fcntl` lock on `owner.json`, held for the life of a
//! guard: it shows that the owner lives, and can be probed without being taken.

mod gate;
mod guard;
mod holder;
mod owner;

use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use locks::{Guard, Wait};

use self::gate::Gate;
pub use self::guard::MutexGuard;
pub use self::holder::{Holder, Verdict};
pub use self::owner::Owner;
use crate::pattern::Pattern;
use crate::place::{BRIEFLY, Place, is_ours, look};
use crate::{Error, Tmp};

/// The age at which shell hooks take a lock over, and the default of [`Mutex::stale_after`].
const STALE_AFTER: Duration = Duration::from_secs(5);

/// The mutexes that the Clavain hooks and sidewire take, as patterns for [`Tmp::mutexes`].
const KNOWN_MUTEXES: &[&str] = &[
    "checkpoint-lock-*",
    "intercore/locks/*/*",
    "sidewire-lock-*",
    "sprint-advance-lock-*",
    "sprint-claim-lock-*",
    "sprint-lock-*",
];

/// A directory that is held by whoever made it, as in a shell's `mkdir` … `rmdir`.
///
/// | Owner | Loses the lock |
/// |---|---|
/// | a [`MutexGuard`], or a child that inherited it | when it dies, in whichever container |
/// | a process id on this host | when that process has gone |
/// | one on another host, or none | when the directory is [stale](Self::stale_after) |
#[derive(Clone, Debug)]
#[must_use]
pub struct Mutex {
    place: Place,
    stale_after: Duration,
}

/// The outcome of releasing a mutex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// It was ours, and is free.
    Released,
    /// It is free already or someone else's, and was left alone.
    NotOwner,
}

impl Tmp {
    /// The mutex of this name. Touches nothing.
    pub fn mutex(&self, name: &str) -> Result<Mutex, Error> {
        self.place(name).map(Mutex::at)
    }

    /// The caller's own directories that match one of `patterns`, sorted, as mutexes.
    pub fn mutexes(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<Mutex>, Error> {
        let mut mutexes = Vec::new();
        for pattern in patterns {
            for place in Pattern::parse(self, pattern.as_ref())?.find()? {
                if look(&place.path)?.is_some_and(|found| found.is_dir() && is_ours(&found)) {
                    mutexes.push(Mutex::at(place));
                }
            }
        }
        mutexes.sort_by(|a, b| a.path().cmp(b.path()));
        mutexes.dedup_by(|a, b| a.path() == b.path());
        Ok(mutexes)
    }

    /// Every mutex that can be told from an ordinary directory, sorted: those that the Clavain
    /// hooks and sidewire take, and any other directly in the shared directory that names its owner.
    pub fn all_mutexes(&self) -> Result<Vec<Mutex>, Error> {
        let known = self.mutexes(KNOWN_MUTEXES)?;
        let is_known = |mutex: &Mutex| known.iter().any(|known| known.path() == mutex.path());
        let has_owner =
            |mutex: &Mutex| matches!(mutex.holder(), Ok(Some(Holder { owner: Some(_), .. })));
        let mut all = self.mutexes(&["*"])?;
        all.retain(|mutex| !is_known(mutex) && has_owner(mutex));
        all.extend(known);
        all.sort_by(|a, b| a.path().cmp(b.path()));
        Ok(all)
    }
}

impl Mutex {
    /// The age at which a lock is taken over when there is no telling whether its owner lives.
    /// The default is five seconds, as for the shell hooks.
    pub fn stale_after(mut self, age: Duration) -> Self {
        self.stale_after = age;
        self
    }

    /// The directory.
    pub fn path(&self) -> &Path {
        &self.place.path
    }

    /// Takes the mutex for as long as the guard lives.
    pub fn lock(&self, wait: Wait) -> Result<MutexGuard, Error> {
        let (gate, pulse) = self.take(&Owner::guard(), wait)?;
        let dir = gate.into_dir()?;
        MutexGuard::new(self.clone(), dir, pulse)
    }

    /// Takes the mutex on behalf of a process, until [`release_for`](Self::release_for) or that
    /// process's end. Nothing refreshes it, so a shell hook takes it over after five seconds.
    pub fn lock_for(&self, pid: u32, wait: Wait) -> Result<(), Error> {
        let missing = || Error::NoSuchProcess { path: self.path().to_owned(), pid };
        let owner = Owner::process(pid).ok_or_else(missing)?;
        self.take(&owner, wait).map(drop)
    }

    /// Releases what [`lock_for`](Self::lock_for), or a shell hook, took for this process.
    pub fn release_for(&self, pid: u32) -> Result<Release, Error> {
        let owns = |holder: &Holder| holder.owner.as_ref().is_some_and(|owner| owner.is(pid));
        Ok(if self.remove_if(BRIEFLY, owns)? { Release::Released } else { Release::NotOwner })
    }

    /// Who holds it, if anyone. Changes nothing and takes no lock.
    pub fn holder(&self) -> Result<Option<Holder>, Error> {
        match Holder::of(self)? {
            // A release between two of our reads looks like a death, so look twice.
            Some(holder) if holder.verdict.is_abandoned() => Holder::of(self),
            holder => Ok(holder),
        }
    }

    /// Removes the lock if it is [abandoned](Verdict::is_abandoned), and returns whether it did.
    /// This is safe while others take and release it.
    pub fn remove_abandoned(&self) -> Result<bool, Error> {
        self.remove_if(BRIEFLY, |holder| holder.verdict.is_abandoned())
    }

    fn at(place: Place) -> Self {
        Self { place, stale_after: STALE_AFTER }
    }

    fn take(&self, owner: &Owner, wait: Wait) -> Result<(Gate<'_>, Guard), Error> {
        let mut last_seen = None;
        let taken = wait.retry(|| self.attempt(owner, &mut last_seen))?;
        taken.ok_or_else(|| Error::Timeout {
            path: self.path().to_owned(),
            waited: if let Wait::UpTo(limit) = wait { limit } else { Duration::MAX },
            holder: last_seen.map(Box::new),
        })
    }

    fn attempt(
        &self,
        owner: &Owner,
        last_seen: &mut Option<Holder>,
    ) -> Result<Option<(Gate<'_>, Guard)>, Error> {
        while !self.make_dir()? {
            let Some(holder) = Holder::of(self)? else { continue };
            if !last_seen.insert(holder).verdict.is_abandoned() {
                return Ok(None);
            }
            match self.remove_if(Wait::UpTo(Duration::ZERO), |now| now.verdict.is_abandoned()) {
                Ok(true) => {}
                Err(error) if !error.is_timeout() => return Err(error),
                // A rival is taking it over.
                _ => return Ok(None),
            }
        }
        // Had we stalled for the stale time, this would now be a rival's new directory. Then
        // whichever of us writes `owner.json` holds it, and the other starts again.
        let Some(gate) = Gate::enter(&self.place, BRIEFLY)? else { return Ok(None) };
        Ok(gate.sign(owner)?.map(|pulse| (gate, pulse)))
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

    fn remove_if(&self, wait: Wait, should_go: impl Fn(&Holder) -> bool) -> Result<bool, Error> {
        if !self.place.is_reachable()? {
            return Ok(false);
        }
        match Gate::enter(&self.place, wait)? {
            Some(gate) if Holder::of(self)?.is_some_and(|holder| should_go(&holder)) => {
                gate.remove()
            }
            _ => Ok(false),
        }
    }
}
