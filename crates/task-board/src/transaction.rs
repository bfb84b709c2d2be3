//! Looking at the board, and changing it, under its lock.

use state_file::Reader;
use team_store::{AgentId, Damage, Team, Timestamp, Topology};

use crate::folder::{Folder, HOLDS, NOTES};
use crate::holds::{self, Hold};
use crate::notes::Notes;
use crate::progress::{self, Claimant};
use crate::queue::Freshness;
use crate::writes::Writes;
use crate::{Card, Error, Listing, NextClaim, Refusal, Task, TaskId};
use crate::{abandoned, importing, next, slots};

/// Reads the board under its shared lock.
pub(crate) fn look<T>(
    team: &Team,
    read: impl FnOnce(Folder<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let lock = team.lock_to_read(team.tasks_dir())?;
    if !importing::is_unfinished(Folder::of(team))? {
        return read(Folder::of(team));
    }
    drop(lock);
    change(team, |folder, _| Ok((Writes::default(), read(folder)?)))
}

/// Has `decide` work out some writes, and applies them, all under the board's exclusive lock.
/// Nothing is written for a call that has been cancelled by the time `decide` returns.
pub(crate) fn change<T>(
    team: &Team,
    decide: impl FnOnce(Folder<'_>, Timestamp) -> Result<(Writes, T), Error>,
) -> Result<T, Error> {
    let lock = team.lock_to_write(team.tasks_dir())?;
    let folder = Folder::of(team);
    if importing::is_unfinished(folder)? {
        importing::resume(folder)?.apply(folder, lock.writer())?;
    }
    let (writes, outcome) = decide(folder, team.store().now())?;
    team.require_not_cancelled()?;
    writes.apply(folder, lock.writer()).map(|()| outcome)
}

/// Every task, with what our own files add to the unfinished ones.
pub(crate) fn list(folder: Folder<'_>) -> Result<Listing, Error> {
    let mut listing = folder.list()?;
    listing.damaged.iter().for_each(|damage| folder.warn(damage));
    let mut with_files = folder.ids_in(NOTES)?;
    with_files.extend(folder.ids_in(HOLDS)?);
    with_files.sort_unstable();
    for card in listing.cards.iter_mut().filter(|card| !card.task.is_completed()) {
        if with_files.binary_search(&card.task.id).is_ok() {
            fill_in(folder, card);
        }
    }
    Ok(listing)
}

/// Adds what our own files know of the task. The card is of use without, so damage only warns.
pub(crate) fn fill_in(folder: Folder<'_>, card: &mut Card) {
    match Notes::read(folder, &card.task) {
        Ok(notes) => card.add_notes(&notes),
        Err(damage) => folder.warn(damage),
    }
    match Hold::of(folder, &card.task) {
        Ok(None) => {}
        Ok(Some(hold)) => {
            card.concern =
                hold.is_of_a_worker().then(|| slots::concern(folder, &card.task.id)).flatten();
            card.holder = Some(hold.holder.process);
        }
        Err(damage) => folder.warn(damage),
    }
}

/// One try at the next task that `may_take` accepts.
pub(crate) fn claim_next(
    team: &Team,
    claimant: Claimant<'_>,
    may_take: &mut dyn FnMut(&Task) -> Result<bool, Error>,
    freshness: Freshness,
) -> Result<NextClaim, Error> {
    loop {
        let try_once =
            |folder: Folder<'_>, now| next::claim_next(folder, claimant, may_take, freshness, now);
        if let Some(outcome) = change(team, try_once)? {
            return Ok(outcome);
        }
    }
}

/// Ends every claim whose holder has ended. Returns those tasks, which are now pending or failed.
pub(crate) fn reclaim(team: &Team) -> Result<Vec<Task>, Error> {
    let mut tasks = Vec::new();
    for (id, hold) in holds::find_ended(team)? {
        match change(team, |folder, now| holds::end_claim(folder, &id, &hold, now)) {
            Ok(task) => tasks.extend(task),
            Err(error @ (Error::Damaged(_) | Error::TooLarge { .. })) => team.store().warn(error),
            Err(error) => return Err(error),
        }
    }
    Ok(tasks)
}

/// Releases a plain claim if its owner has still gone now that the board is locked.
pub(crate) fn release_abandoned(team: &Team, id: &TaskId) -> Result<(), Error> {
    change(team, |folder, now| match folder.read(id)? {
        Some(task)
            if Hold::of(folder, &task)?.is_none() && abandoned::judge(team, &task).is_some() =>
        {
            Ok((progress::release(folder, task, now)?.0, ()))
        }
        _ => Ok((Writes::default(), ())),
    })
}

/// Refuses an agent whom the team's topology keeps from claiming.
pub(crate) fn require_right_to_claim(team: &Team, agent: &AgentId) -> Result<(), Error> {
    let config = team.config()?;
    if config.topology != Some(Topology::Hierarchical) || config.leader == agent.as_str() {
        return Ok(());
    }
    let path = team.store().root().join(format!("agents/{agent}.json"));
    let profile = Reader::record().refuse_links().json::<serde_json::Value>(&path);
    let profile = profile.map_err(|error| Damage::of(&path, error))?.unwrap_or_default();
    match profile["role"].as_str() {
        Some("leader" | "task-manager") => Ok(()),
        _ => Err(Refusal::MayNotClaim(agent.clone()).into()),
    }
}
