use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use state_file::{MAX_RECORD_BYTES, UnknownFields};
use team_store::record::{self, Record, or_default};
use team_store::{AgentId, Timestamp};

use crate::{Error, Priority, Refusal, Status, TaskId};

/// Begins the `owner` of a failed task, and is followed by the agent that had it.
///
/// Other programs know no failed status and erase fields of ours. To them such a task is in
/// progress, so they neither claim it nor start its dependents. No agent's id has a slash.
const FAILED_BY: &str = "failed/";

/// Keys under which people and other tools write dependencies, and which mean nothing here.
const MISTAKEN_DEPENDENCY_KEYS: [&str; 8] =
    ["depends_on", "dependsOn", "depends", "blockedBy", "blocked_by", "after", "deps", "needs"];

/// One piece of work, as stored in `ID.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a task object")]
pub struct Task {
    /// Its id, which is also the name of its file.
    pub id: TaskId,
    /// What is to be done.
    #[serde(default = "untitled", deserialize_with = "or_untitled")]
    pub title: String,
    /// The details.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// How soon it is taken once ready.
    #[serde(default, deserialize_with = "or_default")]
    pub priority: Priority,
    /// How far it has come.
    pub status: Status,
    /// When it was added.
    pub created_at: Timestamp,
    /// When it was last edited, claimed, released or completed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<Timestamp>,
    /// Who claimed it. For a failed task this is `failed/` and the name: see [`agent`](Self::agent).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// When they did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claimed_at: Option<Timestamp>,
    /// When it was completed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub completed_at: Option<Timestamp>,
    /// Set when it was taken by force while blocked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
    /// What it waits for. A completed task may linger here, so ask a [`Card`](crate::Card)
    /// whether this one is ready.
    #[serde(default, deserialize_with = "or_default")]
    pub dependencies: Vec<TaskId>,
    /// Who waits for it: an index, which may hold too much. A completed task keeps its list.
    #[serde(default, deserialize_with = "or_default")]
    pub blocks: Vec<TaskId>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

impl Task {
    /// Whether it has failed and has not been retried. Its stored status is then in progress.
    pub fn has_failed(&self) -> bool {
        let is_marked = self.owner.as_ref().is_some_and(|owner| owner.starts_with(FAILED_BY));
        self.status == Status::InProgress && is_marked
    }

    /// The agent that has it, completed it or failed it.
    pub fn agent(&self) -> Option<&str> {
        let owner = self.owner.as_deref()?;
        Some(owner.strip_prefix(FAILED_BY).unwrap_or(owner)).filter(|name| !name.is_empty())
    }

    /// Whether someone is working on it.
    pub fn is_claimed(&self) -> bool {
        self.status == Status::InProgress && !self.has_failed()
    }

    pub(crate) fn is_claimed_by(&self, agent: &AgentId) -> bool {
        self.is_claimed() && self.owner.as_deref() == Some(agent.as_str())
    }

    /// Names its present claim, or the claim under which it was completed or failed.
    pub(crate) fn claim_token(&self) -> Option<String> {
        Some(format!("{}/{}", self.claimed_at?.epoch_millis(), self.agent()?))
    }

    pub(crate) fn mark_claimed(&mut self, agent: &AgentId, now: Timestamp) {
        self.status = Status::InProgress;
        self.owner = Some(agent.to_string());
        self.claimed_at = Some(now);
        self.updated_at = Some(now);
    }

    pub(crate) fn mark_pending(&mut self, now: Timestamp) {
        self.status = Status::Pending;
        self.owner = None;
        self.claimed_at = None;
        self.completed_at = None;
        self.updated_at = Some(now);
    }

    pub(crate) fn mark_failed(&mut self, now: Timestamp) {
        self.status = Status::InProgress;
        self.owner = Some(format!("{FAILED_BY}{}", self.agent().unwrap_or_default()));
        self.updated_at = Some(now);
    }

    pub(crate) fn mark_completed(&mut self, now: Timestamp) {
        if self.has_failed() {
            self.owner = self.agent().map(str::to_owned);
        }
        self.status = Status::Completed;
        self.completed_at = Some(now);
        self.updated_at = Some(now);
    }

    /// While it is pending: a key in which its author seems to have listed dependencies, other than `dependencies`.
    pub(crate) fn mistaken_dependency_key(&self) -> Option<&'static str> {
        if self.status != Status::Pending || self.unknown == UnknownFields::default() {
            return None;
        }
        let fields = serde_json::to_value(&self.unknown).ok()?;
        MISTAKEN_DEPENDENCY_KEYS.into_iter().find(|key| match &fields[key] {
            Value::Array(ids) => !ids.is_empty(),
            Value::String(id) => !id.is_empty(),
            other => other.is_number(),
        })
    }

    pub(crate) fn new(id: TaskId, now: Timestamp) -> Self {
        Self {
            id,
            title: untitled(),
            description: None,
            priority: Priority::Normal,
            status: Status::Pending,
            created_at: now,
            updated_at: None,
            owner: None,
            claimed_at: None,
            completed_at: None,
            warning: None,
            dependencies: Vec::new(),
            blocks: Vec::new(),
            unknown: UnknownFields::default(),
        }
    }

    /// The content of its file. Fails if that would be too large to read back.
    pub(crate) fn encode(&self) -> Result<Vec<u8>, Error> {
        Ok(record::encode("task", self, MAX_RECORD_BYTES)?)
    }

    /// Whether it is pending, and all its dependencies are met.
    pub(crate) fn is_ready(&self, is_met: impl Fn(&TaskId) -> bool) -> bool {
        self.status == Status::Pending && self.dependencies.iter().all(is_met)
    }

    /// Whether it is done.
    pub fn is_completed(&self) -> bool {
        self.status == Status::Completed
    }

    pub(crate) fn warn_of_dependencies(&mut self) {
        self.warning = Some(self.dependency_warning());
    }

    /// Drops some dependencies and, with the last, the warning about them. Returns whether any went.
    pub(crate) fn stop_waiting(&mut self, mut is_met: impl FnMut(&TaskId) -> bool) -> bool {
        let before = self.dependencies.len();
        self.dependencies.retain(|id| !is_met(id));
        let changed = self.dependencies.len() < before;
        if changed && self.dependencies.is_empty() {
            let ours = self.dependency_warning();
            self.warning.take_if(|warning| *warning == ours);
        }
        changed
    }

    /// Takes a task out of `blocks`. Returns whether it was there.
    pub(crate) fn unblock(&mut self, dependent: &TaskId) -> bool {
        self.blocks.extract_if(.., |id| id == dependent).count() > 0
    }

    /// Why it cannot be moved on by someone who expected it at another stage, or in other hands.
    pub(crate) fn unavailable(self) -> Refusal {
        if self.has_failed() {
            return Refusal::Failed(self.id);
        }
        Refusal::Unavailable { task: self.id, status: self.status, owner: self.owner }
    }

    fn dependency_warning(&self) -> String {
        format!("Warning: Task {} dependencies are not met. Proceed with caution.", self.id)
    }
}

impl Record for Task {
    fn restore(&mut self, json: &str) {
        self.unknown.restore(json);
    }
}

fn untitled() -> String {
    "Untitled Task".to_owned()
}

fn or_untitled<'de, D: Deserializer<'de>>(title: D) -> Result<String, D::Error> {
    Ok(Option::deserialize(title)?.unwrap_or_else(untitled))
}
