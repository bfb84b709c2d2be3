use std::fmt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use state_file::{Name, file_safe, list_dir};

use crate::contract::Contract;
use crate::{Envelope, Error, Message, Payload, Retention, Store};

/// A directory that holds the latest message for each key.
#[derive(Clone, Debug)]
pub struct Channel {
    pub(crate) store: Store,
    namespace: Name,
    name: Name,
    dir: PathBuf,
}

/// What a message is about, such as a session, as it appears in the file's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(String);

impl Key {
    /// Turns each character outside `A-Z a-z 0-9 . _ -` into `_`.
    ///
    /// # Errors
    ///
    /// If the key is empty, over 200 bytes or not ASCII, since all such letters would look alike.
    pub fn parse(raw: &str) -> Result<Self, Error> {
        if !raw.is_ascii() {
            return Err(Error::Key(state_file::shorten(raw, 60).into_owned()));
        }
        let key = file_safe(raw);
        // With `.json` after them, dots alone are an ordinary name.
        if !matches!(key.as_str(), "." | "..") {
            Name::parse(key.as_str())?;
        }
        Ok(Self(key))
    }

    /// The key as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        let stem = path.file_name()?.to_str()?.strip_suffix(".json")?;
        Self::parse(stem).ok().filter(|key| key.0 == stem)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Channel {
    pub(crate) fn new(store: Store, namespace: Name, name: Name) -> Self {
        Self { dir: store.root().join(&namespace).join(&name), store, namespace, name }
    }

    /// The tool that it belongs to.
    pub fn namespace(&self) -> &str {
        self.namespace.as_str()
    }

    /// Its name within the namespace.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// Its directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The file of a key.
    pub fn path(&self, key: &Key) -> PathBuf {
        self.dir.join(format!("{key}.json"))
    }

    /// The type of its messages: that of a well-known channel, else the channel's name.
    pub fn kind(&self) -> &str {
        Contract::of_channel(self.namespace(), self.name()).map_or(self.name(), |known| known.kind)
    }

    /// How long, and how many, of its messages are kept.
    pub fn retention(&self) -> Retention {
        Retention::of(self.namespace(), self.name(), &self.store.env)
    }

    /// An envelope of this channel's type, checked against its contract and the limits.
    ///
    /// # Errors
    ///
    /// If the payload breaks the contract, or is too large.
    pub fn envelope(
        &self,
        session_id: &str,
        payload: Payload,
        now: SystemTime,
    ) -> Result<Envelope, Error> {
        self.store.envelope(self.namespace(), self.kind(), session_id, payload, now)
    }

    /// Replaces the message of a key.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn write(&self, key: &Key, envelope: &Envelope) -> Result<(), Error> {
        envelope.save(&self.path(key))
    }

    /// The message of a key, if it has one.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not a valid envelope.
    pub fn read(&self, key: &Key) -> Result<Option<Message>, Error> {
        Message::load(&self.path(key))
    }

    /// Removes the message of a key. Returns whether there was one.
    ///
    /// # Errors
    ///
    /// If the file cannot be removed.
    pub fn remove(&self, key: &Key) -> Result<bool, Error> {
        Ok(crate::envelope::WRITER.remove(&self.path(key))?)
    }

    /// The keys that have a file, in order of file name.
    ///
    /// # Errors
    ///
    /// If the directory cannot be listed.
    pub fn keys(&self) -> Result<Vec<Key>, Error> {
        Ok(list_dir(&self.dir)?.iter().filter_map(|entry| Key::of_file(&entry.path())).collect())
    }
}
