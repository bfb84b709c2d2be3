use std::cmp::Reverse;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use state_file::{list_dir, probe, probe_link};

use crate::envelope::{TEMP_PREFIX, WRITER};
use crate::{Channel, Error, Retention};

const STAMP: &str = ".interband-prune.stamp";
const TEMP_LIFETIME: Duration = Duration::from_hours(1);

/// A regular file in a channel, as it was when the channel was listed.
struct Found {
    path: PathBuf,
    modified: SystemTime,
}

impl Channel {
    /// Whether the channel exists and was not pruned within its
    /// [`interval`](crate::Retention::interval).
    pub fn is_due(&self, now: SystemTime) -> bool {
        let Ok(Some(stamped)) = modified(&self.dir().join(STAMP)) else {
            return self.dir().is_dir();
        };
        // A stamp far in the future must not put pruning off for good.
        let distance = now.duration_since(stamped).unwrap_or_else(|ahead| ahead.duration());
        distance >= self.retention().interval
    }

    /// [`prune`](Self::prune)s if that [`is_due`](Self::is_due): cheap enough for every write.
    pub fn prune_if_due(&self, now: SystemTime) -> Result<Vec<PathBuf>, Error> {
        if self.is_due(now) { self.prune(now) } else { Ok(Vec::new()) }
    }

    /// Removes the files that have [`expired`](Self::expired), and returns them.
    pub fn prune(&self, now: SystemTime) -> Result<Vec<PathBuf>, Error> {
        if !probe(self.dir())?.is_some_and(|found| found.is_dir()) {
            return Ok(Vec::new());
        }
        let files = self.files()?;
        let stamp = self.dir().join(STAMP);
        WRITER.replace(&stamp, b"")?;
        // The stamp was written after every file in the list, and by the same clock.
        let present = modified(&stamp)?.map_or(now, |stamped| stamped.max(now));

        let mut removed = Vec::new();
        for file in expired(files, self.retention(), now, present) {
            if file.is_unchanged()? && file.remove_unless_replaced()? {
                removed.push(file.path);
            }
        }
        Ok(removed)
    }

    /// The messages beyond the channel's [`retention`](Self::retention), and temporary files over
    /// an hour old.
    pub fn expired(&self, now: SystemTime) -> Result<Vec<PathBuf>, Error> {
        let expired = expired(self.files()?, self.retention(), now, now);
        Ok(expired.into_iter().map(|file| file.path).collect())
    }

    fn files(&self) -> Result<Vec<Found>, Error> {
        let mut files = Vec::new();
        for path in list_dir(self.dir())?.into_iter().map(|entry| entry.path()) {
            files.extend(modified(&path)?.map(|modified| Found { path, modified }));
        }
        Ok(files)
    }
}

/// Ages are measured at `now`. No file can truly have been written after `present`.
fn expired(
    files: Vec<Found>,
    retention: Retention,
    now: SystemTime,
    present: SystemTime,
) -> Vec<Found> {
    let mut expired = Vec::new();
    let mut fresh = Vec::new();
    for file in files {
        let age = now.duration_since(file.modified).unwrap_or_default();
        let name = file.path.file_name().unwrap_or_default().as_bytes();
        if name.ends_with(b".json") {
            if age > retention.max_age {
                expired.push(file);
            } else {
                fresh.push(file);
            }
        } else if name.starts_with(TEMP_PREFIX.as_bytes()) && age > TEMP_LIFETIME {
            expired.push(file);
        }
    }
    if retention.max_files > 0 {
        // A file that is dated ahead was stamped by a wrong clock. If it counted as the newest,
        // enough such files would push out every real message, so it counts as the oldest.
        fresh.sort_by_key(|file| (file.modified > present, Reverse(file.modified)));
        expired.extend(fresh.into_iter().skip(retention.max_files));
    }
    expired
}

impl Found {
    fn is_unchanged(&self) -> Result<bool, Error> {
        Ok(modified(&self.path)? == Some(self.modified))
    }

    /// A writer may replace the file just before it is removed, and there is no "unlink if
    /// unchanged". So the file is moved aside, looked at, and put back if it is a new one.
    fn remove_unless_replaced(&self) -> Result<bool, Error> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        // Processes in different PID namespaces can have the same pid, so the name has the key too.
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let aside = format!("{TEMP_PREFIX}{}.{serial}.{name:.40}~", std::process::id());
        let aside = self.path.with_file_name(aside);
        if !WRITER.rename(&self.path, &aside)? {
            return Ok(false);
        }
        let is_old = modified(&aside).map(|found| found.is_none_or(|at| at == self.modified));
        if !matches!(is_old, Ok(true)) {
            // This fails, as it should, if a still newer message has arrived.
            let _ = fs::hard_link(&aside, &self.path);
        }
        WRITER.remove(&aside)?;
        is_old
    }
}

/// The time of a regular file.
fn modified(path: &Path) -> Result<Option<SystemTime>, Error> {
    Ok(probe_link(path)?.filter(fs::Metadata::is_file).and_then(|file| file.modified().ok()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_replaced_since_it_was_judged_stays() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("k.json");
        fs::write(&path, "new").unwrap();
        let judged = Found { path: path.clone(), modified: SystemTime::UNIX_EPOCH };
        assert!(!judged.remove_unless_replaced().unwrap());
        assert_eq!(fs::read_to_string(path).unwrap(), "new");
        assert_eq!(list_dir(dir.path()).unwrap().len(), 1);
    }
}
