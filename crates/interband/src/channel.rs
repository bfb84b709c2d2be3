use std::path::{Path, PathBuf};
use std::time::SystemTime;

use state_file::{Env, Name, list_dir};

use crate::contract::Contract;
use crate::{Envelope, Error, Key, Message, Payload, Retention};

/// A directory that holds the latest message for each key.
#[derive(Clone, Debug)]
pub struct Channel {
    env: Env,
    namespace: Name,
    name: Name,
    dir: PathBuf,
}

impl Channel {
    pub(crate) fn new(root: &Path, env: &Env, namespace: Name, name: Name) -> Self {
        Self { dir: root.join(&namespace).join(&name), env: env.clone(), namespace, name }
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
        Retention::of(self.namespace(), self.name(), &self.env)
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
        Envelope::new(&self.env, self.namespace(), self.kind(), session_id, payload, now)
    }

    /// Replaces the message of a key.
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
    pub fn remove(&self, key: &Key) -> Result<bool, Error> {
        Ok(crate::envelope::WRITER.remove(&self.path(key))?)
    }

    /// The keys that have a file, in order of file name.
    pub fn keys(&self) -> Result<Vec<Key>, Error> {
        Ok(list_dir(&self.dir)?.iter().filter_map(|entry| Key::of_file(&entry.path())).collect())
    }
}
