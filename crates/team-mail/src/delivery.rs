//! Mail between being read and being marked as read.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use locks::{Guard, Lock};
use serde::{Deserialize, Serialize};
use state_file::{Reader, Writer};
use team_store::{AgentId, Team, Timestamp};

use crate::file::Tally;
use crate::inbox::{BOOKMARK, READER_LOCK};
use crate::{Error, Filter, Inbox, Mail, Message};

const BOOKMARK_VERSION: u32 = 1;

/// Mail on its way to a reader, which borrows nothing and may move to another thread.
///
/// Hand the messages on, then mark those that arrived. Whatever is not marked stays unread. Other
/// readers of the inbox wait until this is dropped, unless it is empty; senders never do.
#[derive(Debug)]
#[must_use = "the messages stay unread until they are marked"]
pub struct HeldMail {
    team: Team,
    agent: AgentId,
    mail: Mail,
    _turn: Option<Guard>,
}

/// How much has been handed on of a message that is too long for its reader to take at once. If this
/// is lost, the message starts again.
#[derive(Serialize, Deserialize)]
struct Bookmark {
    /// The time, the sender and the length of the message.
    message: (Timestamp, String, usize),
    bytes: usize,
}

impl Inbox<'_> {
    /// Takes messages, which no other reader gets until the result is dropped.
    ///
    /// # Errors
    /// As for [`peek`](Self::peek), or if another reader keeps its turn for too long.
    pub fn take(&self, filter: Filter) -> Result<HeldMail, Error> {
        let turn = self.take_turn()?;
        Ok(HeldMail::new(self, self.peek(filter)?, Some(turn)))
    }

    /// As [`take`](Self::take), but waits for a message. Other readers have their turns meanwhile.
    /// The result is empty if the deadline passed.
    ///
    /// # Errors
    /// As for [`peek`](Self::peek), or if the wait is cancelled.
    #[cfg(feature = "watch")]
    pub fn wait(&self, filter: Filter, until: &until::Until) -> Result<HeldMail, Error> {
        let matters = |path: &std::path::Path| path == self.path;
        let dir = self.team.inboxes_dir();
        let look = |team: &Team, _| {
            let held = Inbox::of(team, &self.agent).take(filter)?;
            Ok(Some(held).filter(|held| !held.mail().messages.is_empty()))
        };
        let found =
            team_store::files::look_until(self.team, &dir, matters, until, Error::kind, look)?;
        Ok(found.unwrap_or_else(|| HeldMail::new(self, Mail::default(), None)))
    }

    fn take_turn(&self) -> Result<Guard, Error> {
        // Checked first, so that a stranger leaves no lock file.
        {
            let _lock = self.team.lock_to_read(self.team.dir())?;
            self.require()?;
        }
        let path = self.companion(READER_LOCK);
        let dir = self.team.inboxes_dir();
        Ok(self.team.lock_beside(&dir, &Lock::flock(&path))?)
    }
}

impl HeldMail {
    /// The messages, as they were when they were taken.
    pub fn mail(&self) -> &Mail {
        &self.mail
    }

    /// Marks all these messages as read, and none that arrived since.
    ///
    /// # Errors
    /// If the inbox cannot be locked or rewritten. The messages then stay unread.
    pub fn mark_read(self) -> Result<(), Error> {
        self.mark_first_read(usize::MAX)
    }

    /// Marks the first `count` of these messages as read, for a reader that had room for no more.
    ///
    /// # Errors
    /// As for [`mark_read`](Self::mark_read).
    pub fn mark_first_read(mut self, count: usize) -> Result<(), Error> {
        self.mail.messages.truncate(count);
        if count > 0 {
            Writer::unsynced().remove(&self.bookmark_path())?;
        }
        mark_read(&Inbox::of(&self.team, &self.agent), self.mail.messages)
    }

    /// How many bytes of the first message's text were [handed on](Self::mark_part_read) before.
    pub fn already_read_bytes(&self) -> usize {
        let Some(first) = self.mail.messages.first() else { return 0 };
        let stored =
            Reader::record().versioned::<Bookmark>(&self.bookmark_path(), BOOKMARK_VERSION);
        let bookmark = stored.unwrap_or(None).filter(|it| it.message == label(first));
        bookmark.map(|it| it.bytes).filter(|at| first.text.is_char_boundary(*at)).unwrap_or(0)
    }

    /// Notes that the first message's text has been handed on up to this byte. It stays unread.
    ///
    /// # Errors
    /// If that cannot be written. The part is then handed on again.
    pub fn mark_part_read(self, bytes: usize) -> Result<(), Error> {
        let Some(first) = self.mail.messages.first() else { return Ok(()) };
        let path = self.bookmark_path();
        let bookmark = Bookmark { message: label(first), bytes };
        Ok(Writer::unsynced().private().replace_versioned(&path, BOOKMARK_VERSION, &bookmark)?)
    }

    fn bookmark_path(&self) -> PathBuf {
        Inbox::of(&self.team, &self.agent).companion(BOOKMARK)
    }

    fn new(inbox: &Inbox<'_>, mail: Mail, turn: Option<Guard>) -> Self {
        let turn = turn.filter(|_| !mail.messages.is_empty());
        // Mail that was handed on must be marked even if the wait for it has run out since.
        let team = inbox.team.without_deadline();
        Self { team, agent: inbox.agent.clone(), mail, _turn: turn }
    }
}

fn label(message: &Message) -> (Timestamp, String, usize) {
    (message.timestamp, message.from.clone(), message.text.len())
}

/// Finds the messages by their content, because their positions shift when the inbox is compacted.
/// Only a hash of each is kept, so that they are not in memory beside the inbox.
pub(crate) fn mark_read(inbox: &Inbox<'_>, messages: Vec<Message>) -> Result<(), Error> {
    let hasher = RandomState::new();
    let mut to_mark = HashMap::<u64, usize>::new();
    let mut newly_read = Tally::default();
    for message in messages.into_iter().filter(|message| !message.read) {
        *to_mark.entry(hasher.hash_one(message.identity())).or_default() += 1;
        newly_read.read += 1;
        newly_read.read_bytes += message.text.len();
    }
    if to_mark.is_empty() {
        return Ok(());
    }
    let mark = move |message: &mut Message| {
        if !message.read
            && let Some(left @ 1..) = to_mark.get_mut(&hasher.hash_one(message.identity()))
        {
            *left -= 1;
            message.read = true;
        }
    };
    let lock = inbox.team.lock_to_write(inbox.team.dir())?;
    inbox.update(&lock, mark, newly_read, None)
}
