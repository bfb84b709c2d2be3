//! Noticing changes where no event reports them, at the cost of one `stat` for each path.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(150);

/// Some shared file systems keep times in whole seconds, so a second change within the same second
/// leaves the same stamp. For this long after a new stamp is seen, every poll counts as a change.
const SAME_SECOND: Duration = Duration::from_millis(1200);

#[derive(Debug, Default)]
pub(crate) struct Polled {
    paths: BTreeMap<PathBuf, Seen>,
    last_poll: Option<Instant>,
}

#[derive(Debug)]
struct Seen {
    /// `None` while the path does not exist.
    stamp: Option<Stamp>,
    since: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    size: u64,
    seconds: i64,
    nanos: i64,
}

impl Polled {
    /// Polls these paths from now on. The caller must look at everything after this.
    pub(crate) fn set_paths<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        let mut before = std::mem::take(&mut self.paths);
        for path in paths {
            let seen = before.remove(path).unwrap_or_else(|| Seen::now(Stamp::of(path)));
            self.paths.insert(path.to_owned(), seen);
        }
    }

    /// The time to the next poll.
    pub(crate) fn due_in(&self) -> Duration {
        match self.last_poll {
            _ if self.paths.is_empty() => Duration::MAX,
            Some(at) => INTERVAL.saturating_sub(at.elapsed()),
            None => Duration::ZERO,
        }
    }

    /// Polls, if that is due.
    pub(crate) fn may_have_changed(&mut self) -> bool {
        if !self.due_in().is_zero() {
            return false;
        }
        self.last_poll = Some(Instant::now());
        let mut changed = false;
        for (path, seen) in &mut self.paths {
            changed |= seen.update(Stamp::of(path));
        }
        changed
    }
}

impl Seen {
    fn now(stamp: Option<Stamp>) -> Self {
        Self { stamp, since: Instant::now() }
    }

    /// Returns whether the path may have changed since the last call.
    fn update(&mut self, stamp: Option<Stamp>) -> bool {
        if stamp != self.stamp {
            *self = Self::now(stamp);
            return true;
        }
        stamp.is_some_and(|stamp| stamp.nanos == 0) && self.since.elapsed() < SAME_SECOND
    }
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        // An empty path is the working directory.
        let found = Path::new(".").join(path).metadata().ok()?;
        Some(Self {
            inode: found.ino(),
            size: found.len(),
            seconds: found.ctime(),
            nanos: found.ctime_nsec(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_in_whole_seconds_is_only_trusted_once_its_second_is_over() {
        let stamp = |nanos| Some(Stamp { inode: 1, size: 0, seconds: 7, nanos });
        let long_ago = Instant::now() - SAME_SECOND;
        let soon = Instant::now() + Duration::from_hours(1);
        assert!(Seen { stamp: stamp(0), since: soon }.update(stamp(0)));
        assert!(!Seen { stamp: stamp(0), since: long_ago }.update(stamp(0)));
        assert!(!Seen { stamp: stamp(5), since: soon }.update(stamp(5)));
        assert!(Seen { stamp: None, since: long_ago }.update(stamp(5)));
    }

    #[test]
    fn a_file_that_grows_is_noticed_at_the_next_poll() {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut polled = Polled::default();
        polled.set_paths([log.path()].into_iter());
        std::fs::write(&log, "line\n").unwrap();
        assert!(polled.may_have_changed());
    }
}
