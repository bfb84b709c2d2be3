//! Making all the changes of an import, or none of them.
//!
//! Many files cannot change in one step. So all that is to be done is first written to one file,
//! the *journal*, and from then on the import counts as made. If it is killed after that, the next
//! call on the board finds the journal and finishes the work before it does its own.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use team_store::record;

use crate::folder::Folder;
use crate::notes::{Notes, Origin};
use crate::passages;
use crate::writes::Writes;
use crate::{Error, Task, TaskId};

const JOURNAL: &str = "import";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Journal {
    /// The new tasks, as yet without dependencies.
    pub(super) tasks: Vec<Task>,
    /// Pairs of a task as it was and as it is to be, but for its dependencies.
    pub(super) edits: Vec<(Task, Task)>,
    pub(super) dropped: Vec<TaskId>,
    /// Pairs of a task and one that it is to wait for.
    pub(super) edges: Vec<(TaskId, TaskId)>,
    /// Pairs of a task and one that it is to wait for no longer.
    pub(super) cut_edges: Vec<(TaskId, TaskId)>,
    pub(super) sections: BTreeMap<TaskId, Option<String>>,
    pub(super) origins: BTreeMap<TaskId, Origin>,
    /// The passages that the board does not have yet.
    pub(super) passages: Vec<String>,
}

impl Journal {
    /// The steps that make the import, and the tasks that it adds.
    pub(super) fn into_writes(self, folder: Folder<'_>) -> Result<(Writes, Vec<Task>), Error> {
        let path = folder.extra(JOURNAL);
        let bytes = record::encode_versioned("plan", &self)?;
        let (writes, added) = self.carry_out(folder)?;
        if writes.steps.is_empty() {
            return Ok((writes, added));
        }
        let journal = Writes::default().write(vec![(path.clone(), bytes)]);
        Ok((journal.followed_by(writes).remove(path), added))
    }

    /// The writes for whatever is not on the board yet. Other programs may have changed the board
    /// since the journal was written, and their changes stand.
    fn carry_out(self, folder: Folder<'_>) -> Result<(Writes, Vec<Task>), Error> {
        let mut board = Changes { folder, tasks: IndexMap::new(), changed: HashSet::new() };
        for task in self.tasks {
            if !folder.has_file(&task.id)? {
                let notes = Notes::blank(folder, &task)?;
                board.tasks.insert(task.id.clone(), (task, notes));
            }
        }
        let new_count = board.tasks.len();
        for (id, section) in self.sections {
            board.edit_notes(&id, |notes| notes.set_section(section))?;
        }
        for (id, origin) in self.origins {
            board.edit_notes(&id, |notes| notes.set_origin(origin))?;
        }
        for (before, after) in self.edits {
            board.apply_edit(&before, after)?;
        }
        board.cut(self.cut_edges)?;
        board.link(self.edges)?;

        let Changes { mut tasks, changed, .. } = board;
        let dropped: HashSet<_> = self.dropped.iter().collect();
        tasks.retain(|id, _| !dropped.contains(id));
        let writes = Writes::default().write(passages::files(folder, self.passages));
        let writes = writes.note(folder, tasks.values().map(|(_, notes)| notes))?;
        let mut added: Vec<_> = tasks.into_values().map(|(task, _)| task).collect();
        let old = added.split_off(new_count);
        let writes =
            writes.replace(folder, old.iter().filter(|task| changed.contains(&task.id)))?;
        let mut writes = writes.replace(folder, &added)?;
        for id in &self.dropped {
            if folder.read(id)?.is_none_or(|task| !task.is_claimed() && !task.is_completed()) {
                writes = writes.delete(folder, id);
            }
        }
        Ok((writes.and_drop_queue(folder), added))
    }
}

pub(crate) fn is_unfinished(folder: Folder<'_>) -> Result<bool, Error> {
    Ok(state_file::probe(&folder.extra(JOURNAL))?.is_some())
}

pub(crate) fn resume(folder: Folder<'_>) -> Result<Writes, Error> {
    let path = folder.extra(JOURNAL);
    let Some(journal) = record::read_versioned::<Journal>(&path)? else {
        return Ok(Writes::default());
    };
    Ok(journal.carry_out(folder)?.0.remove(path))
}

/// The tasks that an import touches, each read when it is first needed. The new ones come first.
struct Changes<'a> {
    folder: Folder<'a>,
    tasks: IndexMap<TaskId, (Task, Notes)>,
    changed: HashSet<TaskId>,
}

impl Changes<'_> {
    fn get(&mut self, id: &TaskId) -> Result<Option<&mut (Task, Notes)>, Error> {
        if !self.tasks.contains_key(id)
            && let Some(task) = self.folder.read(id)?
        {
            let notes = Notes::read(self.folder, &task)?;
            self.tasks.insert(id.clone(), (task, notes));
        }
        Ok(self.tasks.get_mut(id))
    }

    fn edit_notes(&mut self, id: &TaskId, edit: impl FnOnce(&mut Notes)) -> Result<(), Error> {
        if let Some((_, notes)) = self.get(id)? {
            edit(notes);
        }
        Ok(())
    }

    /// `edit` returns whether it has changed the task.
    fn edit(&mut self, id: &TaskId, edit: impl FnOnce(&mut Task) -> bool) -> Result<(), Error> {
        if self.get(id)?.is_some_and(|(task, _)| edit(task)) {
            self.changed.insert(id.clone());
        }
        Ok(())
    }

    fn apply_edit(&mut self, before: &Task, after: Task) -> Result<(), Error> {
        let id = &before.id;
        let freed = if after.is_completed() { before.blocks.as_slice() } else { &[] };
        self.edit(id, |task| {
            let is_untouched = (task.status, task.updated_at) == (before.status, before.updated_at);
            if is_untouched {
                let dependencies = std::mem::take(&mut task.dependencies);
                let blocks = std::mem::take(&mut task.blocks);
                *task = after;
                (task.dependencies, task.blocks) = (dependencies, blocks);
            }
            is_untouched
        })?;
        if self.get(id)?.is_some_and(|(task, _)| task.is_completed()) {
            for dependent in freed {
                self.edit(dependent, |task| task.stop_waiting(|other| other == id))?;
            }
        }
        Ok(())
    }

    fn cut(&mut self, edges: Vec<(TaskId, TaskId)>) -> Result<(), Error> {
        let reversed = Vec::from_iter(edges.iter().map(|(a, b)| (b.clone(), a.clone())));
        for (dependent, dependencies) in grouped(edges) {
            let dependencies = BTreeSet::from_iter(dependencies);
            self.edit_notes(&dependent, |notes| notes.remove_inputs(&dependencies))?;
            self.edit(&dependent, |task| task.stop_waiting(|id| dependencies.contains(id)))?;
        }
        for (dependency, dependents) in grouped(reversed) {
            self.edit(&dependency, |task| {
                task.blocks.extract_if(.., |id| dependents.contains(id)).count() > 0
            })?;
        }
        Ok(())
    }

    /// A completed task only gives its result. One that is missing, because it is deferred, is waited for.
    fn link(&mut self, edges: Vec<(TaskId, TaskId)>) -> Result<(), Error> {
        let mut reversed = Vec::new();
        for (dependent, dependencies) in grouped(edges) {
            if self.get(&dependent)?.is_none() {
                continue;
            }
            self.edit_notes(&dependent, |notes| notes.add_inputs(&dependencies))?;
            let mut unmet = IndexSet::new();
            for dependency in dependencies {
                if self.get(&dependency)?.is_none_or(|(task, _)| !task.is_completed()) {
                    reversed.push((dependency.clone(), dependent.clone()));
                    unmet.insert(dependency);
                }
            }
            self.edit(&dependent, |task| extend(&mut task.dependencies, unmet))?;
        }
        for (dependency, dependents) in grouped(reversed) {
            self.edit(&dependency, |task| extend(&mut task.blocks, dependents))?;
        }
        Ok(())
    }
}

fn grouped(pairs: Vec<(TaskId, TaskId)>) -> IndexMap<TaskId, IndexSet<TaskId>> {
    let mut groups = IndexMap::<_, IndexSet<_>>::new();
    for (first, second) in pairs {
        groups.entry(first).or_default().insert(second);
    }
    groups
}

/// Adds to `list` those that it lacks, and returns whether there were any.
fn extend(list: &mut Vec<TaskId>, more: IndexSet<TaskId>) -> bool {
    let present: HashSet<_> = list.iter().collect();
    let lacking: Vec<_> = more.into_iter().filter(|id| !present.contains(id)).collect();
    let has_changed = !lacking.is_empty();
    list.extend(lacking);
    has_changed
}
