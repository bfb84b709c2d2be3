//! A *group* is a task of a plan that only stands for its parts. No one works on it: it is completed
//! as soon as it is ready.

use std::collections::HashMap;

use team_store::Timestamp;

use crate::folder::Folder;
use crate::notes::Notes;
use crate::writes::Writes;
use crate::{Error, Task, TaskId};

pub(crate) fn is_group(folder: Folder<'_>, task: &Task) -> bool {
    Notes::read(folder, task).is_ok_and(|notes| notes.is_group())
}

/// Completes the groups among the tasks that have become `ready`, and those that this makes ready.
/// Returns the steps, and the other tasks that are ready after them. `rewritten` are the tasks that
/// earlier steps of the same call write.
///
/// A kill may leave a group ready. The next claim that meets it completes it.
pub(crate) fn complete_ready(
    folder: Folder<'_>,
    mut ready: Vec<TaskId>,
    rewritten: impl IntoIterator<Item = Task>,
    now: Timestamp,
) -> Result<(Writes, Vec<TaskId>), Error> {
    let mut latest: HashMap<_, _> =
        rewritten.into_iter().map(|task| (task.id.clone(), task)).collect();
    let mut writes = Writes::default();
    let mut next = 0;
    while let Some(id) = ready.get(next) {
        let read = |id: &TaskId| latest.get(id).cloned().or_else(|| folder.read(id).ok()?);
        let Some(mut group) = read(id).filter(|task| is_group(folder, task)) else {
            next += 1;
            continue;
        };
        ready.remove(next);
        group.mark_completed(now);
        let mut dependents: Vec<_> = group.blocks.iter().filter_map(read).collect();
        dependents.retain_mut(|task| task.stop_waiting(|id| *id == group.id));
        let is_met = |id: &TaskId| read(id).is_some_and(|task| task.is_completed());
        ready.extend(
            dependents.iter().filter(|task| task.is_ready(is_met)).map(|task| task.id.clone()),
        );
        writes = writes.replace(folder, [&group])?.replace(folder, &dependents)?;
        latest.extend(dependents.into_iter().chain([group]).map(|task| (task.id.clone(), task)));
    }
    Ok((writes, ready))
}
