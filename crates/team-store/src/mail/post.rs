//! Sending.

use super::file::{InboxFile, check_size};
use crate::{AgentId, Draft, Error, Message, Team};

/// Whom a message for several members reached.
#[derive(Debug, Default)]
#[must_use = "the message may have missed someone"]
#[non_exhaustive]
pub struct Sent {
    /// The ids of those who have it.
    pub reached: Vec<String>,
    /// The ids of those who do not, each with the reason.
    pub missed: Vec<(String, Error)>,
}

impl Team {
    /// Puts a message in a member's inbox, and returns it as stored.
    pub fn send(&self, to: &AgentId, draft: Draft) -> Result<Message, Error> {
        let _lock = self.lock_to_write(&self.dir)?;
        self.read_config()?.require_member(to)?;
        let message = draft.into_message(to.as_str(), self.store.now());
        check_size(&message)?;
        self.deliver(to.as_str(), message.clone()).map(|()| message)
    }

    /// Puts a message in the inbox of every member but its sender, and returns it as stored. An
    /// inbox that cannot take it does not keep it from the others.
    pub fn broadcast(&self, draft: Draft) -> Result<(Message, Sent), Error> {
        let _lock = self.lock_to_write(&self.dir)?;
        let roster = self.read_config()?.roster();
        let mut message = draft.into_message("broadcast", self.store.now());
        message.recipients = Some(roster.clone());
        check_size(&message)?;
        let others = roster.iter().filter(|id| **id != message.from);
        let sent = self.deliver_each(others, |_| message.clone());
        Ok((message, sent))
    }

    /// The caller holds the team's lock.
    pub(crate) fn deliver_each<'a>(
        &self,
        members: impl Iterator<Item = &'a String>,
        message_for: impl Fn(&str) -> Message,
    ) -> Sent {
        let mut sent = Sent::default();
        for id in members {
            match self.deliver(id, message_for(id)) {
                Ok(()) => sent.reached.push(id.clone()),
                Err(error) => sent.missed.push((id.clone(), error)),
            }
        }
        sent
    }

    fn deliver(&self, member: &str, message: Message) -> Result<(), Error> {
        let inbox = self.inbox(&member.parse()?);
        InboxFile::read(&inbox.path)?.rewrite(|old| Ok(Some(old)), Some(message))?.write()
    }
}
