//! A slot's files, and what `.NAME.run` says: who holds it, and which process group they started.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

use liveness::{Life, Process};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use state_file::Reader;

use crate::{Error, group};

const VERSION: u32 = 1;

/// The files of one [`Slot`](crate::Slot), which says what each is for.
#[derive(Clone, Debug)]
pub(crate) struct SlotPaths {
    pub(crate) lock: PathBuf,
    pub(crate) record: PathBuf,
    pub(crate) cancel: PathBuf,
}

/// A record without a version has only `group`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub(crate) version: u32,
    /// The process group of the latest attempt, once one has started.
    pub(crate) group: Option<u32>,
    /// Random, and so different for each time that the slot is taken.
    pub(crate) token: String,
    holder: Option<Process>,
    /// The holder's login session, which its commands are in unless they leave it.
    session: Option<u32>,
    /// The first process of `group`, which tells it from a later group with the same id. It is
    /// absent if that process had already ended when it was to be recorded.
    pub(crate) leader: Option<Process>,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(crate) note: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) concern: Option<Concern>,
}

/// Why a job whose holder is alive is not moving. Each has a sentence for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Concern {
    /// It is sitting out a usage limit or a rate limit.
    Limited(String),
    /// Its agent has printed nothing for a long time.
    Silent(String),
    /// Its work cannot land until a person or another agent is out of the way.
    Landing(String),
}

/// The process that holds a slot, or held it until it was killed.
#[derive(Clone, Debug, PartialEq)]
pub struct SlotHolder {
    pub(crate) record: Box<Record>,
    written: SystemTime,
}

impl SlotPaths {
    /// Where the holder with this token prepares a file that it is about to commit.
    pub(crate) fn staged(&self, token: &str) -> PathBuf {
        self.record.with_file_name(format!("{}{token}", state_file::TEMP_PREFIX))
    }
}

impl Record {
    pub(crate) fn of_this_process() -> Self {
        // Read once, as a pool takes thousands of slots. The pid shows if we have forked since.
        static OURSELVES: OnceLock<(Process, Option<u32>)> = OnceLock::new();
        let look = || (Process::current(), group::session());
        let (holder, session) = match OURSELVES.get_or_init(look) {
            known if known.0.pid() == std::process::id() => known.clone(),
            _ => look(),
        };
        Self {
            version: VERSION,
            token: format!("{:016x}", fastrand::u64(..)),
            holder: Some(holder),
            session,
            ..Self::default()
        }
    }

    /// The holder's login session, if its id was given out in our PID namespace.
    pub(crate) fn local_session(&self) -> Option<u32> {
        self.session.filter(|_| self.holder.as_ref().is_some_and(Process::is_here))
    }

    /// The leader of `group`, if that id was given out in our PID namespace.
    pub(crate) fn local_leader(&self) -> Option<Process> {
        self.holder.as_ref().filter(|holder| holder.is_here())?;
        self.leader.clone().or(self.group.map(Process::with_pid))
    }
}

impl SlotHolder {
    /// When it took the slot or last started a command, by the file system's clock.
    pub fn since(&self) -> SystemTime {
        self.written
    }

    /// The name of its host.
    pub fn host(&self) -> Option<&str> {
        self.record.holder.as_ref()?.host()
    }

    /// Where it is, in words such as `on build-2`, unless that is this host and PID namespace.
    pub fn elsewhere(&self) -> Option<String> {
        let holder = self.record.holder.as_ref().filter(|holder| !holder.is_here())?;
        Some(match holder.host() {
            Some(host) if host == liveness::host_name() => {
                format!("in another container on {host}")
            }
            Some(host) => format!("on {host}"),
            None => "on another host".to_owned(),
        })
    }

    /// A word that is different for each time that the slot is taken, and is safe in a file name.
    pub fn token(&self) -> String {
        state_file::file_safe(&self.record.token)
    }

    /// Whether it got as far as recording a command that it had started.
    pub fn has_started(&self) -> bool {
        self.record.group.is_some()
    }

    /// The process group of its command, if that still runs and its id means the same here.
    pub fn local_group(&self) -> Option<u32> {
        let leader = self.record.local_leader()?;
        (leader.group_life() != Life::Dead).then(|| leader.pid())
    }

    /// Why its job is not moving, if it has [said](crate::Hold::set_concern).
    pub fn concern(&self) -> Option<&Concern> {
        self.record.concern.as_ref()
    }

    /// What it [noted](crate::Hold::set_note), if that is a `T`.
    pub fn note<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(&self.record.note).ok()
    }

    /// A record that does not parse still shows that somebody took the slot. It is empty for an
    /// instant after that, and may be so after a power loss.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, Error> {
        let Some(file) = Reader::record().read(path)? else { return Ok(None) };
        let record = match file.versioned(path, VERSION) {
            Err(state_file::Error::NewerVersion { found, .. }) => {
                Record { version: found, ..Record::default() }
            }
            read => read.or_else(|_| file.json(path)).unwrap_or_default(),
        };
        let written = file.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Ok(Some(Self { record: Box::new(record), written }))
    }

    pub(crate) fn check_version(&self, path: &Path) -> Result<(), Error> {
        match self.record.version {
            ..=VERSION => Ok(()),
            found => Err(state_file::Error::NewerVersion { path: path.to_owned(), found }.into()),
        }
    }
}
