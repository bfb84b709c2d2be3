//! Joining and leaving.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use state_file::Name;

use crate::locking::FolderLock;
use crate::record::{self, WRITER};
use crate::{AgentId, Config, Error, Member, Refusal, Team, Timestamp};

/// That a member has left. Anyone may claim a task, so the roster alone cannot show that.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Departure {
    left_at: Timestamp,
}

/// Returns whether the member is new.
pub(crate) fn join(team: &Team, lock: &FolderLock, mut member: Member) -> Result<bool, Error> {
    let mut config = team.read_config()?;
    if config.has_member(&member.agent_id) {
        // The call that added it may have failed before its write was on disk.
        WRITER.sync(&team.config_path())?;
        return Ok(false);
    }
    refuse_shared_inbox(team, &config, &member.agent_id)?;
    member.joined_at = team.store.now();
    config.members.push(member);
    team.write_config(lock, &config).map(|()| true)
}

pub(crate) fn leave(team: &Team, lock: &FolderLock, agent: &AgentId) -> Result<(), Error> {
    let mut config = team.read_config()?;
    config.require_member(agent)?;
    if config.leader == agent.as_str() {
        return Err(Refusal::LeaderCannotLeave(agent.clone()).into());
    }
    let path = departure_path(team, agent);
    record::read_versioned::<Departure>(&path)?;
    record::write_versioned(lock, "departure", &path, &Departure { left_at: team.store.now() })?;
    config.remove_member(agent);
    team.write_config(lock, &config)
}

/// Whether `agent` left the team after the time of its claim, and has not come back.
pub(crate) fn has_left_since(team: &Team, agent: &str, claimed_at: Option<Timestamp>) -> bool {
    let Ok(id) = agent.parse() else { return false };
    let Ok(Some(Departure { left_at })) = record::read_versioned(&departure_path(team, &id)) else {
        return false;
    };
    claimed_at.is_none_or(|claimed_at| claimed_at <= left_at)
        && team.read_config().is_ok_and(|config| !config.has_member(agent))
}

fn departure_path(team: &Team, agent: &AgentId) -> PathBuf {
    team.inboxes_dir().join(format!(".{agent}.left"))
}

/// Where file names ignore case, `ann` and `Ann` would read each other's mail.
fn refuse_shared_inbox(team: &Team, config: &Config, agent: &str) -> Result<(), Refusal> {
    let Ok(name) = Name::parse(agent) else { return Ok(()) };
    let mut members = config.members.iter().filter_map(|it| Name::parse(&it.agent_id).ok());
    match members.find(|member| name.clashes_with(member, &team.dir)) {
        Some(member) => Err(Refusal::DiffersOnlyInCase(member.to_string())),
        None => Ok(()),
    }
}
