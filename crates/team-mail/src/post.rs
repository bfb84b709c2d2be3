//! Sending.

use std::fmt;

use liveness::Life;
use team_store::files::FolderLock;
use team_store::{AgentId, Config, Team};

use crate::file::check_size;
use crate::guests;
use crate::{Draft, Error, Inbox, Message};

/// Whom a message for several members reached. It displays as `sent to ann, bob`.
#[derive(Debug, Default)]
#[must_use = "the message may have missed someone"]
#[non_exhaustive]
pub struct Sent {
    /// The ids of those who have it.
    pub reached: Vec<String>,
    /// The ids of those who do not, each with the reason.
    pub missed: Vec<(String, Error)>,
}

impl Sent {
    /// A sentence for each member who does not have the message. If there is one, the call failed.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.missed.iter().map(|(member, cause)| format!("not delivered to {member}: {cause}"))
    }
}

impl fmt::Display for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reached.as_slice() {
            [] => f.write_str("sent to nobody"),
            members => write!(f, "sent to {}", members.join(", ")),
        }
    }
}

/// Puts a message in the inbox of a member or a [guest](crate::guests), and returns it as stored.
///
/// # Errors
/// Refuses any other recipient. Fails if the message or the inbox is too large.
pub fn send(team: &Team, to: &AgentId, draft: Draft) -> Result<Message, Error> {
    let lock = &team.lock_to_write(team.dir())?;
    let config = team.read_config()?;
    if !config.has_member(to.as_str()) && !guests::is_guest(team, to) {
        config.require_member(to)?;
    }
    guests::admit(team, lock, &config, draft.sender())?;
    deliver(team, lock, to, draft)
}

/// Puts a message in an agent's inbox, whether or not it is a member.
pub(crate) fn deliver(
    team: &Team,
    lock: &FolderLock,
    to: &AgentId,
    draft: Draft,
) -> Result<Message, Error> {
    let message = draft.into_message(to.as_str(), team.store().now());
    check_size(&message)?;
    Inbox::of(team, to).deliver(lock, &message).map(|()| message)
}

/// Puts a message in the inbox of every other member who is there to read it, and returns it as
/// stored. An inbox that cannot take it does not keep it from the others.
///
/// # Errors
/// If the roster cannot be read, or the message is too large.
pub fn broadcast(team: &Team, draft: Draft) -> Result<(Message, Sent), Error> {
    let lock = &team.lock_to_write(team.dir())?;
    let config = team.read_config()?;
    guests::admit(team, lock, &config, draft.sender())?;
    let mut roster = config.roster();
    roster.retain(|member| listens(team, &config, member));
    let mut message = draft.into_message("broadcast", team.store().now());
    message.recipients = Some(roster.clone());
    check_size(&message)?;
    let others = roster.iter().filter(|id| **id != message.from);
    let sent = deliver_each(team, lock, others, |_| message.clone());
    Ok((message, sent))
}

/// Whether a member is there to read a broadcast. The agent of a job is not, as its answer would
/// take the place of the job's result.
fn listens(team: &Team, config: &Config, member: &str) -> bool {
    match team.store().life_of(member) {
        Life::Dead => false,
        // Every team has a leader, and often that is only a name.
        Life::Unknown if member == config.leader => {
            member.parse().is_ok_and(|leader| !Inbox::of(team, &leader).is_neglected())
        }
        Life::Alive | Life::Unknown => !team.store().is_job(member),
    }
}

pub(crate) fn deliver_each<'a>(
    team: &Team,
    lock: &FolderLock,
    members: impl Iterator<Item = &'a String>,
    message_for: impl Fn(&str) -> Message,
) -> Sent {
    let mut sent = Sent::default();
    for id in members {
        let inbox = id.parse().map(|agent| Inbox::of(team, &agent)).map_err(Error::Store);
        match inbox.and_then(|inbox| inbox.deliver(lock, &message_for(id))) {
            Ok(()) => sent.reached.push(id.clone()),
            Err(error) => sent.missed.push((id.clone(), error)),
        }
    }
    sent
}
