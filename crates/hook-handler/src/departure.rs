//! Agents that have gone leave the roster at once, and give up their names much later.

use std::time::{Duration, SystemTime};

use agents::AgentRecord;
use liveness::Life;
use state_file::Name;
use team_mail::Inbox;
use team_store::{AgentId, Team};

use crate::arrival::MEMBER_TYPE;
use crate::{Error, Handler};

/// A session that is resumed within this time has its name back.
const NAME_KEPT: Duration = Duration::from_hours(30 * 24);

/// Every session's start reads all the names, so a flood of headless runs must not leave its own.
const MAX_NAMES_KEPT: usize = 100;

/// Takes the dead among `everyone` off the roster, unless mail was sent to them alone or they have
/// a claim, and forgets the oldest of those who are on it no longer.
pub(crate) fn sweep(
    handler: &Handler,
    team: Option<&Team>,
    everyone: &[AgentRecord],
    now: SystemTime,
) -> Result<(), Error> {
    let mut dead: Vec<&AgentRecord> =
        everyone.iter().filter(|it| it.life() == Life::Dead).collect();
    if dead.is_empty() {
        return Ok(());
    }
    let roster = match team {
        Some(team) => drop_from_roster(handler, team, &dead)?,
        None => Vec::new(),
    };
    for agent in dead.iter().filter(|agent| agent.gone_since().is_none()) {
        note_as_missed(handler, agent, now)?;
    }

    dead.retain(|agent| !roster.iter().any(|member| member == agent.name.as_str()));
    // An agent that no hook has seen has no time, and is the first to be forgotten.
    let last_known =
        |agent: &AgentRecord| agent.seen.as_ref().map(|_| agent.gone_since().unwrap_or(now));
    dead.sort_by_key(|agent| std::cmp::Reverse(last_known(agent)));
    for (rank, agent) in dead.iter().enumerate() {
        let is_old = last_known(agent)
            .is_some_and(|time| now.duration_since(time).is_ok_and(|age| age > NAME_KEPT));
        if is_old || rank >= MAX_NAMES_KEPT {
            forget(handler, team, &agent.name)?;
        }
    }
    Ok(())
}

/// Nothing may grow with past sessions, and the next agent of this name must find nothing of theirs.
fn forget(handler: &Handler, team: Option<&Team>, name: &Name) -> Result<(), Error> {
    if let Some(team) = team {
        Inbox::of(team, &name.as_str().parse()?).discard()?;
    }
    if handler.agents.forget(name)? {
        // Signals are only for show, and their folder may not even be there.
        let _ = handler.signal_log(name.as_str()).and_then(|log| log.remove());
    }
    Ok(())
}

/// Returns the members that are left.
fn drop_from_roster(
    handler: &Handler,
    team: &Team,
    dead: &[&AgentRecord],
) -> Result<Vec<String>, Error> {
    let members = team.config()?.members;
    let is_dead = |id: &str| dead.iter().any(|agent| agent.name.as_str() == id);
    let leaving = members.iter().filter(|it| it.agent_type == MEMBER_TYPE && is_dead(&it.agent_id));
    let leaving: Vec<AgentId> = leaving.filter_map(|it| it.agent_id.parse().ok()).collect();
    let mut left: Vec<String> = members.into_iter().map(|member| member.agent_id).collect();
    if leaving.is_empty() {
        return Ok(left);
    }
    let has_mail = |agent: &AgentId| Inbox::of(team, agent).has_direct_mail();
    for id in task_board::Board::of(team).remove_idle_members(&leaving, has_mail)? {
        // It may have been resumed since we looked. It is named before it checks the roster, so
        // either it sees that it was dropped, or we see here that it is back.
        if handler.agents.life(id.as_str()) == Life::Dead {
            left.retain(|member| member != id.as_str());
        } else {
            crate::arrival::join(team, id.as_str())?;
        }
    }
    Ok(left)
}

fn note_as_missed(handler: &Handler, agent: &AgentRecord, now: SystemTime) -> Result<(), Error> {
    let current = handler.agents.get(&agent.name)?.filter(|current| current == agent);
    if let Some(mut seen) = current.and_then(|current| current.seen) {
        seen.missed_since = Some(now);
        handler.agents.record_seen(&agent.name, &seen)?;
    }
    Ok(())
}
