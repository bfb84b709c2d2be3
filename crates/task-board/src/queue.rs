//! A hint at which tasks are ready, which spares a claim on a large board from reading them all.
//!
//! It is made by a *scan*, which reads every task, and our own writes keep it up to date. Other
//! writers know nothing of it, so it is believed only within these bounds:
//!
//! - A task is claimed only after its own file, and those of its dependencies, show it ready.
//! - A file that is created, removed or renamed changes the folder's times, which voids the hint.
//! - A file that is overwritten in place changes nothing else, and only a scan can see that. So
//!   "nothing is ready" is never a call's last word unless a scan began after the call did. The
//!   order among ready tasks is believed for a short time: see [`Queue::is_recent`].
//!
//! The hint is written without waiting for the disk. If it is lost or garbled, there is a scan.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use state_file::{Reader, Writer};
use team_store::Damage;

use crate::folder::Folder;
use crate::{Error, Listing, Priority, Stuck, Task, TaskId};

/// A later format would have another name, and so would not be overwritten.
const FILE: &str = "queue-v1";

/// A board with fewer files than this is scanned in about a millisecond, and gets no hint.
const MIN_FILES: usize = 128;

/// A board with fewer files than this is scanned for every claim.
const MIN_FILES_TO_SKIP_SCANS: usize = 500;

/// Each further file lets the order be believed this much longer, which is some twenty times what
/// it costs to read. Scans then take the same small share of the time on a board of any size.
const BELIEVED_PER_FILE: Duration = Duration::from_micros(200);

/// Where reading is slower than that, as on a shared mount, the order is believed for this many times
/// as long as the scan took.
const BELIEVED_PER_SCAN: u32 = 10;

/// No hint is believed for longer than this, for any purpose.
const MAX_AGE: Duration = Duration::from_secs(30);

/// How many of the latest claims are checked against their files when the hint is read.
const CLAIMS_CHECKED: usize = 4;

/// A ready task. The one to take next sorts first: by priority, then by age in milliseconds.
type Rank = (Priority, i64, TaskId);

/// The folder's inode, and its times of modification and of change.
type Stamp = (u64, [i64; 4]);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Queue {
    stamp: Option<Stamp>,
    scanned_at: SystemTime,
    scan_took: Duration,
    files: usize,
    /// The first of the ready tasks, in order.
    ready: Vec<Rank>,
    /// Whether more are ready than are listed.
    has_more: bool,
    /// The tasks that are being worked on, the latest claim last.
    claimed: Vec<TaskId>,
    /// The ids that tasks wait for, and that no file has.
    missing: Vec<TaskId>,
    /// The failed and the blocked tasks, unless the board has changed since the scan.
    stuck: Option<Stuck>,
    /// The names of the unreadable files, without `.json`.
    damaged_stems: Vec<String>,
    #[serde(skip)]
    pub(crate) damaged: Vec<Damage>,
    /// Whether this differs from what is stored.
    #[serde(skip)]
    is_changed: bool,
}

/// How old a scan may be for its "nothing is ready" to be believed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Freshness {
    /// It must have begun at this time or later.
    Since(SystemTime),
    /// Either that, or it must be [recent](Queue::is_recent). This is for a caller that looks again.
    #[cfg(feature = "watch")]
    SinceOrRecent(SystemTime),
}

impl Queue {
    pub(crate) fn path(folder: Folder<'_>) -> PathBuf {
        folder.extra(FILE)
    }

    /// The hint if it can be believed, and otherwise a scan.
    pub(crate) fn find(folder: Folder<'_>, freshness: Freshness) -> Result<Self, Error> {
        let stored = Self::stored(folder).filter(|queue| queue.is_good_for(freshness));
        match stored.and_then(|queue| queue.spot_checked(folder)) {
            Some(queue) => Ok(queue),
            None => Self::scan(folder),
        }
    }

    /// The hint, unless there is none or the folder has changed without it.
    pub(crate) fn stored(folder: Folder<'_>) -> Option<Self> {
        let file = Reader::bulk().refuse_links().read(&Self::path(folder)).ok()??;
        let queue: Self = serde_json::from_slice(&file.bytes).ok()?;
        let is_valid = queue.stamp.is_some() && queue.stamp == stamp(folder);
        (is_valid && queue.is_younger_than(MAX_AGE)).then_some(queue)
    }

    pub(crate) fn scan(folder: Folder<'_>) -> Result<Self, Error> {
        let scanned_at = SystemTime::now();
        let listing = folder.list()?;
        let ready = listing.cards.iter().filter(|card| card.is_ready());
        let mut ready: Vec<_> = ready.map(|card| rank(&card.task)).collect();
        ready.sort_unstable();
        let claimed = listing.tasks().filter(|task| task.is_claimed());
        let stem = |damage: &Damage| Some(damage.path.file_stem()?.to_str()?.to_owned());
        Ok(Self {
            stamp: None,
            scanned_at,
            scan_took: scanned_at.elapsed().unwrap_or_default(),
            files: listing.cards.len() + listing.damaged.len(),
            ready,
            has_more: false,
            claimed: claimed.map(|task| task.id.clone()).collect(),
            missing: missing_ids(&listing),
            stuck: Some(listing.stuck()),
            damaged_stems: listing.damaged.iter().filter_map(stem).collect(),
            damaged: listing.damaged,
            is_changed: true,
        })
    }

    /// Whether this came from a scan by the present call.
    pub(crate) fn is_scan(&self) -> bool {
        self.stamp.is_none()
    }

    pub(crate) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub(crate) fn ready(&self) -> impl Iterator<Item = &TaskId> {
        self.ready.iter().map(|(_, _, id)| id)
    }

    /// The unfinished tasks that are not ready, if none is being worked on.
    pub(crate) fn standstill(&self) -> Option<&Stuck> {
        self.stuck.as_ref().filter(|_| self.claimed.is_empty())
    }

    /// Takes in what we have just written.
    pub(crate) fn learn(&mut self, folder: Folder<'_>, written: &[Task], deleted: &[TaskId]) {
        if self.files < MIN_FILES || (written.is_empty() && deleted.is_empty()) {
            return;
        }
        let changed: HashSet<_> = written.iter().map(|task| &task.id).chain(deleted).collect();
        let last_listed = self.ready.last().cloned();
        self.ready.retain(|(_, _, id)| !changed.contains(id));
        self.claimed.retain(|id| !changed.contains(id));
        for task in written {
            if task.is_claimed() {
                self.claimed.push(task.id.clone());
            } else if task.is_ready(|id| folder.is_completed(id)) {
                // Past the end of a list that was cut, unlisted tasks may come before this one.
                if !self.has_more || Some(rank(task)) <= last_listed {
                    self.ready.push(rank(task));
                }
            }
        }
        self.ready.sort();
        self.stuck = None;
        self.is_changed = true;
    }

    /// Stores the hint if that is worth it. A failure only costs the next caller a scan.
    pub(crate) fn save(mut self, folder: Folder<'_>) {
        let writer = Writer::unsynced().private();
        if !self.is_changed || self.files < MIN_FILES {
            return;
        }
        // Before the stamp is taken, because making our subfolder changes it.
        if self.is_scan() && writer.create_dir(&folder.extra("")).is_err() {
            return;
        }
        // A scan for every sixteenth of the board costs each claim the reading of sixteen files.
        let kept = (self.files / 16).max(MIN_FILES);
        self.has_more |= self.ready.len() > kept;
        self.ready.truncate(kept);
        self.stamp = stamp(folder);
        if let Ok(bytes) = serde_json::to_vec(&self) {
            let _ = writer.replace(&Self::path(folder), &bytes);
        }
    }

    fn is_good_for(&self, freshness: Freshness) -> bool {
        if !self.ready.is_empty() {
            return self.is_recent();
        }
        if self.has_more || (self.claimed.is_empty() && self.stuck.is_none()) {
            return false;
        }
        match freshness {
            Freshness::Since(time) => self.scanned_at >= time,
            #[cfg(feature = "watch")]
            Freshness::SinceOrRecent(time) => self.scanned_at >= time || self.is_recent(),
        }
    }

    /// Whether the order is still believed: on a local disk, for 0.1 s at 1,000 tasks and for 1.9 s
    /// at 10,000.
    fn is_recent(&self) -> bool {
        let Some(files) = self.files.checked_sub(MIN_FILES_TO_SKIP_SCANS) else { return false };
        let by_size = BELIEVED_PER_FILE.saturating_mul(files.try_into().unwrap_or(u32::MAX));
        self.is_younger_than(by_size.max(self.scan_took.saturating_mul(BELIEVED_PER_SCAN)))
    }

    /// A scan that is dated in the future, by another host's clock, is of unknown age.
    fn is_younger_than(&self, limit: Duration) -> bool {
        self.scanned_at.elapsed().is_ok_and(|age| age < limit)
    }

    /// Reads the files that a person is most likely to have edited: the unreadable ones and the
    /// latest claims. Returns `None` if one of them is not as the hint says.
    fn spot_checked(mut self, folder: Folder<'_>) -> Option<Self> {
        for stem in &self.damaged_stems {
            self.damaged.push(folder.read_file(stem).err()?);
        }
        let is_claimed = |id| matches!(folder.read(id), Ok(Some(task)) if task.is_claimed());
        self.claimed.iter().rev().take(CLAIMS_CHECKED).all(is_claimed).then_some(self)
    }
}

/// Whether a task waits for `id`, although no file has that name.
pub(crate) fn is_awaited_but_missing(folder: Folder<'_>, id: &TaskId) -> Result<bool, Error> {
    let queue = match Queue::stored(folder) {
        Some(queue) => queue,
        None => Queue::scan(folder)?,
    };
    let is_missing = queue.missing.contains(id);
    queue.save(folder);
    Ok(is_missing)
}

fn rank(task: &Task) -> Rank {
    (task.priority, task.created_at.epoch_millis(), task.id.clone())
}

fn missing_ids(listing: &Listing) -> Vec<TaskId> {
    let mut awaited: HashSet<_> = listing.cards.iter().flat_map(|card| &card.waiting_for).collect();
    if !awaited.is_empty() {
        listing.tasks().for_each(|task| _ = awaited.remove(&task.id));
    }
    awaited.into_iter().cloned().collect()
}

fn stamp(folder: Folder<'_>) -> Option<Stamp> {
    let found = folder.dir.metadata().ok()?;
    Some((found.ino(), [found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec()]))
}
