use std::path::PathBuf;
use std::str::FromStr;
use std::time::SystemTime;

use locks::Guard;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use state_file::Reader;

use crate::files::{DURABLE, check_size, lock_beside, or_default};
use crate::{Error, Workflow, time};

/// The agents that were still running when a session ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub struct InFlight {
    /// The last such session, or empty text.
    #[serde(default, deserialize_with = "or_default")]
    pub session_id: String,
    /// Its agents, after those of earlier sessions that nobody has taken.
    pub agents: Vec<Agent>,
    /// When they were recorded, in Unix seconds.
    #[serde(default, deserialize_with = "or_default")]
    pub timestamp: u64,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// A background agent. It parses from `ID=TASK`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Agent {
    /// Its id.
    pub id: String,
    /// What it was asked to do.
    #[serde(default, deserialize_with = "or_default")]
    pub task: String,
    /// Its session, if that is an earlier one than the record's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// The record of agents in flight, which no other caller can take while this lives. Dropping it
/// leaves the record in place.
#[derive(Debug)]
#[must_use = "the record stays until it is removed"]
pub struct HeldInFlight {
    record: InFlight,
    path: PathBuf,
    lock: Guard,
}

impl Workflow {
    /// Records this session's running agents, in place of those that it recorded before. The agents
    /// of other sessions stay until they are taken.
    ///
    /// # Errors
    ///
    /// If the record is damaged or too large, or cannot be locked or written.
    pub fn write_inflight(&self, agents: Vec<Agent>, now: SystemTime) -> Result<(), Error> {
        let path = path(self)?;
        let lock = lock_beside(&path, self)?;
        let mut record: InFlight = Reader::record().json(&path)?.unwrap_or_default();
        record.merge(self.session_id().unwrap_or_default(), agents);
        record.timestamp = time::epoch(now);

        let line = serde_json::to_string(&record).unwrap_or_default() + "\n";
        check_size(&path, line.as_bytes())?;
        Ok(DURABLE.fenced(lock.fence()).replace(&path, line.as_bytes())?)
    }

    /// Reads the record and keeps other callers from it, so that it can be removed once it has been
    /// delivered.
    ///
    /// # Errors
    ///
    /// If it cannot be locked or read. A damaged record stays as it is.
    pub fn hold_inflight(&self) -> Result<Option<HeldInFlight>, Error> {
        let path = path(self)?;
        // Every session asks, and a project that has no record should not gain a lock file for it.
        if Reader::record().open(&path)?.is_none() {
            return Ok(None);
        }
        let lock = lock_beside(&path, self)?;
        let record = Reader::record().json(&path)?;
        Ok(record.map(|record| HeldInFlight { record, path, lock }))
    }
}

impl InFlight {
    fn merge(&mut self, session: &str, agents: Vec<Agent>) {
        let last_session = std::mem::replace(&mut self.session_id, session.to_owned());
        self.agents.retain_mut(|earlier| {
            let owner = earlier.session_id.take().unwrap_or_else(|| last_session.clone());
            if owner != session {
                earlier.session_id = Some(owner);
                return true;
            }
            // Callers that have no session id may be any number of sessions.
            session.is_empty() && agents.iter().all(|agent| agent.id != earlier.id)
        });
        self.agents.extend(agents);
    }
}

impl HeldInFlight {
    /// What is on record.
    pub fn record(&self) -> &InFlight {
        &self.record
    }

    /// Removes the record and returns it; `None` if a shell hook has taken it meanwhile.
    pub fn remove(self) -> Result<Option<InFlight>, Error> {
        Ok(DURABLE.fenced(self.lock.fence()).remove(&self.path)?.then_some(self.record))
    }
}

impl Agent {
    /// The agent `id`, which works on `task`.
    pub fn new(id: impl Into<String>, task: impl Into<String>) -> Self {
        Self { id: id.into(), task: task.into(), session_id: None, unknown: Map::new() }
    }
}

impl FromStr for Agent {
    type Err = Error;

    fn from_str(pair: &str) -> Result<Self, Error> {
        match pair.split_once('=') {
            Some((id, task)) if !id.is_empty() => Ok(Self::new(id, task)),
            _ => Err(Error::value(pair, "ID=TASK")),
        }
    }
}

fn path(workflow: &Workflow) -> Result<PathBuf, Error> {
    Ok(workflow.scratch_dir()?.join("inflight-agents.json"))
}
