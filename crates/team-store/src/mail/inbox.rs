//! Receiving.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use locks::{Guard, Lock};

use super::file::InboxFile;
use crate::record::WRITER;
use crate::{AgentId, Damage, Error, Message, MessageType, Team};

/// One agent's messages.
#[derive(Clone, Debug)]
pub struct Inbox<'a> {
    pub(crate) team: &'a Team,
    pub(crate) path: PathBuf,
    agent: AgentId,
}

/// Which messages to read.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Filter {
    include_read: bool,
    kind: Option<MessageType>,
}

/// What was found in an inbox.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mail {
    /// The selected messages, oldest first.
    pub messages: Vec<Message>,
    /// The entries that are not messages.
    pub damaged: Vec<Damage>,
}

/// Mail on its way to a reader. Other readers of the inbox wait until this is dropped; senders
/// do not.
#[derive(Debug)]
#[must_use = "the messages stay unread until `mark_read` is called"]
pub struct Delivery<'a> {
    inbox: &'a Inbox<'a>,
    mail: Mail,
    _turn: Option<Guard>,
}

/// The outcome of [`Inbox::compact`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compaction {
    /// How many messages were moved.
    pub archived: usize,
    /// Where to: a file with one message a line.
    pub archive: PathBuf,
    /// The entries that are not messages, which stay in the inbox.
    pub damaged: Vec<Damage>,
}

/// How much mail awaits a member.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unread {
    /// The member's id.
    pub member: String,
    /// The number of unread messages.
    pub count: usize,
    /// The inbox, or the entries in it, that could not be counted.
    pub damaged: Vec<Damage>,
}

impl Team {
    /// The inbox of a member, or of a former member who has mail.
    pub fn inbox(&self, agent: &AgentId) -> Inbox<'_> {
        let path = self.inboxes_dir().join(format!("{agent}.json"));
        Inbox { team: self, path, agent: agent.clone() }
    }

    /// Counts the unread messages of each member. Changes nothing.
    pub fn unread(&self) -> Result<Vec<Unread>, Error> {
        let _lock = self.lock_to_read(&self.dir)?;
        let count = |member: String| {
            let found = member.parse().map(|id| self.inbox(&id));
            let path = found.as_ref().map_or_else(|_| self.inboxes_dir(), |it| it.path.clone());
            match found.and_then(|inbox| inbox.select(Filter::unread())) {
                Ok(Mail { messages, damaged }) => Unread { member, count: messages.len(), damaged },
                Err(error) => Unread { member, count: 0, damaged: vec![Damage::of(&path, error)] },
            }
        };
        Ok(self.read_config()?.roster().into_iter().map(count).collect())
    }
}

impl Filter {
    /// The messages not yet marked as read.
    pub fn unread() -> Self {
        Self { include_read: false, kind: None }
    }

    /// Read and unread messages.
    pub fn all() -> Self {
        Self { include_read: true, kind: None }
    }

    /// Only those of one type.
    pub fn kind(self, kind: impl Into<Option<MessageType>>) -> Self {
        Self { kind: kind.into(), ..self }
    }

    fn admits(self, message: &Message) -> bool {
        (self.include_read || !message.read) && self.kind.is_none_or(|kind| kind == message.kind)
    }
}

impl Inbox<'_> {
    /// Looks at messages without taking them.
    pub fn peek(&self, filter: Filter) -> Result<Mail, Error> {
        let _lock = self.team.lock_to_read(&self.team.dir)?;
        self.require()?;
        self.select(filter)
    }

    /// Takes messages. Hand them on first, then call [`Delivery::mark_read`].
    pub fn read(&self, filter: Filter) -> Result<Delivery<'_>, Error> {
        let turn = self.take_turn()?;
        let mail = self.peek(filter)?;
        let _turn = (!mail.messages.is_empty()).then_some(turn);
        Ok(Delivery { inbox: self, mail, _turn })
    }

    /// Moves the read messages to an archive. A kill may leave some in both places, and the next
    /// call then archives them again.
    pub fn compact(&self) -> Result<Compaction, Error> {
        let _lock = self.team.lock_to_write(&self.team.dir)?;
        self.require()?;
        let archive = self.companion("archive.jsonl");
        let (mut lines, mut archived) = (String::new(), 0);
        let take_if_read = |message: Message| {
            if !message.read {
                return Ok(Some(message));
            }
            lines.extend([&serde_json::to_string(&message)?, "\n"]);
            archived += 1;
            Ok(None)
        };
        let rest = InboxFile::read(&self.path)?.rewrite(take_if_read, None)?;
        if archived > 0 {
            WRITER.append_line(&archive, lines.trim_end())?;
            rest.write()?;
        }
        Ok(Compaction { archived, archive, damaged: rest.damaged })
    }

    /// Refuses a stranger, so that a mistyped id does not look like an empty inbox.
    fn require(&self) -> Result<(), Error> {
        if self.path.symlink_metadata().is_err() {
            self.team.read_config()?.require_member(&self.agent)?;
        }
        Ok(())
    }

    fn take_turn(&self) -> Result<Guard, Error> {
        // Checked first, so that a stranger leaves no lock file.
        self.team.lock_to_read(&self.team.dir).and_then(|_lock| self.require())?;
        self.team.acquire(&Lock::flock(self.companion("reader")), &self.team.inboxes_dir())
    }

    fn select(&self, filter: Filter) -> Result<Mail, Error> {
        InboxFile::read(&self.path)?.select(|message| filter.admits(message))
    }

    /// A file of ours beside the inbox, named so that opencode-teams passes over it.
    fn companion(&self, suffix: &str) -> PathBuf {
        self.path.with_file_name(format!(".{}.{suffix}", self.agent))
    }
}

impl Delivery<'_> {
    /// The messages, as they were before this delivery.
    pub fn mail(&self) -> &Mail {
        &self.mail
    }

    /// Marks these messages as read, and none that arrived since.
    pub fn mark_read(self) -> Result<(), Error> {
        // Matched by content: positions shift if the inbox was compacted meanwhile. Only a hash
        // of that is kept, so that the messages are not in memory beside the inbox.
        let (hasher, mut to_mark) = (RandomState::new(), HashMap::<_, usize>::new());
        for message in self.mail.messages.into_iter().filter(|message| !message.read) {
            *to_mark.entry(hasher.hash_one(message.identity())).or_default() += 1;
        }
        if to_mark.is_empty() {
            return Ok(());
        }
        let mark = |mut message: Message| {
            if !message.read
                && let Some(left @ 1..) = to_mark.get_mut(&hasher.hash_one(message.identity()))
            {
                *left -= 1;
                message.read = true;
            }
            Ok(Some(message))
        };
        let Inbox { team, path, .. } = self.inbox;
        let _lock = team.lock_to_write(&team.dir)?;
        InboxFile::read(path)?.rewrite(mark, None)?.write()
    }
}
