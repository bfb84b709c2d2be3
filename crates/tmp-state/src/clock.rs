//! How old a guard's file is, when the hosts that share it disagree about the time.

use std::fs::{File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Clock {
    System,
    /// The caller's own, which is believed without a second opinion.
    Given(fn() -> SystemTime),
}

impl Clock {
    pub(crate) fn now(self) -> SystemTime {
        match self {
            Self::System => SystemTime::now(),
            Self::Given(clock) => clock(),
        }
    }

    /// How far a file's mtime is from now. A time in the future counts as much as one in the past,
    /// so that setting the clock back cannot keep a file fresh for good.
    pub(crate) fn distance(self, found: &Metadata) -> Duration {
        let modified = found.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        self.now().duration_since(modified).unwrap_or_else(|ahead| ahead.duration())
    }

    /// The [`distance`](Self::distance) of the file at `path`, for deciding that `limit` is over.
    ///
    /// A shared file system stamps files by its server's clock, which may be minutes from ours. So
    /// an age that has reached the limit is measured again by that clock.
    pub(crate) fn age(self, path: &Path, found: &Metadata, limit: Duration) -> Duration {
        let age = self.distance(found);
        match self {
            Self::System if age >= limit && !limit.is_zero() => {
                age_by_file_system(path).unwrap_or(age)
            }
            _ => age,
        }
    }
}

/// Sets the mtime to now, as `touch` does.
pub(crate) fn touch(file: &File) -> rustix::io::Result<()> {
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    rustix::fs::futimens(file, &Timestamps { last_access: now, last_modification: now })
}

/// Sets the file's access time, which means nothing to any guard. The file system then stamps the
/// file's ctime with its own idea of now. `None` if it refuses, as a read-only one does.
fn age_by_file_system(path: &Path) -> Option<Duration> {
    let times = Timestamps {
        last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
        last_modification: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
    };
    rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW).ok()?;
    let found = path.symlink_metadata().ok()?;
    let now = since_epoch(found.ctime(), found.ctime_nsec())?;
    Some(least_distance(since_epoch(found.mtime(), found.mtime_nsec())?, now))
}

fn since_epoch(seconds: i64, nanoseconds: i64) -> Option<Duration> {
    Some(Duration::new(seconds.try_into().ok()?, nanoseconds.try_into().ok()?))
}

/// Some file systems keep whole seconds, so that two stamps a moment apart may differ by one.
fn least_distance(stamp: Duration, now: Duration) -> Duration {
    let is_rounded = stamp.subsec_nanos() == 0 && now.subsec_nanos() == 0;
    let rounding = if is_rounded { Duration::from_secs(1) } else { Duration::ZERO };
    now.abs_diff(stamp).saturating_sub(rounding)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    #[test]
    fn an_age_that_has_reached_its_limit_is_measured_again_by_the_file_system() {
        let file = tempfile::NamedTempFile::new().unwrap();
        // This is how a new file looks to a host whose clock is five minutes ahead.
        file.as_file().set_modified(SystemTime::now() - 5 * MINUTE).unwrap();
        let as_seen_by_that_host = file.as_file().metadata().unwrap();
        touch(file.as_file()).unwrap();

        assert!(Clock::System.age(file.path(), &as_seen_by_that_host, 4 * MINUTE) < 4 * MINUTE);
    }

    #[test]
    fn stamps_in_whole_seconds_never_make_a_file_older_than_it_is() {
        let millis = Duration::from_millis;
        assert_eq!(least_distance(millis(7000), millis(8000)), Duration::ZERO);
        assert_eq!(least_distance(millis(7000), millis(8500)), millis(1500));
    }
}
