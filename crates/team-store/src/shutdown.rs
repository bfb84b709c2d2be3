use crate::{AgentId, Config, Draft, Error, MessageType, Sent, Team};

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

impl Team {
    /// Records a member's vote on shutdown and sends its notices. Returns the new config, which
    /// knows whether [shutdown is due](Config::shutdown_is_due). Nothing is deleted.
    pub fn vote(&self, voter: &AgentId, vote: Vote) -> Result<(Config, Sent), Error> {
        let _lock = self.lock_to_write(&self.dir)?;
        let mut config = self.read_config()?;
        config.require_member(voter)?;

        let approvals = &mut config.shutdown_approvals;
        if vote == Vote::Reject {
            approvals.retain(|id| id != voter.as_str());
        } else if !approvals.iter().any(|id| id == voter.as_str()) {
            approvals.push(voter.to_string());
        }
        self.write_config(&config)?;

        let (approvers, leader) = (&config.shutdown_approvals, &vec![config.leader.clone()]);
        let (audience, kind, verb) = match vote {
            Vote::Request => (leader, MessageType::ShutdownRequest, "requests"),
            Vote::Approve => (approvers, MessageType::ShutdownApproved, "approved"),
            Vote::Reject => (approvers, MessageType::Plain, "rejected"),
        };
        let notice = Draft::new(voter, format!("Agent {voter} {verb} team shutdown")).kind(kind);
        let now = self.store.now();
        let others = audience.iter().filter(|id| *id != voter.as_str() && config.has_member(id));
        let sent = self.deliver_each(others, |to| notice.clone().into_message(to, now));
        Ok((config, sent))
    }
}
