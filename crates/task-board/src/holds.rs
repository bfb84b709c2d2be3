//! Claims that end with a process.
//!
//! Such a claim has a *hold*: a file of ours that names the claim and its holder. The hold is
//! written before the task is claimed, and counts only while the task still shows that very claim.

use liveness::{Life, Process};
use serde::{Deserialize, Serialize};
use team_store::{Damage, Team, Timestamp, record};

use crate::folder::{Folder, HOLDS};
use crate::notes::Notes;
use crate::plan::{Plan, Step};
use crate::slots;
use crate::{Error, Task, TaskId};

/// What a claim ends with.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Holder {
    /// The claim ends with this process.
    pub process: Process,
    /// The claim also ends with this agent's session, which a process that runs several outlives.
    pub agent: Option<String>,
    /// Set by a worker that runs a command for the task, to the attempts that it allows. Its claim
    /// ends with the task's slot, whose kernel locks speak for the command too, and on any host.
    pub max_attempts: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Hold {
    claim: Option<String>,
    pub(crate) holder: Holder,
}

impl Hold {
    pub(crate) fn read(folder: Folder<'_>, id: &TaskId) -> Result<Option<Self>, Damage> {
        record::read_versioned(&folder.ours_for(HOLDS, id))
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
        let Holder { process, agent, max_attempts } = &self.holder;
        if max_attempts.is_some() {
            return slots::is_vacant(Folder::of(team), id);
        }
        process.life() == Life::Dead
            || agent.as_ref().is_some_and(|agent| team.store().life_of(agent) == Life::Dead)
    }
}

pub(crate) fn record(folder: Folder<'_>, claimed: &Task, holder: &Holder) -> Result<Plan, Error> {
    Hold::read(folder, &claimed.id)?;
    let hold = Hold { claim: claimed.claim_token(), holder: holder.clone() };
    let bytes = record::encode_versioned("hold", &hold)?;
    Ok(Plan::default().write(vec![(folder.ours_for(HOLDS, &claimed.id), bytes)]))
}

pub(crate) fn discard(folder: Folder<'_>, id: &TaskId) -> Step {
    Step::Discard(folder.ours_for(HOLDS, id))
}

/// The holds whose holders have ended, and of whose work nothing runs any more. This needs no lock
/// on the board, and may take seconds, because it ends what a killed worker's command left running.
pub(crate) fn find_ended(team: &Team) -> Result<Vec<(TaskId, Hold)>, Error> {
    let (folder, mut ended) = (Folder::of(team), Vec::new());
    for id in folder.ids_in(HOLDS)? {
        // Most holds are those of live workers, and this spares reading them.
        if slots::is_occupied(folder, &id) {
            continue;
        }
        let hold = match Hold::read(folder, &id) {
            Ok(Some(hold)) if hold.holder.max_attempts.is_some() => slots::clear(folder, &id),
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

/// Ends the claim of a holder that [has ended](find_ended), which counts as a failed attempt.
/// Returns the task, unless it had moved on without that holder.
pub(crate) fn end_claim(
    folder: Folder<'_>,
    id: &TaskId,
    hold: &Hold,
    now: Timestamp,
) -> Result<(Plan, Option<Task>), Error> {
    if Hold::read(folder, id)?.is_none_or(|present| present.claim != hold.claim) {
        return Ok((Plan::default(), None));
    }
    let is_held = |task: &Task| task.is_claimed() && task.claim_token() == hold.claim;
    let Some(mut task) = folder.read(id)?.filter(is_held) else {
        return Ok((Plan::default().then(discard(folder, id)), None));
    };
    let Holder { process, max_attempts, .. } = &hold.holder;
    let mut notes = Notes::read(folder, &task)?;
    notes.count_failed_attempt(&format!("its holder, {process}, ended without finishing it"));
    if max_attempts.is_some_and(|max| notes.attempts() >= max) {
        task.mark_failed(now);
    } else {
        task.mark_pending(now);
    }
    let plan = Plan::default().note(folder, [&notes])?.replace(folder, [&task])?;
    Ok((plan.then(discard(folder, id)), Some(task)))
}
