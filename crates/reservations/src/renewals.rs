//! When each agent was last seen working, and what time it is.
//!
//! An agent that holds something has a file here. Its modification time is the last renewal, so a
//! hook renews any number of reservations by touching it, with no lock. Its content is the shortest
//! time limit among them, in milliseconds.
//!
//! Every stored time is the file system's, and not this host's. On a shared mount that is one clock
//! for all hosts, so a host whose clock is ahead cannot end another's reservation early.

use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};
use state_file::{Name, Reader, Writer};

use crate::Error;

const WRITER: Writer = Writer::unsynced().private().create_parents(0o777);

#[derive(Clone, Debug)]
pub(crate) struct Renewals {
    dir: PathBuf,
}

/// The content and the time of an agent's file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Renewal {
    pub(crate) at: Duration,
    pub(crate) shortest_ttl: Duration,
}

impl Renewals {
    pub(crate) fn in_dir(dir: PathBuf) -> Self {
        Self { dir }
    }

    /// The time since the epoch. A caller that may not write to the store gets this host's.
    pub(crate) fn now(&self) -> Duration {
        let clock = self.dir.join(".clock");
        let is_set = touch(&clock).is_ok() || WRITER.replace(&clock, b"").is_ok();
        match fs::metadata(&clock) {
            Ok(found) if is_set => modified(&found),
            _ => since_epoch(SystemTime::now()),
        }
    }

    /// `None` if the agent holds nothing.
    pub(crate) fn last(&self, agent: &str) -> Result<Option<Renewal>, Error> {
        let found = Reader::up_to(64).read(&self.path(agent)?)?;
        Ok(found.map(|file| Renewal {
            at: modified(&file.metadata),
            shortest_ttl: Duration::from_millis(file.text().parse().unwrap_or(0)),
        }))
    }

    pub(crate) fn renew(&self, agent: &str) -> Result<(), Error> {
        let path = self.path(agent)?;
        match touch(&path) {
            Ok(()) | Err(rustix::io::Errno::NOENT) => Ok(()),
            Err(cause) => Err(state_file::Error::io("touch", path, cause).into()),
        }
    }

    /// Records the shortest time limit of an agent's reservations, and renews them.
    pub(crate) fn restart(&self, agent: &str, shortest_ttl: Duration) -> Result<(), Error> {
        Ok(WRITER.replace(&self.path(agent)?, shortest_ttl.as_millis().to_string().as_bytes())?)
    }

    /// Gets ready for a grant with this time limit, without renewing what the agent already holds.
    pub(crate) fn prepare(&self, agent: &str, ttl: Duration) -> Result<(), Error> {
        match self.last(agent) {
            Ok(Some(last)) if last.shortest_ttl <= ttl => Ok(()),
            Ok(Some(last)) => {
                self.restart(agent, ttl)?;
                let path = self.path(agent)?;
                let at = SystemTime::UNIX_EPOCH + last.at;
                let restored = File::open(&path).and_then(|file| file.set_modified(at));
                Ok(restored.map_err(|cause| state_file::Error::io("touch", path, cause))?)
            }
            Ok(None) | Err(_) => self.restart(agent, ttl),
        }
    }

    pub(crate) fn remove(&self, agent: &str) -> Result<(), Error> {
        Ok(WRITER.remove(&self.path(agent)?).map(drop)?)
    }

    fn path(&self, agent: &str) -> Result<PathBuf, Error> {
        Ok(self.dir.join(Name::parse_visible(agent)?))
    }
}

impl Renewal {
    /// Whether a reservation may have run out since, by this host's clock.
    pub(crate) fn may_have_lapsed(self) -> bool {
        since_epoch(SystemTime::now()) >= self.at + self.shortest_ttl
    }
}

/// Lets the file system choose the time, which `File::set_modified` cannot.
fn touch(path: &Path) -> rustix::io::Result<()> {
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    rustix::fs::utimensat(CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)
}

fn modified(file: &Metadata) -> Duration {
    file.modified().map(since_epoch).unwrap_or_default()
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}
