//! Making a task pending again, after it has failed or was wrongly completed.

use indexmap::IndexMap;
use team_store::Timestamp;

use crate::folder::Folder;
use crate::groups::is_group;
use crate::notes::Notes;
use crate::writes::Writes;
use crate::{Error, Refusal, Status, Task, TaskId};

/// How [`Board::retry`](crate::Board::retry) is to go about it.
#[derive(Clone, Debug, Default)]
pub struct Retry {
    /// What the next attempt at each task is told, such as the answer to its question.
    pub note: Option<String>,
    /// Whether a completed task is reopened too. Its dependents that have not begun wait for it again.
    pub reopens_completed: bool,
}

/// The dependents are written first, so that none is ready too early. The notes are written last, so
/// that a kill cannot leave a task failed without its reason.
pub(crate) fn retry(
    folder: Folder<'_>,
    mut tasks: Vec<Task>,
    how: &Retry,
    now: Timestamp,
) -> Result<(Writes, Vec<Task>), Error> {
    let may_retry =
        |task: &&Task| task.has_failed() || task.is_completed() && how.reopens_completed;
    if let Some(task) = tasks.iter().find(|task| !may_retry(task)) {
        let refusal = if task.is_completed() { Refusal::Completed } else { Refusal::NotFailed };
        return Err(refusal(task.id.clone()).into());
    }
    add_completed_groups(folder, &mut tasks)?;
    let dependents = wait_again(folder, &mut tasks)?;
    let mut all_notes = Vec::new();
    for task in &mut tasks {
        let mut notes = Notes::read(folder, task)?;
        let failure = notes.reason().filter(|_| task.has_failed());
        tell_next_attempt(folder, &task.id, failure, how.note.as_deref())?;
        notes.forget_attempts();
        all_notes.push(notes);
        task.mark_pending(now);
    }
    let writes = Writes::default().replace(folder, &dependents)?.replace(folder, &tasks)?;
    Ok((writes.note(folder, &all_notes)?, tasks))
}

/// A group is completed only while its parts are. It goes before them, so that it is written first.
fn add_completed_groups(folder: Folder<'_>, tasks: &mut Vec<Task>) -> Result<(), Error> {
    let mut dependents: Vec<_> = tasks.iter().flat_map(|task| task.blocks.clone()).collect();
    while let Some(id) = dependents.pop() {
        let is_new = tasks.iter().all(|task| task.id != id);
        let is_wanted = |task: &Task| is_new && task.is_completed() && is_group(folder, task);
        if let Some(group) = folder.read(&id)?.filter(is_wanted) {
            dependents.extend(group.blocks.iter().cloned());
            tasks.insert(0, group);
        }
    }
    Ok(())
}

/// Puts each completed one of `tasks` back among the dependencies of those that are to be pending.
/// Returns the dependents that are not among `tasks`.
fn wait_again(folder: Folder<'_>, tasks: &mut [Task]) -> Result<Vec<Task>, Error> {
    let completed = tasks.iter().filter(|task| task.is_completed());
    let edges =
        completed.flat_map(|task| task.blocks.iter().map(|id| (id.clone(), task.id.clone())));
    let mut others = IndexMap::new();
    for (id, dependency) in edges.collect::<Vec<_>>() {
        let dependent = match tasks.iter_mut().find(|task| task.id == id) {
            Some(retried) => retried,
            None => {
                let is_to_come = |task: &Task| task.status == Status::Pending || task.has_failed();
                let Some(dependent) = folder.read(&id)?.filter(is_to_come) else { continue };
                others.entry(id).or_insert(dependent)
            }
        };
        if !dependent.dependencies.contains(&dependency) {
            dependent.dependencies.push(dependency);
        }
    }
    Ok(others.into_values().collect())
}

/// Keeps the reason for a `failure` that no worker has recorded, and the `note`.
fn tell_next_attempt(
    folder: Folder<'_>,
    id: &TaskId,
    failure: Option<&str>,
    note: Option<&str>,
) -> Result<(), Error> {
    let history = folder.history(id);
    if let Some(reason) = failure
        && history.read()?.last_since_reopening().is_none()
    {
        history.reopen(Some(&format!("It was marked as failed: {reason}")))?;
    }
    Ok(history.reopen(note)?)
}
