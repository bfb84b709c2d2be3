//! `.NAME.run`: who holds a slot, and which process group they have started.

use std::path::Path;
use std::sync::OnceLock;
use std::time::SystemTime;

use liveness::{Life, Process};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use state_file::Reader;

use crate::{Error, group};

const VERSION: u32 = 1;

/// The first release wrote only `pid` and `group`, and still reads those.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub(crate) version: u32,
    pid: u32,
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
}

/// The process that holds a slot, or held it until it was killed.
#[derive(Clone, Debug, PartialEq)]
pub struct Holder {
    pub(crate) record: Box<Record>,
    written: SystemTime,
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
            pid: holder.pid(),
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

impl Holder {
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

    /// What it [noted](crate::Hold::set_note), if that is a `T`.
    pub fn note<T: DeserializeOwned>(&self) -> Option<T> {
        T::deserialize(&self.record.note).ok()
    }

    /// A record that does not parse still shows that somebody took the slot. It is empty for an
    /// instant after that, and may be so after a power loss.
    pub(crate) fn read(path: &Path) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Some(file) = Reader::record().read(path)? else { return Ok(None) };
        let record = file.json(path).unwrap_or_else(|_| {
            let version = file.json(path).map_or(0, |Versioned { version }| version);
            Record { version, ..Record::default() }
        });
        let written = file.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        Ok(Some(Self { record: Box::new(record), written }))
    }

    pub(crate) fn check_version(&self, path: &Path) -> Result<(), Error> {
        match self.record.version {
            ..=VERSION => Ok(()),
            version => Err(Error::NewerVersion { path: path.to_owned(), version }),
        }
    }
}
