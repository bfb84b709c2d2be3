//! The right to run a command for a task.
//!
//! A worker takes the task's [`Slot`] before it claims the task, and frees it after the task has
//! moved on. So a worker's claim on a task whose slot is free belongs to a worker that was killed.

use job_runner::{Name, Slot, Take};
use state_file::Writer;
use team_store::modes;

use crate::folder::Folder;
use crate::holds::Hold;
use crate::{Error, TaskId};

const SLOTS: &str = "running";

/// Whether a live worker has the slot.
pub(crate) fn is_occupied(folder: Folder<'_>, id: &TaskId) -> bool {
    slot(folder, id).is_ok_and(|slot| slot.is_held().unwrap_or(false))
}

/// Whether no live worker has it. If the slot cannot be probed, it is neither this nor occupied.
pub(crate) fn is_vacant(folder: Folder<'_>, id: &TaskId) -> bool {
    slot(folder, id).is_ok_and(|slot| slot.is_held().is_ok_and(|is_held| !is_held))
}

/// Ends what a killed worker's command left running, and returns that worker's hold. Returns `None`
/// if a worker is alive after all, or if something of the command may still run.
pub(crate) fn clear(folder: Folder<'_>, id: &TaskId) -> Option<Hold> {
    let cleared = || {
        let Some(slot) = take(folder, id)? else { return Ok(None) };
        // Read while the slot is ours, so that it cannot be the hold of a worker who came since.
        let hold = Hold::read(folder, id)?.filter(|hold| hold.holder.max_attempts.is_some());
        slot.release()?;
        Ok::<_, Error>(hold)
    };
    cleared().map_err(|error| folder.warn(error)).ok()?
}

/// Asks the worker that runs a command for the task, if any does, to stop that.
pub(crate) fn interrupt(folder: Folder<'_>, id: &TaskId) {
    // No worker can have an id that is no file name.
    if let Ok(Err(error)) = slot(folder, id).map(|slot| slot.request_cancel()) {
        folder.warn(error);
    }
}

/// Takes the slot, unless it is another's or something of an earlier command may still run.
pub fn take(folder: Folder<'_>, id: &TaskId) -> Result<Option<job_runner::Hold>, Error> {
    let dir = &*folder.ours(SLOTS);
    modes::inherit([dir], || Writer::unsynced().create_dir(dir))?;
    Ok(match slot(folder, id)?.try_take()? {
        Take::Taken(hold) => Some(*hold),
        Take::Busy => None,
        Take::Survivor(what) => {
            folder.warn(format_args!("task {id} cannot be run again yet: {what}"));
            None
        }
    })
}

fn slot(folder: Folder<'_>, id: &TaskId) -> Result<Slot, Error> {
    Ok(Slot::new(&folder.ours(SLOTS), &Name::parse(id.as_str())?))
}
