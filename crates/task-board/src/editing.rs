//! The writes that add, edit and delete tasks.
//!
//! An edge enters `blocks` before it enters `dependencies`, and leaves it afterwards. So wherever
//! the writes are cut short, the cascade still finds every dependent.

use std::cell::Cell;
use std::collections::BTreeSet;

use indexmap::IndexMap;
use team_store::Timestamp;

use crate::folder::Folder;
use crate::holds::Hold;
use crate::notes::Notes;
use crate::writes::Writes;
use crate::{Authority, Error, Listing, Priority, Refusal, Task, TaskId};
use crate::{cycle, queue};

/// What [`Board::add`](crate::Board::add) needs to know.
#[derive(Clone, Debug)]
#[must_use]
pub struct NewTask {
    id: Option<TaskId>,
    fields: Edit,
}

/// A change to a task. What it does not mention stays as it is.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    /// A new title.
    pub title: Option<String>,
    /// A new description. An empty one removes it.
    pub description: Option<String>,
    /// A new priority.
    pub priority: Option<Priority>,
    /// Tasks to wait for as well. One that is completed is already met, and only gives its result.
    pub after: Vec<TaskId>,
    /// Tasks to wait for no longer.
    pub not_after: Vec<TaskId>,
}

impl NewTask {
    /// A task of normal priority that waits for nothing, with a generated id.
    pub fn titled(title: impl Into<String>) -> Self {
        Self { id: None, fields: Edit { title: Some(title.into()), ..Edit::default() } }
    }

    /// Chooses the id.
    pub fn id(self, id: impl Into<Option<TaskId>>) -> Self {
        Self { id: id.into(), ..self }
    }

    /// Gives the details.
    pub fn description(mut self, description: impl Into<Option<String>>) -> Self {
        self.fields.description = description.into();
        self
    }

    /// Sets the priority.
    pub fn priority(mut self, priority: Priority) -> Self {
        self.fields.priority = Some(priority);
        self
    }

    /// Adds dependencies, as [`Edit::after`] does.
    pub fn after(mut self, tasks: impl IntoIterator<Item = TaskId>) -> Self {
        self.fields.after.extend(tasks);
        self
    }
}

pub(crate) fn add(
    folder: Folder<'_>,
    new: NewTask,
    now: Timestamp,
) -> Result<(Writes, Task), Error> {
    let mut task = Task::new(new.id.unwrap_or_else(|| TaskId::generate(now)), now);
    if folder.has_file(&task.id)? {
        return Err(Refusal::TaskExists(task.id).into());
    }
    let mut notes = Notes::blank(folder, &task)?;
    let linked = link(folder, &mut task, &mut notes, &new.fields.after)?;
    refuse_cycle_through_new(folder, &task)?;
    set_fields(&mut task, new.fields)?;
    let writes = Writes::default().note(folder, [&notes])?.replace(folder, &linked)?;
    Ok((writes.create(&task)?, task))
}

pub(crate) fn update(
    folder: Folder<'_>,
    id: &TaskId,
    edit: Edit,
    now: Timestamp,
) -> Result<(Writes, Task), Error> {
    let mut task = folder.find(id)?;
    let mut notes = Notes::read(folder, &task)?;
    let mut unlinked = unlink(folder, &mut task, &mut notes, &edit.not_after)?;
    let linked = link(folder, &mut task, &mut notes, &edit.after)?;
    if !edit.after.is_empty() {
        refuse_cycle(folder, &task)?;
    }
    // Nothing could make it wait any more: its worker completes it as soon as its command ends.
    if !linked.is_empty()
        && (task.is_completed() || Hold::of(folder, &task)?.is_some_and(|it| it.is_of_a_worker()))
    {
        return Err(task.unavailable().into());
    }
    // A task named on both sides stays a dependency.
    unlinked.retain(|former| !task.dependencies.contains(&former.id));
    set_fields(&mut task, edit)?;
    task.updated_at = Some(now);
    let writes = Writes::default().note(folder, [&notes])?.replace(folder, &linked)?;
    Ok((writes.replace(folder, [&task])?.replace(folder, &unlinked)?, task))
}

/// Reads the whole board: trusting `blocks` could strand a dependent for good.
pub(crate) fn delete(
    folder: Folder<'_>,
    part: &TaskId,
    by: &Authority,
) -> Result<(Writes, Option<Task>), Error> {
    let listing = folder.list()?;
    // An interrupted delete leaves the id in `blocks` alone. It must not pass for part of another.
    let indexed: Vec<_> = listing.tasks().flat_map(|task| task.blocks.clone()).collect();
    let id = folder.whole_id(part, &indexed)?;
    let task = folder.read(&id)?;

    let waiting = listing.tasks().filter(|other| other.dependencies.contains(&id));
    let blocks = |id: &TaskId| task.as_ref().is_some_and(|task| task.blocks.contains(id));
    let may_be_waiting = listing.damaged_ids().filter(blocks);
    let dependents: Vec<_> = waiting.map(|it| it.id.clone()).chain(may_be_waiting).collect();
    if !dependents.is_empty() {
        return Err(Refusal::HasDependents { task: id, dependents }.into());
    }
    if let Some(task) = task.as_ref().filter(|_| *by != Authority::Force) {
        refuse_loss_of_result(folder, task, &listing)?;
    }
    let others = listing.cards.into_iter().map(|card| card.task).filter(|it| it.id != id);
    let unlinked: Vec<_> = others.filter_map(|mut it| it.unblock(&id).then_some(it)).collect();
    Ok((Writes::default().delete(folder, &id).replace(folder, &unlinked)?, task))
}

fn refuse_loss_of_result(folder: Folder<'_>, task: &Task, listing: &Listing) -> Result<(), Error> {
    if !task.is_completed() || Notes::read(folder, task)?.result(task).is_none() {
        return Ok(());
    }
    let needs_it = |other: &&Task| {
        !other.is_completed()
            && Notes::read(folder, other).is_ok_and(|notes| notes.inputs().contains(&task.id))
    };
    let dependents: Vec<_> = listing.tasks().filter(needs_it).map(|it| it.id.clone()).collect();
    if dependents.is_empty() {
        return Ok(());
    }
    Err(Refusal::ResultNeeded { task: task.id.clone(), dependents }.into())
}

fn set_fields(task: &mut Task, edit: Edit) -> Result<(), Error> {
    if let Some(title) = edit.title {
        if title.trim().is_empty() {
            return Err(Error::invalid("title", &title, "a few words"));
        }
        task.title = title;
    }
    if let Some(description) = edit.description {
        task.description = Some(description).filter(|text| !text.is_empty());
    }
    task.priority = edit.priority.unwrap_or(task.priority);
    Ok(())
}

/// Makes `task` wait for others. Returns those whose `blocks` gained it.
fn link(
    folder: Folder<'_>,
    task: &mut Task,
    notes: &mut Notes,
    after: &[TaskId],
) -> Result<Vec<Task>, Error> {
    let mut linked = IndexMap::new();
    for part in after {
        if *part == task.id {
            return Err(Refusal::Cycle(vec![part.clone(); 2]).into());
        }
        let mut dependency = folder.find(part)?;
        notes.add_input(&dependency.id);
        if dependency.is_completed() {
            continue;
        }
        if !task.dependencies.contains(&dependency.id) {
            task.dependencies.push(dependency.id.clone());
        }
        if !dependency.blocks.contains(&task.id) {
            dependency.blocks.push(task.id.clone());
            linked.insert(dependency.id.clone(), dependency);
        }
    }
    Ok(linked.into_values().collect())
}

/// Ends the wait of `task` for others, which may be missing or unreadable. Returns those whose
/// `blocks` lost it.
fn unlink(
    folder: Folder<'_>,
    task: &mut Task,
    notes: &mut Notes,
    not_after: &[TaskId],
) -> Result<Vec<Task>, Error> {
    let ids = not_after.iter().map(|part| folder.whole_id(part, &task.dependencies));
    let ids = ids.collect::<Result<BTreeSet<_>, _>>()?;
    task.stop_waiting(|id| ids.contains(id));
    notes.remove_inputs(&ids);
    let former = ids.iter().filter(|id| **id != task.id).filter_map(|id| folder.read(id).ok()?);
    Ok(former.filter_map(|mut it| it.unblock(&task.id).then_some(it)).collect())
}

/// A new task closes a cycle only if a stored task already waits for its id, which was missing until
/// now. So where it has many ancestors, we ask whether the id was missing before reading them all.
fn refuse_cycle_through_new(folder: Folder<'_>, new: &Task) -> Result<(), Error> {
    const FEW: usize = 32;
    let ancestors = Cell::new(0);
    let nearby = cycle::find([new.id.clone()], |id| {
        ancestors.set(ancestors.get() + 1);
        if ancestors.get() > FEW { Vec::new() } else { dependencies_of(folder, new, id) }
    });
    if let Some(path) = nearby {
        return Err(Refusal::Cycle(path).into());
    }
    if ancestors.get() > FEW && queue::is_awaited_but_missing(folder, &new.id)? {
        refuse_cycle(folder, new)?;
    }
    Ok(())
}

fn refuse_cycle(folder: Folder<'_>, changed: &Task) -> Result<(), Refusal> {
    match cycle::find([changed.id.clone()], |id| dependencies_of(folder, changed, id)) {
        Some(path) => Err(Refusal::Cycle(path)),
        None => Ok(()),
    }
}

/// What task `id` will wait for once `changed` is written.
fn dependencies_of(folder: Folder<'_>, changed: &Task, id: &TaskId) -> Vec<TaskId> {
    if *id == changed.id {
        return changed.dependencies.clone();
    }
    folder.read(id).ok().flatten().map(|task| task.dependencies).unwrap_or_default()
}
