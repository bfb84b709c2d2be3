use std::cmp::Reverse;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use state_file::list_dir;

use crate::envelope::{TEMP_PREFIX, WRITER};
use crate::{Channel, Error};

const STAMP: &str = ".interband-prune.stamp";
const TEMP_LIFETIME: Duration = Duration::from_hours(1);

struct Found {
    path: PathBuf,
    modified: SystemTime,
}

impl Channel {
    /// Whether the channel exists and was not pruned within its
    /// [`interval`](crate::Retention::interval).
    pub fn is_due(&self, now: SystemTime) -> bool {
        let Some(stamped) = modified(&self.dir().join(STAMP)) else {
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
        if !self.dir().is_dir() {
            return Ok(Vec::new());
        }
        WRITER.replace(&self.dir().join(STAMP), b"")?;
        let mut removed = Vec::new();
        for file in self.find_expired(now)? {
            if file.remove_unless_replaced()? {
                removed.push(file.path);
            }
        }
        Ok(removed)
    }

    /// The messages beyond the channel's [`retention`](Self::retention), and temporary files over
    /// an hour old.
    pub fn expired(&self, now: SystemTime) -> Result<Vec<PathBuf>, Error> {
        Ok(self.find_expired(now)?.into_iter().map(|file| file.path).collect())
    }

    fn find_expired(&self, now: SystemTime) -> Result<Vec<Found>, Error> {
        let retention = self.retention();
        let (mut expired, mut fresh) = (Vec::new(), Vec::new());
        for entry in list_dir(self.dir())? {
            let path = entry.path();
            let Some(modified) = modified(&path) else { continue };
            let age = now.duration_since(modified).unwrap_or_default();
            let name = entry.file_name();
            let file = Found { path, modified };
            if name.as_bytes().ends_with(b".json") {
                if age > retention.max_age {
                    expired.push(file);
                } else {
                    fresh.push(file);
                }
            } else if name.as_bytes().starts_with(TEMP_PREFIX.as_bytes()) && age > TEMP_LIFETIME {
                expired.push(file);
            }
        }
        if retention.max_files > 0 {
            fresh.sort_by_key(|file| Reverse(file.modified));
            expired.extend(fresh.into_iter().skip(retention.max_files));
        }
        Ok(expired)
    }
}

impl Found {
    /// There is no "unlink if unchanged", so the file is moved aside, looked at, and put back if
    /// a writer got in first.
    fn remove_unless_replaced(&self) -> Result<bool, Error> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let aside =
            self.path.with_file_name(format!("{TEMP_PREFIX}{}.{serial}", std::process::id()));
        if modified(&self.path) != Some(self.modified) || !WRITER.rename(&self.path, &aside)? {
            return Ok(false);
        }
        let replaced = modified(&aside).is_some_and(|found| found != self.modified);
        if replaced {
            // This fails, as it should, if a still newer message has arrived.
            let _ = fs::hard_link(&aside, &self.path);
        }
        WRITER.remove(&aside)?;
        Ok(!replaced)
    }
}

/// The time of a regular file.
fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().ok().filter(fs::Metadata::is_file)?.modified().ok()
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
    }
}
