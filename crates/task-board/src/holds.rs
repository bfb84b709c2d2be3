//! Claims that end with a process.
//!
//! Such a claim has a *hold*: a file of ours that names the claim and its holder. The hold is
//! written before the task is claimed, and counts only while the task still shows that very claim.

use liveness::{Life, Process};
use serde::{Deserialize, Serialize};
use team_store::{Damage, Team, Timestamp, record};

use crate::folder::{Folder, HOLDS};
use crate::notes::Notes;
use crate::slots;
use crate::writes::{Step, Writes};
use crate::{Error, Task, TaskId};

/// What a claim ends with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ClaimHolder {
    pub(crate) process: Process,
    #[serde(flatten)]
    pub(crate) kind: HolderKind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(crate) enum HolderKind {
    /// It runs a command for the task, and allows this many attempts. Its claim ends with the task's
    /// slot, whose kernel locks speak for the command too, and on any host.
    Worker { max_attempts: u32 },
    /// The claim ends with the process, and also with this agent's session, which a process that
    /// runs several outlives.
    Client { agent: Option<String> },
}

/// What a worker's command has said of its own task. The worker has the last word.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HandedIn {
    /// That it is complete, perhaps with a result.
    Result(Option<String>),
    /// That it has failed, and why.
    Failure(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hold {
    claim: Option<String>,
    pub(crate) holder: ClaimHolder,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    handed_in: Option<HandedIn>,
}

impl Hold {
    pub(crate) fn read(folder: Folder<'_>, id: &TaskId) -> Result<Option<Self>, Damage> {
        record::read_versioned(&folder.extra_for(HOLDS, id))
    }

    /// The hold of the task's present claim.
    pub(crate) fn of(folder: Folder<'_>, task: &Task) -> Result<Option<Self>, Damage> {
        if !task.is_claimed() {
            return Ok(None);
        }
        Ok(Self::read(folder, &task.id)?.filter(|hold| hold.claim == task.claim_token()))
    }

    /// Whether its holder is known to have ended. A worker's command may still run.
    pub(crate) fn has_lost_holder(&self, team: &Team, id: &TaskId) -> bool {
        let has_ended = |agent: &String| team.store().life_of(agent) == Life::Dead;
        match &self.holder.kind {
            HolderKind::Worker { .. } => slots::is_vacant(Folder::of(team), id),
            HolderKind::Client { agent } => {
                self.holder.process.life() == Life::Dead || agent.as_ref().is_some_and(has_ended)
            }
        }
    }

    pub(crate) fn is_of_a_worker(&self) -> bool {
        matches!(self.holder.kind, HolderKind::Worker { .. })
    }

    fn write(&self, folder: Folder<'_>, id: &TaskId) -> Result<Writes, Error> {
        let bytes = record::encode_versioned("hold", self)?;
        Ok(Writes::default().write(vec![(folder.extra_for(HOLDS, id), bytes)]))
    }
}

pub(crate) fn record(
    folder: Folder<'_>,
    claimed: &Task,
    holder: &ClaimHolder,
) -> Result<Writes, Error> {
    // This refuses to replace a file that a newer release wrote.
    Hold::read(folder, &claimed.id)?;
    let hold = Hold { claim: claimed.claim_token(), holder: holder.clone(), handed_in: None };
    hold.write(folder, &claimed.id)
}

/// Replaces what has been handed in under the task's claim.
pub(crate) fn hand_in(
    folder: Folder<'_>,
    task: &Task,
    handed_in: Option<HandedIn>,
) -> Result<Writes, Error> {
    match Hold::of(folder, task)? {
        Some(hold) => Hold { handed_in, ..hold }.write(folder, &task.id),
        None => Ok(Writes::default()),
    }
}

#[cfg(feature = "watch")]
pub(crate) fn handed_in(folder: Folder<'_>, task: &Task) -> Result<Option<HandedIn>, Damage> {
    Ok(Hold::of(folder, task)?.and_then(|hold| hold.handed_in))
}

pub(crate) fn discard(folder: Folder<'_>, id: &TaskId) -> Step {
    Step::Discard(folder.extra_for(HOLDS, id))
}

/// The holds whose holders have ended, and of whose work nothing runs any more. This needs no lock
/// on the board, and may take seconds, because it ends what a killed worker's command left running.
pub(crate) fn find_ended(team: &Team) -> Result<Vec<(TaskId, Hold)>, Error> {
    let folder = Folder::of(team);
    let mut ended = Vec::new();
    for id in folder.ids_in(HOLDS)? {
        // Most holds are those of live workers, and this spares reading them.
        if slots::is_occupied(folder, &id) {
            continue;
        }
        let hold = match Hold::read(folder, &id) {
            Ok(Some(hold)) if hold.is_of_a_worker() => clear_slot(folder, &id),
            Ok(hold) => hold.filter(|hold| hold.has_lost_holder(team, &id)),
            Err(damage) => {
                folder.warn(damage);
                None
            }
        };
        ended.extend(hold.map(|hold| (id, hold)));
    }
    Ok(ended)
}

/// Ends what a killed worker's command left running, and returns that worker's hold. Returns `None`
/// if a worker is alive after all, or if something of the command may still run.
fn clear_slot(folder: Folder<'_>, id: &TaskId) -> Option<Hold> {
    let cleared = || {
        let Some(slot) = slots::take(folder, id)? else { return Ok(None) };
        // Read while the slot is ours, so that it cannot be the hold of a worker who came since.
        let hold = Hold::read(folder, id)?.filter(Hold::is_of_a_worker);
        slot.release()?;
        Ok::<_, Error>(hold)
    };
    cleared().map_err(|error| folder.warn(error)).ok()?
}

/// Ends the claim of a holder that [has ended](find_ended), which counts as a failed attempt.
/// Returns the task, unless it had moved on without that holder.
pub(crate) fn end_claim(
    folder: Folder<'_>,
    id: &TaskId,
    hold: &Hold,
    now: Timestamp,
) -> Result<(Writes, Option<Task>), Error> {
    if Hold::read(folder, id)?.is_none_or(|present| present.claim != hold.claim) {
        return Ok((Writes::default(), None));
    }
    let is_held = |task: &Task| task.is_claimed() && task.claim_token() == hold.claim;
    let Some(mut task) = folder.read(id)?.filter(is_held) else {
        return Ok((Writes::default().then(discard(folder, id)), None));
    };
    let ClaimHolder { process, kind } = &hold.holder;
    let mut notes = Notes::read(folder, &task)?;
    // Work that was finished is no failed attempt. The next worker lands it.
    let is_finished = folder.history(id).read().is_ok_and(|past| past.has_finished_work());
    if !is_finished {
        notes.count_failed_attempt(&format!("its holder, {process}, ended without finishing it"));
    }
    if matches!(kind, HolderKind::Worker { max_attempts } if !is_finished && notes.attempts() >= *max_attempts)
    {
        task.mark_failed(now);
    } else {
        task.mark_pending(now);
    }
    let writes = Writes::default().note(folder, [&notes])?.replace(folder, [&task])?;
    Ok((writes.then(discard(folder, id)), Some(task)))
}
