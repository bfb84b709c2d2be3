use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use dir_watch::{Wake, Watcher};

use crate::{Channel, Error, Key, Message};

/// Reports the messages of a channel as they change. Of several quick changes to one key, only
/// the latest may be seen.
#[derive(Debug)]
pub struct Watch {
    channel: Channel,
    only: Option<Key>,
    watcher: Watcher,
    hasher: RandomState,
    reported: BTreeMap<Key, u64>,
}

impl Channel {
    /// Watches one key, or all. The channel need not exist yet.
    pub fn watch(&self, only: Option<Key>) -> Watch {
        let mut watcher = Watcher::new();
        watcher.add(self.dir());
        let (hasher, reported) = Default::default();
        Watch { channel: self.clone(), only, watcher, hasher, reported }
    }
}

impl Watch {
    /// The messages that have changed since the last call, without waiting: at first, all of
    /// them. An invalid file is an error in its place, once for each change.
    pub fn changed(&mut self) -> Result<Vec<Result<Message, Error>>, Error> {
        let keys = match &self.only {
            Some(key) => vec![key.clone()],
            None => self.channel.keys()?,
        };
        self.reported = keys.iter().filter_map(|key| self.reported.remove_entry(key)).collect();
        Ok(self.look_at(keys))
    }

    /// Blocks until something has [`changed`](Self::changed), or returns nothing at `deadline`.
    pub fn wait(
        &mut self,
        deadline: Option<Instant>,
    ) -> Result<Vec<Result<Message, Error>>, Error> {
        loop {
            let changed = match self.watcher.wait(deadline) {
                Wake::Deadline => return Ok(Vec::new()),
                Wake::Rescan => self.changed()?,
                Wake::Changed(paths) => {
                    self.look_at(paths.iter().filter_map(|path| Key::of_file(path)).collect())
                }
            };
            if !changed.is_empty() {
                return Ok(changed);
            }
        }
    }

    fn look_at(&mut self, keys: Vec<Key>) -> Vec<Result<Message, Error>> {
        let mut changed = Vec::new();
        for key in keys.into_iter().filter(|key| self.only.as_ref().is_none_or(|only| only == key))
        {
            let Some(read) = self.channel.read(&key).transpose() else { continue };
            // Two writes within one clock tick differ only in content.
            let fingerprint = match &read {
                Ok(found) => self.hasher.hash_one((found.modified, found.envelope.to_string())),
                Err(error) => self.hasher.hash_one(error.to_string()),
            };
            if self.reported.insert(key, fingerprint) != Some(fingerprint) {
                changed.push(read);
            }
        }
        changed.sort_by_key(|read| read.as_ref().ok().map(|message| message.modified));
        changed
    }
}
