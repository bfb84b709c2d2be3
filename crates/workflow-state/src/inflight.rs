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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub struct InFlight {
    /// That session, or empty text.
    #[serde(default, deserialize_with = "or_default")]
    pub session_id: String,
    /// Its agents.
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

impl HeldInFlight {
    /// What is on record.
    pub fn record(&self) -> &InFlight {
        &self.record
    }

    /// Removes the record and returns it; `None` if a shell hook has taken it meanwhile.
    ///
    /// # Errors
    ///
    /// If the file cannot be removed.
    pub fn remove(self) -> Result<Option<InFlight>, Error> {
        Ok(DURABLE.fenced(self.lock.fence()).remove(&self.path)?.then_some(self.record))
    }
}

impl Agent {
    /// The agent `id`, which works on `task`.
    pub fn new(id: impl Into<String>, task: impl Into<String>) -> Self {
        Self { id: id.into(), task: task.into(), unknown: Map::new() }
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

pub(crate) fn write(workflow: &Workflow, agents: Vec<Agent>, now: SystemTime) -> Result<(), Error> {
    let session_id = workflow.session_id().unwrap_or_default().to_owned();
    let record = InFlight { session_id, agents, timestamp: time::epoch(now), unknown: Map::new() };
    let line = serde_json::to_string(&record).unwrap_or_default() + "\n";
    let path = path(workflow)?;
    check_size(&path, line.as_bytes())?;

    let lock = lock_beside(&path, workflow)?;
    Ok(DURABLE.fenced(lock.fence()).replace(&path, line.as_bytes())?)
}

pub(crate) fn hold(workflow: &Workflow) -> Result<Option<HeldInFlight>, Error> {
    let path = path(workflow)?;
    // Every session asks, and a project that has no record should not gain a lock file for it.
    if Reader::record().open(&path)?.is_none() {
        return Ok(None);
    }
    let lock = lock_beside(&path, workflow)?;
    let record = Reader::record().json(&path)?;
    Ok(record.map(|record| HeldInFlight { record, path, lock }))
}

fn path(workflow: &Workflow) -> Result<PathBuf, Error> {
    Ok(workflow.scratch_dir()?.join("inflight-agents.json"))
}
