//! Making and ending claims. Unlike [`progress`], these calls take the board's lock themselves.

use state_file::Reader;
use team_store::{AgentId, Damage, Team, Topology};

use crate::folder::Folder;
use crate::holds::{self, Hold};
use crate::progress::{self, Claimant};
use crate::queue::Freshness;
use crate::transaction::change;
use crate::writes::Writes;
use crate::{Error, NextClaim, Refusal, Task, TaskId, abandoned, next};

/// One try at the next task that `may_take` accepts.
pub(crate) fn claim_next(
    team: &Team,
    claimant: Claimant<'_>,
    may_take: &mut dyn FnMut(&Task) -> Result<bool, Error>,
    freshness: Freshness,
) -> Result<NextClaim, Error> {
    loop {
        let decide =
            |folder: Folder<'_>, now| next::claim_next(folder, claimant, may_take, freshness, now);
        if let Some(outcome) = change(team, decide)? {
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
            if Hold::of(folder, &task)?.is_none() && abandoned::find(team, &task).is_some() =>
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
