//! Whether a worker's `run` is alive.
//!
//! It holds a lock on `.NAME.lock` all its life, and keeps `.NAME.run` from before it touches a
//! signal until after it has written one. So a record without the lock means a death. The lock is
//! of the `fcntl` family, which can be probed without being taken.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::SystemTime;

use locks::{Guard, Lock};
use serde::{Deserialize, Serialize};
use state_file::{Name, Reader};

use crate::session::WRITER;
use crate::{Error, Session};

pub(crate) struct Wrapper {
    lock: PathBuf,
    record: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Life {
    Absent,
    /// Since its record was last written, if it has one yet.
    Alive(Option<SystemTime>),
    Dead(Remains),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Remains {
    record: Record,
    pub(crate) written: SystemTime,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Record {
    pid: u32,
    /// That of the command, once the earlier signals are set aside and it has started.
    group: Option<u32>,
}

impl Session {
    pub(crate) fn wrapper(&self, name: &Name) -> Wrapper {
        let file = |ending| self.signals_dir().join(format!(".{name}.{ending}"));
        Wrapper { lock: file("lock"), record: file("run") }
    }
}

impl Wrapper {
    /// The worker that a file would be the lock or the record of.
    pub(crate) fn worker_of(file: &OsStr) -> Option<Name> {
        let (name, ending) = file.to_str()?.strip_prefix('.')?.rsplit_once('.')?;
        Name::parse_visible(name).ok().filter(|_| matches!(ending, "lock" | "run"))
    }

    /// `None` if another wrapper is alive.
    pub(crate) fn take(&self) -> Result<Option<Guard>, Error> {
        Ok(Lock::fcntl(&self.lock).try_acquire()?)
    }

    pub(crate) fn record(&self, group: Option<u32>) -> Result<(), Error> {
        let record = serde_json::json!(Record { pid: std::process::id(), group });
        Ok(WRITER.replace(&self.record, format!("{record}\n").as_bytes())?)
    }

    /// Ends in good order.
    pub(crate) fn leave(&self, _held: Guard) -> Result<(), Error> {
        WRITER.remove(&self.record)?;
        WRITER.remove(&self.lock)?;
        Ok(())
    }

    /// Makes a dead worker a missing one. Returns `false` for a live one.
    pub(crate) fn forget_if_gone(&self) -> Result<bool, Error> {
        let is_gone = !self.is_alive()?;
        if is_gone {
            WRITER.remove(&self.record)?;
        }
        Ok(is_gone)
    }

    pub(crate) fn is_alive(&self) -> Result<bool, Error> {
        Ok(Lock::fcntl(&self.lock).is_held()?)
    }

    pub(crate) fn life(&self) -> Result<Life, Error> {
        loop {
            let before = self.remains()?;
            if self.is_alive()? {
                return Ok(Life::Alive(before.map(|remains| remains.written)));
            }
            // A wrapper that ended in good order between the two looks has taken its record along.
            if before.is_none() || before == self.remains()? {
                return Ok(before.map_or(Life::Absent, Life::Dead));
            }
        }
    }

    fn remains(&self) -> Result<Option<Remains>, Error> {
        Ok(Reader::record().read(&self.record)?.map(|file| Remains {
            // A power loss may have emptied it. It is a death all the same.
            record: file.json(&self.record).unwrap_or_default(),
            written: file.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
        }))
    }
}

impl Remains {
    pub(crate) fn group(self) -> Option<u32> {
        self.record.group
    }

    /// Whether a signal of this age is from an earlier attempt, and was about to be set aside.
    pub(crate) fn supersedes(self, signalled: SystemTime) -> bool {
        self.record.group.is_none() && signalled <= self.written
    }
}
