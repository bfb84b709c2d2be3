//! An inbox on disk: an array in which each entry is valid or not on its own.

use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;
use state_file::{MAX_BULK_BYTES, MAX_RECORD_BYTES, Reader, parse_json};

use crate::record::{self, WRITER};
use crate::{Damage, Error, Message};

pub(super) struct InboxFile<'a> {
    path: &'a Path,
    entries: Vec<Entry>,
    pub(super) damaged: Vec<Damage>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Entry {
    Valid(Box<Message>),
    /// Written back exactly as it was found.
    Malformed(Box<RawValue>),
}

impl<'a> InboxFile<'a> {
    /// An absent file is an empty inbox.
    pub(super) fn read(path: &'a Path) -> Result<Self, Error> {
        let mut file = Self { path, entries: Vec::new(), damaged: Vec::new() };
        let Some(contents) = Reader::bulk().refuse_links().read(path)? else {
            return Ok(file);
        };
        let text = contents.text();
        // Not `parse_json`, whose limit on nesting would cost the whole inbox for one entry.
        let entries: Vec<&RawValue> = serde_json::from_str(&text).map_err(|cause| {
            Damage::unreadable(path, format_args!("it is not a JSON array: {cause}"))
        })?;
        for (raw, number) in entries.into_iter().zip(1_usize..) {
            file.entries.push(match parse(raw.get()) {
                Ok(message) => Entry::Valid(message),
                Err(cause) => {
                    let problem =
                        format!("cannot read entry {number} of {}: {cause}", path.display());
                    file.damaged.push(Damage::of(path, problem));
                    Entry::Malformed(raw.to_owned())
                }
            });
        }
        Ok(file)
    }

    pub(super) fn messages(&mut self) -> impl Iterator<Item = &mut Message> {
        self.entries.iter_mut().filter_map(|entry| match entry {
            Entry::Valid(message) => Some(&mut **message),
            Entry::Malformed(_) => None,
        })
    }

    pub(super) fn push(&mut self, message: Message) {
        self.entries.push(Entry::Valid(Box::new(message)));
    }

    pub(super) fn drop_read(&mut self) {
        self.entries.retain(|entry| !matches!(entry, Entry::Valid(message) if message.read));
    }

    pub(super) fn write(&self) -> Result<(), Error> {
        let bytes = record::encode("inbox", &self.entries, MAX_BULK_BYTES)?;
        Ok(WRITER.create_parents(0o777).replace(self.path, &bytes)?)
    }
}

/// Refuses a message that would be too large as an entry, where it is indented once more.
pub(super) fn check_size(message: &Message) -> Result<(), Error> {
    record::encode("message", &[message], MAX_RECORD_BYTES).map(drop)
}

fn parse(entry: &str) -> Result<Box<Message>, String> {
    if entry.len() > MAX_RECORD_BYTES {
        return Err(format!("it is over the limit of {MAX_RECORD_BYTES} bytes"));
    }
    parse_json(entry).map_err(|cause| cause.to_string())
}
