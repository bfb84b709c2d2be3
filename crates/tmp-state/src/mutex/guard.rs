use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use locks::Guard;
use until::Until;

use super::dir::LockedDir;
use crate::Error;
use crate::clock::touch;
use crate::place::{BRIEF_WAIT, Place};

/// Well within the five seconds after which a shell hook takes a lock over.
const REFRESH: Duration = Duration::from_secs(1);

/// A held [`Mutex`](crate::Mutex). A thread refreshes its mtime every second, so shell hooks
/// never find it stale.
///
/// A child that inherits the descriptor keeps the mutex if this process is killed.
#[derive(Debug)]
#[must_use = "the mutex is released when the guard is dropped"]
pub struct MutexGuard {
    place: Place,
    dir: Arc<File>,
    owner_lock: Guard,
    /// Dropping it ends the thread. `None` once the mutex is released.
    refresher: Option<Sender<()>>,
}

/// The outcome of releasing a mutex.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// It was ours, and is free.
    Released,
    /// It is free already or someone else's, and was left alone.
    NotOwner,
}

impl MutexGuard {
    pub(super) fn new(place: Place, dir: File, owner_lock: Guard) -> Result<Self, Error> {
        let (refresher, released) = mpsc::channel();
        let guard = Self { place, dir: Arc::new(dir), owner_lock, refresher: Some(refresher) };
        let dir = Arc::clone(&guard.dir);
        let refresh = move || {
            while released.recv_timeout(REFRESH) == Err(RecvTimeoutError::Timeout) {
                let _ = touch(&dir);
            }
        };
        let started = thread::Builder::new().name("mutex refresh".into()).spawn(refresh);
        started.map_err(|e| Error::io("refresh", &guard.place.path, e))?;
        Ok(guard)
    }

    /// Releases the mutex, as dropping does, and says how that went. [`Release::NotOwner`] means
    /// that a shell hook took it over meanwhile.
    ///
    /// # Errors
    ///
    /// If the directory cannot be removed, as when someone has put a file in it.
    pub fn release(mut self) -> Result<Release, Error> {
        self.release_once()
    }

    /// Whether nobody has taken the mutex over, as another host does once this one has been out of
    /// reach for long.
    pub fn is_still_held(&self) -> bool {
        let is_in_place = |dir| self.place.leads_to(&dir).unwrap_or(false);
        self.owner_lock.is_still_held() && self.dir.metadata().is_ok_and(is_in_place)
    }

    fn release_once(&mut self) -> Result<Release, Error> {
        let place = &self.place;
        if self.refresher.take().is_none() {
            return Ok(Release::NotOwner);
        }
        let ours = self.dir.metadata().map_err(|e| Error::io("read", &place.path, e))?;
        match LockedDir::open(place, &Until::after(BRIEF_WAIT))? {
            Some(dir) if dir.is_same_as(&ours) => {
                let removed_owner = dir.remove_owner()?;
                let removed_dir = dir.remove_if_empty()?;
                Ok(if removed_owner || removed_dir { Release::Released } else { Release::NotOwner })
            }
            _ => Ok(Release::NotOwner),
        }
    }
}

impl AsFd for MutexGuard {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.owner_lock.as_fd()
    }
}

impl Drop for MutexGuard {
    fn drop(&mut self) {
        // If the directory cannot be removed, its owner file is unlocked all the same, and the next
        // caller takes it over.
        let _ = self.release_once();
    }
}
