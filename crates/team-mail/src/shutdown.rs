//! Agreeing on the end of a team.

use std::fmt;

use serde::Serialize;
use team_store::{AgentId, Config, Team};

use crate::post;
use crate::{Draft, Error, MessageType, Sent};

/// What a member says about ending the team.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Vote {
    /// Approves, and asks the leader.
    Request,
    /// Approves, and tells the others who did.
    Approve,
    /// Withdraws any approval, and tells those who still approve.
    Reject,
}

/// Where the vote stands. It displays as one sentence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shutdown {
    /// The ids of those who want the team to end.
    pub approvals: Vec<String>,
    /// Whether they are enough: see [`Config::shutdown_is_due`].
    pub due: bool,
}

impl fmt::Display for Shutdown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.due { "due" } else { "not due" };
        let who = if self.approvals.is_empty() { "nobody" } else { &self.approvals.join(", ") };
        write!(f, "shutdown is {verdict}; approved by {who}")
    }
}

impl Shutdown {
    /// Where the vote stands in `config`.
    pub fn of(config: &Config) -> Self {
        Self { approvals: config.shutdown_approvals.clone(), due: config.shutdown_is_due() }
    }
}

/// Records a member's vote on shutdown, tells those whom it concerns, and returns the new config.
/// Nothing is deleted.
///
/// # Errors
/// Refuses a voter who is not a member.
pub fn vote(team: &Team, voter: &AgentId, vote: Vote) -> Result<(Config, Sent), Error> {
    let lock = &team.lock_to_write(team.dir())?;
    let mut config = team.read_config()?;
    config.require_member(voter)?;

    let approvals = &mut config.shutdown_approvals;
    if vote == Vote::Reject {
        approvals.retain(|id| id != voter.as_str());
    } else if !approvals.iter().any(|id| id == voter.as_str()) {
        approvals.push(voter.to_string());
    }
    team.write_config(lock, &config)?;

    let approvers = &config.shutdown_approvals;
    let leader = &vec![config.leader.clone()];
    let (audience, kind, verb) = match vote {
        Vote::Request => (leader, MessageType::ShutdownRequest, "requests"),
        Vote::Approve => (approvers, MessageType::ShutdownApproved, "approved"),
        Vote::Reject => (approvers, MessageType::Plain, "rejected"),
    };
    let notice = Draft::new(voter, format!("Agent {voter} {verb} team shutdown")).kind(kind);
    let now = team.store().now();
    let others = audience.iter().filter(|id| *id != voter.as_str() && config.has_member(id));
    let sent = post::deliver_each(team, lock, others, |to| notice.clone().into_message(to, now));
    Ok((config, sent))
}
