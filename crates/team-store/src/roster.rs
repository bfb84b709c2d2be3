//! Joining and leaving.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use state_file::Name;

use crate::locking::{FolderLock, WRITER};
use crate::record;
use crate::{AgentId, Config, Error, Member, Refusal, Team, Timestamp};

/// That a member has left. Anyone may claim a task, so the roster alone cannot show that.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Departure {
    left_at: Timestamp,
}

impl Team {
    /// Adds a member. Returns `false`, and changes nothing, if one has that id already.
    ///
    /// # Errors
    /// Where file names ignore case, refuses an id that differs from a member's only in case.
    pub fn join(&self, member: Member) -> Result<bool, Error> {
        self.join_locked(&self.lock_to_write(&self.dir)?, member)
    }

    /// As [`join`](Self::join), under the `lock` of [`dir`](Self::dir).
    pub fn join_locked(&self, lock: &FolderLock, mut member: Member) -> Result<bool, Error> {
        let mut config = self.read_config()?;
        if config.has_member(&member.agent_id) {
            // The call that added it may have failed before its write was on disk.
            WRITER.sync(&self.config_path())?;
            return Ok(false);
        }
        refuse_shared_inbox(self, &config, &member.agent_id)?;
        member.joined_at = self.store.now();
        config.members.push(member);
        self.write_config(lock, &config).map(|()| true)
    }

    /// Removes a member and its shutdown approval. Its inbox and its claims stay.
    ///
    /// # Errors
    /// Refuses the leader, and an agent that is not a member.
    pub fn leave(&self, agent: &AgentId) -> Result<(), Error> {
        let lock = &self.lock_to_write(&self.dir)?;
        let mut config = self.read_config()?;
        config.require_member(agent)?;
        if config.leader == agent.as_str() {
            return Err(Refusal::LeaderCannotLeave(agent.to_string()).into());
        }
        let path = departure_path(self, agent);
        // This refuses to replace a file that a newer release wrote.
        record::read_versioned::<Departure>(&path)?;
        let departure = Departure { left_at: self.store.now() };
        record::write_versioned(lock, "departure", &path, &departure)?;
        config.remove_member(agent);
        self.write_config(lock, &config)
    }

    /// Whether `agent` has [left](Self::leave) since `time`, or ever, and has not come back.
    pub fn has_left_since(&self, agent: &str, time: Option<Timestamp>) -> bool {
        let Ok(id) = agent.parse() else { return false };
        let Ok(Some(Departure { left_at })) = record::read_versioned(&departure_path(self, &id))
        else {
            return false;
        };
        time.is_none_or(|time| time <= left_at)
            && self.read_config().is_ok_and(|config| !config.has_member(agent))
    }

    /// Removes those of `agents` who are members and `may_go`, and returns them. The leader stays.
    /// `may_go` is called under the lock of the roster, so no mail can slip in after it.
    pub fn remove_members(
        &self,
        agents: &[AgentId],
        may_go: impl Fn(&AgentId) -> bool,
    ) -> Result<Vec<AgentId>, Error> {
        let lock = &self.lock_to_write(&self.dir)?;
        let mut config = self.read_config()?;
        let goes = |agent: &&AgentId| {
            config.has_member(agent.as_str()) && config.leader != agent.as_str() && may_go(agent)
        };
        let gone: Vec<_> = agents.iter().filter(goes).cloned().collect();
        if !gone.is_empty() {
            gone.iter().for_each(|agent| config.remove_member(agent));
            self.write_config(lock, &config)?;
        }
        Ok(gone)
    }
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
