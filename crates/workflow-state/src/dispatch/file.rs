//! One of the two files of a dispatch, and whether the process that keeps it is alive.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use interband::{Channel, Key, Payload};
use liveness::{Guard, Life, LifeLock, Process};
use serde::{Deserialize, Serialize};
use state_file::parse_json;

use super::Progress;
use crate::files::{TMP_READER, TMP_WRITER, keys_in, lock_file_of};
use crate::{Error, Workflow};

const TMP_PREFIX: &str = "clavain-dispatch-";
const VERSION: u32 = 1;

/// How long a file counts as running if nothing is known of its process. Interband prunes it then.
const TIME_LIMIT: Duration = Duration::from_hours(6);

/// What a dispatch's files are named after: its pid, as `7`. If a process in another PID namespace
/// has that name in use, it is `7-2`, then `7-3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id {
    pub(super) pid: u32,
    pub(super) serial: u32,
}

#[derive(Debug)]
pub(super) struct DispatchFile {
    pid: u32,
    pub(super) path: PathBuf,
    /// `None` for the file in `/tmp`, which holds the bare payload.
    message: Option<(Channel, Key)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    #[serde(flatten)]
    pub(super) progress: Progress,
    /// Absent from the files of shell hooks, which hold no lock.
    #[serde(default)]
    sidewire: Option<Keeper>,
}

/// The process that keeps a file current. It holds the [`LifeLock`] beside that file.
#[derive(Serialize, Deserialize)]
struct Keeper {
    version: u32,
    process: Option<Process>,
}

impl Id {
    /// Those that have a file.
    pub(super) fn all(workflow: &Workflow) -> BTreeSet<Self> {
        let mut names = keys_in(workflow.tmp.dir(), TMP_PREFIX);
        if let Ok(channel) = channel(workflow) {
            names.extend(keys_in(channel.dir(), ""));
        }
        names.iter().filter_map(|name| Self::parse(name)).collect()
    }

    /// The file in `/tmp` comes first, since the shell keeps only that one current.
    pub(super) fn files(self, workflow: &Workflow) -> [Result<DispatchFile, Error>; 2] {
        let pid = self.pid;
        let name = self.name();
        let path = workflow.tmp.dir().join(format!("{TMP_PREFIX}{name}.json"));
        let in_interband = channel(workflow).and_then(|channel| {
            let key = Key::parse(&name)?;
            Ok(DispatchFile { pid, path: channel.path(&key), message: Some((channel, key)) })
        });
        [Ok(DispatchFile { pid, path, message: None }), in_interband]
    }

    fn name(self) -> String {
        match self.serial {
            1 => self.pid.to_string(),
            serial => format!("{}-{serial}", self.pid),
        }
    }

    fn parse(name: &str) -> Option<Self> {
        let (pid, serial) = name.split_once('-').unwrap_or((name, "1"));
        Some(Self { pid: pid.parse().ok()?, serial: serial.parse().ok()? })
    }
}

impl Record {
    pub(super) fn new(progress: Progress, process: Process) -> Self {
        Self { progress, sidewire: Some(Keeper { version: VERSION, process: Some(process) }) }
    }
}

impl DispatchFile {
    /// Another user's file counts as absent.
    pub(super) fn read(&self) -> Result<Option<Record>, Error> {
        let Some((channel, key)) = &self.message else {
            return match TMP_READER.json(&self.path) {
                Err(state_file::Error::Foreign { .. }) => Ok(None),
                record => Ok(record?),
            };
        };
        let Some(message) = channel.read(key)? else { return Ok(None) };
        let record = parse_json(&message.envelope.payload().to_string());
        Ok(record.map_err(|cause| state_file::Error::Json { path: self.path.clone(), cause })?)
    }

    /// Whether its process has gone, or cannot be seen and has long been silent. `record` is what
    /// the file holds, unless it is damaged.
    pub(super) fn has_ended(&self, record: Option<&Record>) -> bool {
        let modified = self.path.symlink_metadata().and_then(|found| found.modified());
        let Ok(modified) = modified else { return true };
        let life = match record.and_then(|record| record.sidewire.as_ref()) {
            Some(Keeper { version: VERSION, process: Some(process) }) => {
                match self.life_lock().is_held() {
                    Ok(is_held) => return !is_held,
                    Err(_) => process.life(),
                }
            }
            // A later release wrote it, and may show in another way that it lives.
            Some(_) => Life::Unknown,
            None => Process::with_pid(self.pid).seen_at(modified).life(),
        };
        match life {
            Life::Alive => false,
            Life::Dead => true,
            Life::Unknown => modified.elapsed().unwrap_or_default() >= TIME_LIMIT,
        }
    }

    /// Takes the right to write or remove the file; `None` if a live process has it.
    pub(super) fn hold(&self) -> Result<Option<Guard>, Error> {
        match (self.life_lock().hold(), self.path.parent()) {
            (Err(error), Some(dir)) if error.is_not_found() => {
                TMP_WRITER.create_dir(dir)?;
                Ok(self.life_lock().hold()?)
            }
            (held, _) => Ok(held?),
        }
    }

    pub(super) fn write(
        &self,
        record: &Record,
        session: &str,
        now: SystemTime,
    ) -> Result<(), Error> {
        let line = serde_json::to_string(record).unwrap_or_default() + "\n";
        let Some((channel, key)) = &self.message else {
            return Ok(TMP_WRITER.replace(&self.path, line.as_bytes())?);
        };
        channel.write(key, &channel.envelope(session, Payload::parse(&line)?, now)?)?;
        channel.prune_if_due(now)?;
        Ok(())
    }

    /// Whether there is a file, and it is one that this user may remove.
    pub(super) fn is_removable(&self) -> bool {
        match self.message {
            Some(_) => self.path.symlink_metadata().is_ok(),
            None => matches!(TMP_READER.open(&self.path), Ok(Some(_))),
        }
    }

    /// Removes the file and its lock, which the caller holds. Returns whether there was a file.
    pub(super) fn remove(&self, _lock: &Guard) -> Result<bool, Error> {
        let removed = self.is_removable() && TMP_WRITER.remove(&self.path)?;
        TMP_WRITER.remove(&lock_file_of(&self.path))?;
        Ok(removed)
    }

    fn life_lock(&self) -> LifeLock {
        let lock = LifeLock::at(lock_file_of(&self.path));
        if self.message.is_none() { lock.in_shared_dir() } else { lock }
    }
}

fn channel(workflow: &Workflow) -> Result<Channel, Error> {
    workflow.channel("clavain", "dispatch")
}
