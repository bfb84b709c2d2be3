use std::fs::Metadata;
use std::path::PathBuf;
use std::time::Duration;

use locks::Guard;
use state_file::MAX_BULK_BYTES;
use until::Until;

use crate::place::{Place, READER, WRITER};
use crate::{Error, Tmp};

/// A file that holds some output and nothing else. It is fresh while younger than its time to
/// live; an empty file is a miss.
///
/// ```
/// use std::time::Duration;
/// use tmp_state::{Lookup, Tmp, Until};
///
/// let dir = tempfile::tempdir()?;
/// let cache = Tmp::at(dir.path()).cache("brief.cache", Duration::from_secs(60))?;
///
/// if let Lookup::Miss(vacancy) = cache.get(&Until::forever())? {
///     vacancy.fill(b"3 open beads")?;
/// }
/// assert!(matches!(cache.get(&Until::forever())?, Lookup::Hit(bytes) if bytes == b"3 open beads"));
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
    /// There are none, and this caller should compute them.
    Miss(Vacancy),
}

/// The sole right to fill a cache. Other callers wait until it is filled or dropped.
#[derive(Debug)]
#[must_use = "dropping this passes the turn to the next caller"]
pub struct Vacancy {
    place: Place,
    locked: Box<Metadata>,
    _guard: Guard,
}

impl Tmp {
    /// The cache of this name, which stays fresh for `ttl`. Touches nothing.
    ///
    /// # Errors
    ///
    /// As [`sentinel`](Self::sentinel).
    pub fn cache(&self, name: &str, ttl: Duration) -> Result<Cache, Error> {
        Ok(Cache { place: self.place(name)?, ttl })
    }
}

impl Cache {
    /// The most that a cache holds.
    pub const MAX_BYTES: usize = MAX_BULK_BYTES;

    /// Reads the cache, waiting for any caller that is filling it.
    ///
    /// # Errors
    ///
    /// If the wait runs out, or the path holds anything but a cache of the caller's.
    pub fn get(&self, until: &Until) -> Result<Lookup, Error> {
        self.mark_as_cache()?;
        loop {
            if let Some(bytes) = self.read_if_fresh()? {
                return Ok(Lookup::Hit(bytes));
            }
            // An empty file is a miss to every reader, so it can serve as the thing to lock.
            self.place.create_file()?;
            if let Some((_guard, locked)) = self.place.lock_file(until)? {
                return Ok(match self.read_if_fresh()? {
                    Some(bytes) => Lookup::Hit(bytes),
                    None => Lookup::Miss(Vacancy {
                        place: self.place.clone(),
                        locked: Box::new(locked),
                        _guard,
                    }),
                });
            }
        }
    }

    /// Marks a new cache as one, and refuses a file that someone else has filled.
    fn mark_as_cache(&self) -> Result<(), Error> {
        if is_cache(&self.place) {
            return Ok(());
        }
        let has_content = self.place.file()?.is_some_and(|found| found.len() > 0);
        // Another caller may have marked and filled it just now. It makes the mark first, so we
        // look for the mark again once we have seen content.
        if has_content && !is_cache(&self.place) {
            return Err(Error::NotCache(self.place.path.clone()));
        }
        Ok(WRITER.create_parents(0o777).create_once(&mark_of(&self.place), b"").map(drop)?)
    }

    fn read_if_fresh(&self) -> Result<Option<Vec<u8>>, Error> {
        let Some(found) = self.place.file()? else { return Ok(None) };
        if self.place.age(&found, self.ttl) >= self.ttl {
            return Ok(None);
        }
        Ok(READER.read(&self.place.path)?.map(|file| file.bytes).filter(|bytes| !bytes.is_empty()))
    }
}

impl Vacancy {
    /// Stores `bytes`, in a file that only this user can read. If the cache was cleared while they
    /// were being computed they may be out of date, and are not stored.
    ///
    /// # Errors
    ///
    /// If there are more than [`Cache::MAX_BYTES`], or the file cannot be written.
    pub fn fill(self, bytes: &[u8]) -> Result<(), Error> {
        let path = &self.place.path;
        if bytes.len() > Cache::MAX_BYTES {
            let cause = format!("it is over the limit of {} bytes", Cache::MAX_BYTES);
            return Err(Error::io("write", path, std::io::Error::other(cause)));
        }
        if self.place.leads_to(&self.locked)? {
            WRITER.mode(0o600).replace(path, bytes)?;
        }
        Ok(())
    }
}

impl Drop for Vacancy {
    fn drop(&mut self) {
        if self.locked.len() == 0 && self.place.leads_to(&self.locked).unwrap_or(false) {
            // A failure does no harm, since an empty file is a miss.
            let _ = WRITER.remove(&self.place.path);
        }
    }
}

/// A cache holds any bytes, so its content cannot tell it from a file that someone needs. Outside
/// the shared directory, either its name says what it is or it has a mark beside it.
pub(crate) fn is_cache(place: &Place) -> bool {
    !place.is_outside || place.has_cache_name() || mark_of(place).exists()
}

fn mark_of(place: &Place) -> PathBuf {
    let name = place.path.file_name().unwrap_or_default().to_string_lossy();
    place.path.with_file_name(format!(".{name}.is-cache"))
}
