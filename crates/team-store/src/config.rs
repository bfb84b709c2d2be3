use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use state_file::{Env, MAX_BULK_BYTES, UnknownFields};

use crate::record::{self, Record};
use crate::{AgentId, Error, Refusal, TeamName, Timestamp, Topology};

/// A team's `config.json`.
///
/// Agents are named by plain text here, so that one unusable id costs only that member's mail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a team object")]
pub struct Config {
    /// The team's name.
    pub name: TeamName,
    /// When it was created.
    pub created: Timestamp,
    /// The id of its leader.
    pub leader: String,
    /// Everyone in it, in order of joining.
    pub members: Vec<Member>,
    /// The ids of those who want it to end.
    #[serde(default, deserialize_with = "crate::record::or_default")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shutdown_approvals: Vec<String>,
    /// Who may claim tasks; anyone, if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topology: Option<Topology>,
    /// What it is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(flatten)]
    unknown: UnknownFields,
}

/// One agent on a roster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a member object")]
pub struct Member {
    /// Its id, which also names its inbox.
    pub agent_id: String,
    /// What people call it.
    pub agent_name: String,
    /// What it does: `leader`, `worker`, `reviewer`.
    pub agent_type: String,
    /// When it joined. The store sets this.
    pub joined_at: Timestamp,
    #[serde(flatten)]
    unknown: UnknownFields,
}

/// What [`Store::create`](crate::Store::create) needs to know.
#[derive(Clone, Debug)]
#[must_use]
pub struct NewTeam {
    leader: Member,
    topology: Option<Topology>,
    description: Option<String>,
}

impl Config {
    /// Whether the leader, or every member, wants the team to end. opencode-teams then deletes it.
    pub fn shutdown_is_due(&self) -> bool {
        let approves = |agent| self.shutdown_approvals.contains(agent);
        approves(&self.leader) || self.members.iter().all(|member| approves(&member.agent_id))
    }

    /// The ids of the members.
    pub fn roster(&self) -> Vec<String> {
        self.members.iter().map(|member| member.agent_id.clone()).collect()
    }

    /// Whether `agent` is on the roster.
    pub fn has_member(&self, agent: &str) -> bool {
        self.members.iter().any(|member| member.agent_id == agent)
    }

    /// Refuses an agent that is not on the roster.
    pub fn require_member(&self, agent: &AgentId) -> Result<(), Refusal> {
        if self.has_member(agent.as_str()) {
            return Ok(());
        }
        Err(Refusal::NotAMember { agent: agent.to_string(), members: self.roster() })
    }

    pub(crate) fn remove_member(&mut self, agent: &AgentId) {
        self.members.retain(|member| member.agent_id != agent.as_str());
        self.shutdown_approvals.retain(|id| id != agent.as_str());
    }

    pub(crate) fn encode(&self) -> Result<Vec<u8>, Error> {
        self.validate()?;
        record::encode("team's config", self, MAX_BULK_BYTES)
    }

    /// The rules of opencode-teams that the types do not already enforce.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        if self.members.is_empty() {
            return Err(Error::invalid("roster", "[]", "at least one member"));
        }
        let texts = self.members.iter().flat_map(|m| [&m.agent_id, &m.agent_name, &m.agent_type]);
        if texts.chain([&self.leader]).any(String::is_empty) {
            return Err(Error::invalid("member's id, name or type", "", "at least one character"));
        }
        Ok(())
    }
}

impl Record for Config {
    fn restore(&mut self, json: &str) {
        #[derive(Default, Deserialize)]
        struct Roster<'a> {
            #[serde(borrow)]
            members: Vec<&'a RawValue>,
        }
        self.unknown.restore(json);
        let roster: Roster<'_> = serde_json::from_str(json).unwrap_or_default();
        for (member, json) in self.members.iter_mut().zip(roster.members) {
            member.unknown.restore(json.get());
        }
    }
}

impl Member {
    /// A `worker` that goes by its id.
    pub fn new(id: &AgentId) -> Self {
        Self::from_env(id, &Env::empty())
    }

    /// As [`new`](Self::new), unless `OPENCODE_AGENT_NAME` or `OPENCODE_AGENT_TYPE` say otherwise.
    pub fn from_env(id: &AgentId, env: &Env) -> Self {
        Self {
            agent_id: id.to_string(),
            agent_name: env.text("OPENCODE_AGENT_NAME").unwrap_or_else(|| id.to_string()),
            agent_type: env.text("OPENCODE_AGENT_TYPE").unwrap_or_else(|| "worker".to_owned()),
            joined_at: std::time::UNIX_EPOCH.into(),
            unknown: UnknownFields::default(),
        }
    }
}

impl NewTeam {
    /// A flat team of one, whose type becomes `leader`.
    pub fn led_by(leader: Member) -> Self {
        Self { leader, topology: None, description: None }
    }

    /// Sets who may claim tasks.
    pub fn topology(self, topology: impl Into<Option<Topology>>) -> Self {
        Self { topology: topology.into(), ..self }
    }

    /// Says what the team is for.
    pub fn description(self, description: impl Into<Option<String>>) -> Self {
        Self { description: description.into(), ..self }
    }

    pub(crate) fn into_config(self, name: TeamName, now: Timestamp) -> Config {
        Config {
            name,
            created: now,
            leader: self.leader.agent_id.clone(),
            members: vec![Member { agent_type: "leader".into(), joined_at: now, ..self.leader }],
            shutdown_approvals: Vec::new(),
            topology: self.topology,
            description: self.description,
            unknown: UnknownFields::default(),
        }
    }
}
