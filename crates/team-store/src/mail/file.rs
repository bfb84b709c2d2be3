//! An inbox on disk: an array in which each entry is valid or not on its own.

use std::io;
use std::path::Path;

use serde::ser::{SerializeSeq, Serializer};
use serde_json::value::RawValue;
use state_file::{MAX_BULK_BYTES, MAX_RECORD_BYTES, Reader};

use crate::record::{self, Record, WRITER};
use crate::{Damage, Error, Mail, Message};

/// The text of an inbox. Its entries are parsed one at a time, as they are needed, which keeps a
/// large inbox from being in memory several times over.
pub(super) struct InboxFile<'a> {
    path: &'a Path,
    text: String,
}

/// An inbox's next content, not yet written.
#[must_use]
pub(super) struct Rewrite<'a> {
    path: &'a Path,
    bytes: Vec<u8>,
    pub(super) damaged: Vec<Damage>,
}

/// A buffer that neither takes nor reserves more than one byte past the limit of an inbox.
struct Bounded(Vec<u8>);

impl<'a> InboxFile<'a> {
    /// An absent file is an empty inbox.
    pub(super) fn read(path: &'a Path) -> Result<Self, Error> {
        let text = Reader::bulk().refuse_links().text(path)?;
        Ok(Self { path, text: text.unwrap_or_else(|| "[]".to_owned()) })
    }

    pub(super) fn select(self, is_wanted: impl Fn(&Message) -> bool) -> Result<Mail, Error> {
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
    pub(super) fn rewrite(
        self,
        mut edit: impl FnMut(Message) -> Result<Option<Message>, Error>,
        new: Option<Message>,
    ) -> Result<Rewrite<'a>, Error> {
        let (mut bytes, mut damaged) = (Bounded(Vec::new()), Vec::new());
        let mut json = serde_json::Serializer::pretty(&mut bytes);
        let mut array = json.serialize_seq(None)?;
        for (raw, entry) in self.entries()? {
            match entry {
                Ok(message) => edit(message)?.map_or(Ok(()), |it| array.serialize_element(&it))?,
                Err(damage) => {
                    damaged.push(damage);
                    array.serialize_element(raw)?;
                }
            }
        }
        new.map_or(Ok(()), |message| array.serialize_element(&message))?;
        array.end()?;
        if bytes.0.len() > MAX_BULK_BYTES {
            return Err(Error::TooLarge { what: "inbox", limit: MAX_BULK_BYTES });
        }
        Ok(Rewrite { path: self.path, bytes: bytes.0, damaged })
    }

    fn entries(&self) -> Result<impl Iterator<Item = (&RawValue, Result<Message, Damage>)>, Error> {
        let path = self.path;
        // Not `parse_json`, whose limit on nesting would cost the whole inbox for one entry.
        let entries: Vec<&RawValue> = serde_json::from_str(&self.text).map_err(|cause| {
            Damage::unreadable(path, format_args!("it is not a JSON array: {cause}"))
        })?;
        Ok(entries.into_iter().zip(1_usize..).map(move |(raw, number)| {
            let problem =
                |cause| format!("cannot read entry {number} of {}: {cause}", path.display());
            (raw, parse(raw.get()).map_err(|cause| Damage::of(path, problem(cause))))
        }))
    }
}

impl Rewrite<'_> {
    pub(super) fn write(&self) -> Result<(), Error> {
        Ok(WRITER.create_parents(0o777).replace(self.path, &self.bytes)?)
    }
}

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self(held) = self;
        let room = MAX_BULK_BYTES + 1 - held.len();
        let kept = &bytes[..bytes.len().min(room)];
        if held.capacity() - held.len() < kept.len() {
            held.reserve_exact((held.len() + kept.len()).min(room));
        }
        held.extend_from_slice(kept);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Refuses a message that would be too large as an entry, where it is indented once more.
pub(super) fn check_size(message: &Message) -> Result<(), Error> {
    record::encode("message", &[message], MAX_RECORD_BYTES).map(drop)
}

fn parse(entry: &str) -> Result<Message, String> {
    if entry.len() > MAX_RECORD_BYTES {
        return Err(format!("it is over the limit of {MAX_RECORD_BYTES} bytes"));
    }
    Message::parse(entry).map_err(|cause| cause.to_string())
}
