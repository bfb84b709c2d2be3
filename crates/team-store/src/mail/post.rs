//! Sending.

use std::fmt;

use super::file::check_size;
use crate::locking::FolderLock;
use crate::{AgentId, Draft, Error, Message, Team};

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

/// Puts a message in an agent's inbox, whether or not it is a member.
pub(crate) fn send(
    team: &Team,
    lock: &FolderLock,
    to: &AgentId,
    draft: Draft,
) -> Result<Message, Error> {
    let message = draft.into_message(to.as_str(), team.store.now());
    check_size(&message)?;
    team.inbox(to).deliver(lock, &message).map(|()| message)
}

pub(crate) fn broadcast(
    team: &Team,
    lock: &FolderLock,
    draft: Draft,
) -> Result<(Message, Sent), Error> {
    let roster = team.read_config()?.roster();
    let mut message = draft.into_message("broadcast", team.store.now());
    message.recipients = Some(roster.clone());
    check_size(&message)?;
    let others = roster.iter().filter(|id| **id != message.from);
    let sent = deliver_each(team, lock, others, |_| message.clone());
    Ok((message, sent))
}

pub(crate) fn deliver_each<'a>(
    team: &Team,
    lock: &FolderLock,
    members: impl Iterator<Item = &'a String>,
    message_for: impl Fn(&str) -> Message,
) -> Sent {
    let mut sent = Sent::default();
    for id in members {
        match id.parse().and_then(|agent| team.inbox(&agent).deliver(lock, &message_for(id))) {
            Ok(()) => sent.reached.push(id.clone()),
            Err(error) => sent.missed.push((id.clone(), error)),
        }
    }
    sent
}
