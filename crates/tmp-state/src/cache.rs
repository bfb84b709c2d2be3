use std::fs::Metadata;
use std::time::Duration;

use locks::{Guard, Wait};
use state_file::MAX_BULK_BYTES;

use crate::place::{Place, READER, WRITER};
use crate::{Error, Tmp};

/// A file that holds some output and nothing else. It is fresh while younger than its time to
/// live; an empty file is a miss.
///
/// ```
/// use std::time::Duration;
/// use tmp_state::{Lookup, Tmp, Wait};
///
/// let dir = tempfile::tempdir()?;
/// let cache = Tmp::at(dir.path()).cache("brief.cache", Duration::from_secs(60))?;
///
/// if let Lookup::Miss(vacancy) = cache.get(Wait::Forever)? {
///     vacancy.fill(b"3 open beads")?;
/// }
/// assert!(matches!(cache.get(Wait::Forever)?, Lookup::Hit(bytes) if bytes == b"3 open beads"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cache {
    place: Place,
    ttl: Duration,
}

/// The outcome of [`Cache::get`].
#[derive(Debug)]
#[must_use]
pub enum Lookup {
    /// The cached bytes.
    Hit(Vec<u8>),
    /// It falls to this caller to compute them.
    Miss(Vacancy),
}

/// The sole right to fill a cache. Other callers wait until it is filled or dropped.
#[derive(Debug)]
#[must_use = "dropping this passes the turn to the next caller"]
pub struct Vacancy {
    place: Place,
    locked: Metadata,
    _guard: Guard,
}

impl Tmp {
    /// The cache of this name, which stays fresh for `ttl`. Touches nothing.
    pub fn cache(&self, name: &str, ttl: Duration) -> Result<Cache, Error> {
        Ok(Cache { place: self.place(name)?, ttl })
    }
}

impl Cache {
    /// The most that a cache holds.
    pub const MAX_BYTES: usize = MAX_BULK_BYTES;

    /// Reads the cache, waiting for any caller that is filling it.
    pub fn get(&self, wait: Wait) -> Result<Lookup, Error> {
        loop {
            if let Some(bytes) = self.fresh()? {
                return Ok(Lookup::Hit(bytes));
            }
            // An empty file is a miss to every reader, so it can serve as the thing to lock.
            self.place.create_file()?;
            if let Some((_guard, locked)) = self.place.lock_file(wait)? {
                return Ok(match self.fresh()? {
                    Some(bytes) => Lookup::Hit(bytes),
                    None => Lookup::Miss(Vacancy { place: self.place.clone(), locked, _guard }),
                });
            }
        }
    }

    fn fresh(&self) -> Result<Option<Vec<u8>>, Error> {
        if self.place.file()?.is_none_or(|found| self.place.age(&found) >= self.ttl) {
            return Ok(None);
        }
        Ok(READER.read(&self.place.path)?.map(|file| file.bytes).filter(|bytes| !bytes.is_empty()))
    }
}

impl Vacancy {
    /// Stores `bytes`, for the caller's eyes only. If the cache was cleared while they were being
    /// computed they may be out of date, and are not stored.
    pub fn fill(self, bytes: &[u8]) -> Result<(), Error> {
        let path = &self.place.path;
        if bytes.len() > Cache::MAX_BYTES {
            let cause = format!("it is over the limit of {} bytes", Cache::MAX_BYTES);
            return Err(Error::io("write", path, std::io::Error::other(cause)));
        }
        if self.place.names(&self.locked)? {
            WRITER.mode(0o600).replace(path, bytes)?;
        }
        Ok(())
    }
}

impl Drop for Vacancy {
    fn drop(&mut self) {
        if self.locked.len() == 0 && self.place.names(&self.locked).unwrap_or(false) {
            // Only tidiness: the empty file is a miss either way.
            let _ = WRITER.remove(&self.place.path);
        }
    }
}
