//! What we know of a task beyond its file: its inputs, attempts, failure and result.
//!
//! opencode-teams erases keys that it does not know, so these are in a file of their own. They are
//! written before the task is, and other programs change tasks without them. Each part therefore
//! counts only while the task's own file agrees with it.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use team_store::{Damage, Timestamp, record};

use crate::folder::{Folder, NOTES};
use crate::{Card, Error, Task, TaskId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    /// That of the task. It tells these notes from those of a deleted task with the same id.
    created_at: Timestamp,
    /// Every dependency, also those that were completed and so have left the task's own list.
    inputs: Vec<TaskId>,
    /// How many attempts have failed since it was added or retried.
    attempts: u32,
    /// Why the last of them did.
    reason: Option<String>,
    result: Option<StoredResult>,
    /// The heading or the larger task that it was under, in the plan that it was imported from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    section: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
}

/// Where an imported task comes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Origin {
    /// The path or the name of its plan.
    pub(crate) plan: String,
    /// Its id in that plan, which on the board another task may have had first.
    pub(crate) key: Option<String>,
    /// The names of the [passages](crate::passages) that its worker is given.
    pub(crate) context: Vec<String>,
    /// The dependencies that the plan gave it, and that the plan may take away.
    pub(crate) after: Vec<TaskId>,
    /// See [`groups`](crate::groups).
    pub(crate) is_group: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredResult {
    /// That of the task. A completion that was killed half-way leaves a result with another time.
    completed_at: Option<Timestamp>,
    text: String,
}

/// One task's notes, which know whether they need to be written.
#[derive(Debug)]
pub(crate) struct Notes {
    pub(crate) id: TaskId,
    stored: Stored,
    is_changed: bool,
}

impl Notes {
    pub(crate) fn read(folder: Folder<'_>, task: &Task) -> Result<Self, Damage> {
        let mut notes = Self::none(task);
        match record::read_versioned::<Stored>(&folder.extra_for(NOTES, &task.id))? {
            Some(stored) if stored.created_at == task.created_at => notes.stored = stored,
            Some(stored) => notes.stored.result = stored.result,
            None => {}
        }
        Ok(notes)
    }

    /// The notes of a task that is about to be added, which replace any that its id has left.
    pub(crate) fn blank(folder: Folder<'_>, task: &Task) -> Result<Self, Damage> {
        let left = record::read_versioned::<Stored>(&folder.extra_for(NOTES, &task.id))?;
        Ok(Self { is_changed: left.is_some(), ..Self::none(task) })
    }

    pub(crate) fn inputs(&self) -> &[TaskId] {
        &self.stored.inputs
    }

    pub(crate) fn attempts(&self) -> u32 {
        self.stored.attempts
    }

    pub(crate) fn reason(&self) -> Option<&str> {
        self.stored.reason.as_deref()
    }

    pub(crate) fn result(&self, task: &Task) -> Option<&str> {
        let result = self.stored.result.as_ref()?;
        (task.is_completed() && result.completed_at == task.completed_at).then_some(&result.text)
    }

    pub(crate) fn section(&self) -> Option<&str> {
        self.stored.section.as_deref()
    }

    pub(crate) fn set_section(&mut self, section: Option<String>) {
        self.edit().section = section;
    }

    pub(crate) fn origin(&self) -> Option<&Origin> {
        self.stored.origin.as_ref()
    }

    pub(crate) fn set_origin(&mut self, origin: Origin) {
        self.edit().origin = Some(origin);
    }

    pub(crate) fn is_group(&self) -> bool {
        self.origin().is_some_and(|origin| origin.is_group)
    }

    pub(crate) fn add_inputs(&mut self, ids: &IndexSet<TaskId>) {
        let all: IndexSet<_> = self.stored.inputs.iter().chain(ids).cloned().collect();
        if all.len() != self.stored.inputs.len() {
            self.edit().inputs = all.into_iter().collect();
        }
    }

    pub(crate) fn add_input(&mut self, id: &TaskId) {
        if !self.stored.inputs.contains(id) {
            self.edit().inputs.push(id.clone());
        }
    }

    pub(crate) fn remove_inputs(&mut self, ids: &BTreeSet<TaskId>) {
        if self.stored.inputs.iter().any(|id| ids.contains(id)) {
            self.edit().inputs.retain(|id| !ids.contains(id));
        }
    }

    pub(crate) fn count_failed_attempt(&mut self, reason: &str) {
        let stored = self.edit();
        stored.attempts = stored.attempts.saturating_add(1);
        stored.reason = Some(reason.to_owned());
    }

    pub(crate) fn forget_attempts(&mut self) {
        let stored = self.edit();
        stored.attempts = 0;
        stored.reason = None;
    }

    /// `task` must be marked as completed already.
    pub(crate) fn set_result(&mut self, task: &Task, text: &str) {
        let result = StoredResult { completed_at: task.completed_at, text: text.to_owned() };
        self.edit().result = Some(result);
    }

    /// The bytes to write, unless nothing has changed.
    pub(crate) fn encode(&self) -> Result<Option<Vec<u8>>, Error> {
        let encode = || record::encode_versioned("task's notes", &self.stored);
        Ok(self.is_changed.then(encode).transpose()?)
    }

    fn none(task: &Task) -> Self {
        let stored = Stored {
            created_at: task.created_at,
            inputs: Vec::new(),
            attempts: 0,
            reason: None,
            result: None,
            section: None,
            origin: None,
        };
        Self { id: task.id.clone(), stored, is_changed: false }
    }

    fn edit(&mut self) -> &mut Stored {
        self.is_changed = true;
        &mut self.stored
    }
}

impl Card {
    pub(crate) fn add_notes(&mut self, notes: &Notes) {
        self.attempts = notes.attempts();
        self.reason = notes.reason().filter(|_| !self.task.is_completed()).map(str::to_owned);
        self.result = notes.result(&self.task).map(str::to_owned);
    }
}
