//! Taking the lock of a team's tasks, or of its roster and inboxes.
//!
//! The lock that other programs respect is an `fcntl` lock on the folder's `.lock`. The kernel
//! admits a new reader to it even while a writer waits, so readers that overlap could keep a
//! writer out for ever. We therefore queue for a second lock first, on the folder itself. A writer
//! keeps that one until it is done, which holds later readers back; a reader lets go of it as soon
//! as it has the real lock. The queue only makes the order fair, and no data relies on it.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use locks::{Guard, Lock};
use state_file::{Fenced, Writer};
use until::Until;

/// Waits for the disk, and keeps what it writes from other users.
pub const WRITER: Writer = Writer::synced().private();

/// The name of the lock in each of a team's two folders.
pub const LOCK_FILE: &str = ".lock";

/// How long to wait for a lock in a folder where nothing changes, unless the caller set a limit.
const STALL_LIMIT: Duration = Duration::from_secs(10);

/// The last look of a wait comes at its deadline, and still gets this long to take its lock.
const LAST_LOOK: Duration = Duration::from_millis(100);

/// What ends a wait for a lock.
#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    /// The longest wait for any one lock.
    pub(crate) each_lock: Option<Duration>,
    /// The end of the whole call.
    pub(crate) until: Option<Until>,
}

/// The lock of a folder, held until this is dropped.
#[derive(Debug)]
pub struct FolderLock {
    lock: Guard,
    _place_in_queue: Option<Guard>,
}

impl FolderLock {
    /// Writes to disk, and fails if a shared file system has taken this lock away.
    pub fn writer(&self) -> Fenced<'_> {
        WRITER.create_parents(0o777).fenced(self.lock.fence())
    }
}

impl Limits {
    /// Takes the shared lock of `dir`. Creates nothing: without the file there is no writer.
    pub(crate) fn lock_to_read(&self, dir: &Path) -> Result<Option<Guard>, locks::Error> {
        let taken = self.wait_in(dir, |until| {
            let _place_in_queue = Lock::directory(dir).queued().shared().acquire(until).ok();
            Lock::fcntl(dir.join(LOCK_FILE)).shared().existing().acquire(until)
        });
        match taken {
            Err(error) if error.is_not_found() => Ok(None),
            taken => taken.map(Some),
        }
    }

    pub(crate) fn lock_to_write(&self, dir: &Path) -> Result<FolderLock, locks::Error> {
        self.wait_in(dir, |until| {
            let place_in_queue = Lock::directory(dir).queued().acquire(until).ok();
            let lock = Lock::fcntl(dir.join(LOCK_FILE)).fenced().acquire(until)?;
            Ok(FolderLock { lock, _place_in_queue: place_in_queue })
        })
    }

    /// Runs `acquire`, which takes a lock in `dir`, within these limits.
    ///
    /// Where the caller set none, a long queue that moves is no reason to give up: the wait goes on
    /// for as long as those ahead keep changing the folder.
    pub(crate) fn wait_in<T>(
        &self,
        dir: &Path,
        acquire: impl Fn(&Until) -> Result<T, locks::Error>,
    ) -> Result<T, locks::Error> {
        let started = Instant::now();
        let mut last_change = None;
        loop {
            let mut error = match acquire(&self.next_wait()) {
                Ok(taken) => return Ok(taken),
                Err(error) => error,
            };
            let locks::Error::Timeout { waited, .. } = &mut error else { return Err(error) };
            let has_own_limit = self.each_lock.is_some() || self.until.is_some();
            if has_own_limit || !has_changed_lately(dir, &mut last_change) {
                let in_all = Duration::from_millis(started.elapsed().as_millis() as u64);
                *waited = self.each_lock.map_or(in_all, |limit| limit.min(in_all));
                return Err(error);
            }
        }
    }

    fn next_wait(&self) -> Until {
        match (&self.until, self.each_lock) {
            (Some(until), Some(limit)) => until.at_least(LAST_LOOK).at_most(limit),
            (Some(until), None) => until.at_least(LAST_LOOK),
            (None, limit) => Until::after(limit.unwrap_or(STALL_LIMIT)),
        }
    }
}

/// Whether `dir` changed during the wait that just ran out. `last_change` carries the folder's time
/// from one call to the next, so that a clock that is ahead cannot prolong the wait for ever.
fn has_changed_lately(dir: &Path, last_change: &mut Option<SystemTime>) -> bool {
    let Ok(changed) = dir.metadata().and_then(|found| found.modified()) else { return false };
    match last_change.replace(changed) {
        Some(seen_before) => seen_before != changed,
        None => changed.elapsed().unwrap_or_default() < STALL_LIMIT / 2,
    }
}
