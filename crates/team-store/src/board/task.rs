use serde::{Deserialize, Deserializer, Serialize};
use state_file::UnknownFields;

use crate::record::{Record, or_default};
use crate::{Priority, Refusal, Status, TaskId, Timestamp};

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
    /// Who claimed it.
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
    pub(super) fn new(id: TaskId, now: Timestamp) -> Self {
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

    pub(super) fn is_completed(&self) -> bool {
        self.status == Status::Completed
    }

    pub(super) fn warn_of_dependencies(&mut self) {
        self.warning = Some(self.dependency_warning());
    }

    /// Drops some dependencies and, with the last, the warning about them. Returns whether any went.
    pub(super) fn stop_waiting(&mut self, mut is_over: impl FnMut(&TaskId) -> bool) -> bool {
        let before = self.dependencies.len();
        self.dependencies.retain(|id| !is_over(id));
        let changed = self.dependencies.len() < before;
        if changed && self.dependencies.is_empty() {
            let ours = self.dependency_warning();
            self.warning.take_if(|warning| *warning == ours);
        }
        changed
    }

    /// Takes a task out of `blocks`. Returns whether it was there.
    pub(super) fn unblock(&mut self, dependent: &TaskId) -> bool {
        self.blocks.extract_if(.., |id| id == dependent).count() > 0
    }

    pub(super) fn unavailable(self) -> Refusal {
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
