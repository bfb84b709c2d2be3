//! A guard's path, and the rules that keep it from leading anywhere else.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use locks::{Guard, Lock};
use state_file::{Name, Reader, Writer};
use until::Until;

use crate::Error;
use crate::clock::Clock;

/// For kernel locks that are held across a few system calls. It runs out only if the holder has
/// been stopped, which must not hang every hook for good.
pub(crate) const BRIEF_WAIT: Duration = Duration::from_secs(10);

pub(crate) const READER: Reader = Reader::bulk().in_shared_dir();
pub(crate) const WRITER: Writer = Writer::unsynced().in_shared_dir();

/// Where one guard is.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) path: PathBuf,
    /// How many of the directories above `path` lie within the shared directory.
    shared_parents: usize,
    pub(crate) clock: Clock,
    /// Whether it was named by a path that leads out of the shared directory.
    pub(crate) is_outside: bool,
}

impl Place {
    pub(crate) fn new(mut path: PathBuf, parts: &[Name], clock: Clock) -> Self {
        path.extend(parts);
        Self { path, shared_parents: parts.len().saturating_sub(1), clock, is_outside: false }
    }

    /// Whether the directories on the way exist. One that cannot be trusted is an error.
    pub(crate) fn is_reachable(&self) -> Result<bool, Error> {
        for dir in self.parents() {
            if !is_trusted_parent(dir)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether this is itself a directory that a name may lead through.
    pub(crate) fn can_be_entered(&self) -> bool {
        is_trusted_parent(&self.path).unwrap_or(false)
    }

    /// Makes the directories on the way, checking each before anything is made in it.
    pub(crate) fn make_parents(&self) -> Result<(), Error> {
        if let Some(base) = self.path.ancestors().nth(self.shared_parents + 1) {
            WRITER.create_dir(base)?;
        }
        for dir in self.parents() {
            while !is_trusted_parent(dir)? {
                WRITER.create_dir(dir)?;
            }
        }
        Ok(())
    }

    /// The metadata of the caller's own regular file here. Anything else is an error.
    pub(crate) fn file(&self) -> Result<Option<Metadata>, Error> {
        if !self.is_reachable()? {
            return Ok(None);
        }
        match self.path.symlink_metadata() {
            Ok(found) if found.is_file() && is_ours(&found) => Ok(Some(found)),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            // The reader explains what is wrong.
            _ => Ok(READER.open(&self.path)?.map(|(_, metadata)| metadata)),
        }
    }

    pub(crate) fn has_cache_name(&self) -> bool {
        self.path.extension().is_some_and(|ending| ending == "cache")
    }

    /// As [`file`](Self::file), for a sentinel or a throttle that is about to be changed.
    pub(crate) fn marker(&self) -> Result<Option<Metadata>, Error> {
        match self.file()? {
            Some(found) if self.is_outside && found.len() > 0 => {
                Err(Error::NotMarker(self.path.clone()))
            }
            found => Ok(found),
        }
    }

    /// Makes an empty file unless there is one, and returns whether it did.
    pub(crate) fn create_file(&self) -> Result<bool, Error> {
        if !self.is_reachable()? {
            self.make_parents()?;
        }
        let creation = WRITER.create_parents(0o777).create_once(&self.path, b"")?;
        Ok(creation == state_file::Creation::Created)
    }

    /// Locks the file here, if there is one: its existence has a meaning, so it is never created.
    pub(crate) fn lock_file(&self, until: &Until) -> Result<Option<(Guard, Metadata)>, Error> {
        self.lock(Lock::flock(&self.path).existing(), until)
    }

    /// Takes `lock`, which is on this path. The metadata is from after the wait.
    pub(crate) fn lock(
        &self,
        lock: Lock,
        until: &Until,
    ) -> Result<Option<(Guard, Metadata)>, Error> {
        let guard = match lock.in_shared_dir().acquire(until) {
            Err(error) if error.is_not_found() => return Ok(None),
            guard => guard?,
        };
        let metadata = guard.file().metadata().map_err(|e| Error::io("read", &self.path, e))?;
        Ok(Some((guard, metadata)))
    }

    /// The age of the file here, to be compared with `limit`. See [`Clock::age`].
    pub(crate) fn age(&self, found: &Metadata, limit: Duration) -> Duration {
        self.clock.age(&self.path, found, limit)
    }

    /// Whether the path still leads to the file that `opened` describes.
    pub(crate) fn leads_to(&self, opened: &Metadata) -> Result<bool, Error> {
        Ok(metadata_at(&self.path)?.is_some_and(|now| is_same_file(&now, opened)))
    }

    /// Outermost first.
    fn parents(&self) -> Vec<&Path> {
        let mut parents: Vec<_> = self.path.ancestors().skip(1).take(self.shared_parents).collect();
        parents.reverse();
        parents
    }
}

/// What is at `path` itself, a symbolic link included.
pub(crate) fn metadata_at(path: &Path) -> Result<Option<Metadata>, Error> {
    match fs::symlink_metadata(path) {
        Ok(found) => Ok(Some(found)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io("read", path, cause)),
    }
}

pub(crate) fn is_ours(found: &Metadata) -> bool {
    found.uid() == rustix::process::geteuid().as_raw()
}

pub(crate) fn is_same_file(a: &Metadata, b: &Metadata) -> bool {
    (a.dev(), a.ino()) == (b.dev(), b.ino())
}

/// Requires a directory of the caller's own.
pub(crate) fn check_dir(path: &Path, found: &Metadata) -> Result<(), Error> {
    let path = path.to_owned();
    if !found.is_dir() {
        let found = if found.is_symlink() { "a symbolic link" } else { "a file" };
        return Err(Error::NotDirectory { path, found });
    }
    if !is_ours(found) {
        return Err(state_file::Error::Foreign { path, uid: found.uid() }.into());
    }
    Ok(())
}

/// Whether `dir` exists. It must be the caller's own or root's, since a directory that several users
/// share is one that root has made for them.
fn is_trusted_parent(dir: &Path) -> Result<bool, Error> {
    match metadata_at(dir)? {
        Some(found) if found.is_dir() && found.uid() == 0 => Ok(true),
        Some(found) => check_dir(dir, &found).map(|()| true),
        None => Ok(false),
    }
}
