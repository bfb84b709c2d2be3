//! An inbox on disk: an array in which each entry is valid or not on its own.

use std::io;
use std::path::Path;

use serde::Deserialize;
use serde::ser::{SerializeSeq, Serializer};
use serde_json::value::RawValue;
use state_file::{MAX_BULK_BYTES, MAX_RECORD_BYTES, Reader};
use team_store::Damage;
use team_store::files::FolderLock;
use team_store::record::{self, Record};

use crate::{Error, Mail, Message};

/// The text of an inbox. Its entries are parsed one at a time, as they are needed, which keeps a
/// large inbox from being in memory several times over.
pub(crate) struct InboxFile<'a> {
    path: &'a Path,
    text: String,
}

/// An inbox's next content, not yet written.
#[must_use]
pub(crate) struct Rewrite<'a> {
    path: &'a Path,
    bytes: Vec<u8>,
    pub(crate) damaged: Vec<Damage>,
}

/// How many messages of an inbox are marked as read, and how many are not.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) unread: usize,
    pub(crate) read: usize,
    pub(crate) read_bytes: usize,
}

/// A buffer that refuses to grow past the limit of an inbox, and reserves no more than that.
struct Bounded(Vec<u8>);

impl<'a> InboxFile<'a> {
    /// An absent or empty file is an empty inbox.
    pub(crate) fn read(path: &'a Path) -> Result<Self, Error> {
        let text = Reader::bulk().refuse_links().text(path)?;
        let text = text.filter(|text| !text.trim_start().is_empty());
        Ok(Self { path, text: text.unwrap_or_else(|| "[]".to_owned()) })
    }

    /// Counts the entries by their flag alone, which is much quicker than parsing them.
    pub(crate) fn tally(&self) -> Result<Tally, Error> {
        #[derive(Deserialize)]
        struct Flag {
            read: Option<bool>,
        }
        let mut tally = Tally::default();
        for entry in self.raw_entries()? {
            if let Ok(Flag { read: Some(true) }) = serde_json::from_str(entry.get()) {
                tally.read += 1;
                tally.read_bytes += entry.get().len();
            } else {
                tally.unread += 1;
            }
        }
        Ok(tally)
    }

    pub(crate) fn select(self, is_wanted: impl Fn(&Message) -> bool) -> Result<Mail, Error> {
        let mut mail = Mail { messages: Vec::new(), damaged: Vec::new() };
        for (_, entry) in self.entries()? {
            match entry {
                Ok(message) => mail.messages.extend(is_wanted(&message).then_some(message)),
                Err(damage) => mail.damaged.push(damage),
            }
        }
        Ok(mail)
    }

    /// Puts what `edit` returns in the place of each message, and `new` at the end. A malformed
    /// entry stays exactly as it was found.
    pub(crate) fn rewrite(
        self,
        mut edit: impl FnMut(Message) -> Result<Option<Message>, Error>,
        new: Option<&Message>,
    ) -> Result<Rewrite<'a>, Error> {
        let mut bytes = Bounded(Vec::new());
        let mut damaged = Vec::new();
        let mut json = serde_json::Serializer::pretty(&mut bytes);
        let mut array = json.serialize_seq(None).map_err(encoding_failed)?;
        for (raw, entry) in self.entries()? {
            match entry {
                Ok(message) => {
                    if let Some(kept) = edit(message)? {
                        array.serialize_element(&kept).map_err(encoding_failed)?;
                    }
                }
                Err(damage) => {
                    damaged.push(damage);
                    array.serialize_element(raw).map_err(encoding_failed)?;
                }
            }
        }
        if let Some(message) = new {
            array.serialize_element(message).map_err(encoding_failed)?;
        }
        array.end().map_err(encoding_failed)?;
        Ok(Rewrite { path: self.path, bytes: bytes.0, damaged })
    }

    /// Not through `parse_json`, whose limit on nesting would cost the whole inbox for one entry.
    fn raw_entries(&self) -> Result<Vec<&RawValue>, Damage> {
        serde_json::from_str(&self.text).map_err(|cause| {
            Damage::unreadable(self.path, format_args!("it is not a JSON array: {cause}"))
        })
    }

    fn entries(&self) -> Result<impl Iterator<Item = (&RawValue, Result<Message, Damage>)>, Error> {
        let path = self.path;
        let entries = self.raw_entries()?;
        Ok(entries.into_iter().zip(1_usize..).map(move |(raw, number)| {
            let problem =
                |cause| format!("cannot read entry {number} of {}: {cause}", path.display());
            (raw, parse(raw.get()).map_err(|cause| Damage::of(path, problem(cause))))
        }))
    }
}

impl Rewrite<'_> {
    pub(crate) fn write(&self, lock: &FolderLock) -> Result<(), Error> {
        Ok(lock.writer().replace(self.path, &self.bytes)?)
    }
}

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self(held) = self;
        let room = MAX_BULK_BYTES - held.len();
        if bytes.len() > room {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if held.capacity() - held.len() < bytes.len() {
            held.reserve_exact((held.len() + bytes.len()).min(room));
        }
        held.extend_from_slice(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Refuses a message that would be too large as an entry, where it is indented once more.
pub(crate) fn check_size(message: &Message) -> Result<(), Error> {
    Ok(record::encode("message", &[message], MAX_RECORD_BYTES).map(drop)?)
}

/// The only write that can fail is one that [`Bounded`] refused.
fn encoding_failed(cause: serde_json::Error) -> Error {
    if cause.is_io() {
        return team_store::Error::TooLarge { what: "inbox", limit: MAX_BULK_BYTES }.into();
    }
    cause.into()
}

fn parse(entry: &str) -> Result<Message, String> {
    if entry.len() > MAX_RECORD_BYTES {
        return Err(format!("it is over the limit of {MAX_RECORD_BYTES} bytes"));
    }
    Message::parse(entry).map_err(|cause| cause.to_string())
}
