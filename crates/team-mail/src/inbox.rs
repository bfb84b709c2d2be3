//! One agent's inbox.

use std::path::PathBuf;

use serde::Serialize;
use team_store::files::FolderLock;
use team_store::{AgentId, Damage, Team};

use crate::file::{InboxFile, Rewrite, Tally};
use crate::history;
use crate::{Error, Mail, Message, MessageType};

/// An inbox that has this many messages, and has never been read, is taken to have no reader.
const NEGLECTED_AT: usize = 100;

// The ends of the names of our files beside an inbox.
const ARCHIVE: &str = "archive.jsonl";
pub(crate) const READER_LOCK: &str = "reader";
pub(crate) const BOOKMARK: &str = "bookmark";

/// One agent's messages.
#[derive(Clone, Debug)]
pub struct Inbox<'a> {
    pub(crate) team: &'a Team,
    pub(crate) path: PathBuf,
    pub(crate) agent: AgentId,
}

/// Which messages to read.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Filter {
    include_read: bool,
    kind: Option<MessageType>,
}

/// The outcome of [`Inbox::compact`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Compaction {
    /// Where the messages went: a file with one message a line.
    #[serde(serialize_with = "team_store::record::lossy_path")]
    pub archive: PathBuf,
    /// How many messages were moved.
    pub archived: usize,
    /// The entries that are not messages, which stay in the inbox.
    #[serde(skip)]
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

impl Filter {
    /// The messages not yet marked as read.
    pub fn unread() -> Self {
        Self { include_read: false, kind: None }
    }

    /// Read and unread messages, but for those that [`Inbox::compact`] has archived.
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

impl<'a> Inbox<'a> {
    /// The inbox of a member, a former member or a guest.
    pub fn of(team: &'a Team, agent: &AgentId) -> Self {
        Self { team, path: team.inboxes_dir().join(format!("{agent}.json")), agent: agent.clone() }
    }

    /// Whether a read might find something. This reads one file and takes no lock, so a hook can
    /// afford it on every call. An agent without an inbox has nothing; a damaged inbox might.
    pub fn may_have_unread(&self) -> bool {
        self.tally().map_or(true, |tally| tally.unread > 0)
    }

    /// Whether it has unread mail other than broadcasts. A damaged inbox might.
    pub fn has_direct_mail(&self) -> bool {
        self.select(Filter::unread()).map_or(true, |mail| {
            !mail.damaged.is_empty() || mail.messages.iter().any(|it| it.recipients.is_none())
        })
    }

    /// Removes the inbox of someone who has gone for good, with its history, so that it does not
    /// pass to the next who gets the name. That of a member stays, as does one with
    /// [direct mail](Self::has_direct_mail), and an archive.
    ///
    /// # Errors
    /// If the roster cannot be locked or read, or a file cannot be removed.
    pub fn discard(&self) -> Result<(), Error> {
        let lock = self.team.lock_to_write(self.team.dir())?;
        if self.team.read_config()?.has_member(self.agent.as_str()) || self.has_direct_mail() {
            return Ok(());
        }
        for suffix in [history::SUFFIX, BOOKMARK, READER_LOCK] {
            lock.writer().remove(&self.companion(suffix))?;
        }
        Ok(lock.writer().remove(&self.path).map(drop)?)
    }

    /// Looks at messages without taking them.
    ///
    /// # Errors
    /// Refuses an agent that is not a member and never had mail. Fails if the inbox is not an array.
    pub fn peek(&self, filter: Filter) -> Result<Mail, Error> {
        let _lock = self.team.lock_to_read(self.team.dir())?;
        self.require()?;
        let mut mail = self.select(filter)?;
        if filter.include_read {
            let history = self.companion(history::SUFFIX);
            history::merge_into(&mut mail, &history, |message| filter.admits(message))?;
        }
        self.team.store().warn_each(&mail.damaged);
        Ok(mail)
    }

    /// Moves the read messages to an archive, which is never listed. A kill may leave some in both
    /// places, and the next call then archives them again.
    ///
    /// # Errors
    /// As for [`peek`](Self::peek), or if a file cannot be written.
    pub fn compact(&self) -> Result<Compaction, Error> {
        let lock = &self.team.lock_to_write(self.team.dir())?;
        self.require()?;
        let archive = self.companion(ARCHIVE);
        let earlier = history::move_to(lock, &archive, &self.companion(history::SUFFIX))?;
        let (lines, rest) = without_read(InboxFile::read(&self.path)?, |_| (), None)?;
        if !lines.is_empty() {
            history::append(&archive, &lines)?;
            rest.write(lock)?;
        }
        self.team.store().warn_each(&rest.damaged);
        let archived = earlier + lines.lines().count();
        Ok(Compaction { archived, archive, damaged: rest.damaged })
    }

    pub(crate) fn exists(&self) -> bool {
        self.path.symlink_metadata().is_ok()
    }

    /// Whether mail has piled up in it, and no program has ever read any.
    pub(crate) fn is_neglected(&self) -> bool {
        !self.companion(READER_LOCK).exists()
            && self.tally().is_ok_and(|tally| tally.read == 0 && tally.unread >= NEGLECTED_AT)
    }

    fn tally(&self) -> Result<Tally, Error> {
        InboxFile::read(&self.path)?.tally()
    }

    /// Adds a message.
    pub(crate) fn deliver(&self, lock: &FolderLock, message: &Message) -> Result<(), Error> {
        self.update(lock, |_| (), Tally::default(), Some(message))
    }

    /// The messages in the inbox itself. The caller holds the team's lock.
    pub(crate) fn select(&self, filter: Filter) -> Result<Mail, Error> {
        InboxFile::read(&self.path)?.select(|message| filter.admits(message))
    }

    /// A file of ours beside the inbox, named so that opencode-teams passes over it.
    pub(crate) fn companion(&self, suffix: &str) -> PathBuf {
        self.path.with_file_name(format!(".{}.{suffix}", self.agent))
    }

    /// Passes each message through `edit`, and adds `new`. If the read messages are then too many,
    /// `newly_read` included, they go to the history. If that fails, the messages are edited a
    /// second time, which is why the first pass uses a copy of `edit`.
    pub(crate) fn update(
        &self,
        lock: &FolderLock,
        mut edit: impl FnMut(&mut Message) + Clone,
        newly_read: Tally,
        new: Option<&Message>,
    ) -> Result<(), Error> {
        let mut file = InboxFile::read(&self.path)?;
        let mut tally = file.tally()?;
        tally.read += newly_read.read;
        tally.read_bytes += newly_read.read_bytes;
        if history::is_move_due(tally) {
            let (lines, rest) = without_read(file, edit.clone(), new)?;
            if lines.is_empty() {
                return rest.write(lock);
            }
            match history::append(&self.companion(history::SUFFIX), &lines) {
                Ok(()) => return rest.write(lock),
                Err(error) => self.team.store().warn(format_args!("read mail stays: {error}")),
            }
            file = InboxFile::read(&self.path)?;
        }
        let keep = |mut message| {
            edit(&mut message);
            Ok(Some(message))
        };
        file.rewrite(keep, new)?.write(lock)
    }

    /// Refuses a stranger, so that a mistyped id does not look like an empty inbox.
    pub(crate) fn require(&self) -> Result<(), Error> {
        if !self.exists() {
            self.team.read_config()?.require_member(&self.agent)?;
        }
        Ok(())
    }
}

/// Counts the unread messages of each member. Changes nothing.
///
/// # Errors
/// If the roster cannot be read.
pub fn unread(team: &Team) -> Result<Vec<Unread>, Error> {
    let _lock = team.lock_to_read(team.dir())?;
    let count = |member: String| {
        let found = member.parse().map(|id| Inbox::of(team, &id)).map_err(Error::Store);
        let path = found.as_ref().map_or_else(|_| team.inboxes_dir(), |it| it.path.clone());
        match found.and_then(|inbox| inbox.select(Filter::unread())) {
            Ok(Mail { messages, damaged }) => Unread { member, count: messages.len(), damaged },
            Err(error) => Unread { member, count: 0, damaged: vec![Damage::of(&path, error)] },
        }
    };
    Ok(team.read_config()?.roster().into_iter().map(count).collect())
}

/// Edits the messages, and separates those that are then read, one a line, from the rest.
fn without_read<'a>(
    file: InboxFile<'a>,
    mut edit: impl FnMut(&mut Message),
    new: Option<&Message>,
) -> Result<(String, Rewrite<'a>), Error> {
    let mut lines = String::new();
    let take_if_read = |mut message: Message| {
        edit(&mut message);
        if !message.read {
            return Ok(Some(message));
        }
        let line = serde_json::to_string(&message)? + "\n";
        if lines.capacity() - lines.len() < line.len() {
            // Doubling would take twice the size of a full inbox.
            lines.reserve_exact(line.len() + lines.len() / 8);
        }
        lines.push_str(&line);
        Ok(None)
    };
    let rest = file.rewrite(take_if_read, new)?;
    Ok((lines, rest))
}
