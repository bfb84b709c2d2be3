use std::path::PathBuf;
use std::str::FromStr;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use state_file::Reader;

use crate::workflow::{DURABLE, check_size, or_default};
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

impl Workflow {
    /// Records this session's running agents, in place of any earlier record.
    pub fn write_inflight(&self, agents: Vec<Agent>, now: SystemTime) -> Result<(), Error> {
        let session_id = self.session_id().unwrap_or_default().to_owned();
        let record =
            InFlight { session_id, agents, timestamp: time::epoch(now), unknown: Map::new() };
        let (path, line) = (self.inflight_path(), serde_json::to_string(&record));
        let line = line.unwrap_or_default() + "\n";
        check_size(&path, line.as_bytes())?;

        let _turn = self.lock_scratch()?;
        Ok(DURABLE.replace(&path, line.as_bytes())?)
    }

    /// Removes the record and returns it, to exactly one caller. A damaged one is an error, and
    /// stays as it is.
    pub fn take_inflight(&self) -> Result<Option<InFlight>, Error> {
        let path = self.inflight_path();
        let _turn = self.lock_scratch()?;
        match Reader::record().json(&path)? {
            Some(record) if DURABLE.remove(&path)? => Ok(Some(record)),
            _ => Ok(None),
        }
    }

    fn inflight_path(&self) -> PathBuf {
        self.scratch_dir().join("inflight-agents.json")
    }
}
