//! The right to run a command for a task.
//!
//! A worker takes the task's [`Slot`] before it claims the task, and frees it after the task has
//! moved on. So a worker's claim on a task whose slot is free belongs to a worker that was killed.

use job_slot::{Concern, Name, Slot, SlotState, Take};
use state_file::Writer;

use crate::folder::Folder;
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

/// Why the live worker that has the slot is not getting on with the task, if it has said.
pub(crate) fn concern(folder: Folder<'_>, id: &TaskId) -> Option<Concern> {
    match slot(folder, id).ok()?.state().ok()? {
        SlotState::Held(holder) => holder?.concern().cloned(),
        SlotState::Free | SlotState::Abandoned(_) => None,
    }
}

/// Takes the slot, unless it is another's or something of an earlier command may still run.
pub(crate) fn take(folder: Folder<'_>, id: &TaskId) -> Result<Option<job_slot::Hold>, Error> {
    Writer::unsynced().private().create_dir(&folder.extra(SLOTS))?;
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
    Ok(Slot::new(&folder.extra(SLOTS), &Name::parse(id.as_str())?))
}
