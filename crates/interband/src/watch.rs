use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use dir_watch::{Wake, Watcher};
use until::Until;

use crate::{Channel, Error, Key, Message};

/// Reports the messages of a channel as they change. Of several quick changes to one key, only
/// the latest may be seen.
#[derive(Debug)]
pub struct Watch {
    watcher: Watcher,
    reported: Reported,
}

/// A fingerprint of what was last reported for each key.
#[derive(Debug)]
struct Reported {
    channel: Channel,
    only: Option<Key>,
    hasher: RandomState,
    fingerprints: BTreeMap<Key, u64>,
}

impl Channel {
    /// Watches one key, or all. The channel need not exist yet.
    pub fn watch(&self, only: Option<Key>) -> Watch {
        let mut watcher = Watcher::new();
        watcher.add(self.dir());
        let reported = Reported {
            channel: self.clone(),
            only,
            hasher: RandomState::new(),
            fingerprints: BTreeMap::new(),
        };
        Watch { watcher, reported }
    }
}

impl Watch {
    /// The messages that have changed since the last call, without waiting: at first, all of
    /// them. An invalid file is an error in its place, once for each change.
    pub fn changed(&mut self) -> Result<Vec<Result<Message, Error>>, Error> {
        self.reported.all_changes()
    }

    /// Blocks until something has [`changed`](Self::changed), or returns nothing once `until` has ended.
    pub fn wait(&mut self, until: &Until) -> Result<Vec<Result<Message, Error>>, Error> {
        let found = self.watcher.look_until(until, |wake| {
            let changes = match wake {
                Wake::Changed(paths) => {
                    self.reported.changes(paths.iter().filter_map(|path| Key::of_file(path)))
                }
                _ => self.reported.all_changes()?,
            };
            Ok::<_, Error>(Some(changes).filter(|changes| !changes.is_empty()))
        });
        Ok(found?.unwrap_or_default())
    }
}

impl Reported {
    fn all_changes(&mut self) -> Result<Vec<Result<Message, Error>>, Error> {
        let keys = match &self.only {
            Some(key) => vec![key.clone()],
            None => self.channel.keys()?,
        };
        // Forget the keys that have gone, so that a long watch does not grow.
        let remaining = keys.iter().filter_map(|key| self.fingerprints.remove_entry(key));
        self.fingerprints = remaining.collect();
        Ok(self.changes(keys))
    }

    fn changes(&mut self, keys: impl IntoIterator<Item = Key>) -> Vec<Result<Message, Error>> {
        let mut changes = Vec::new();
        for key in keys {
            if self.only.as_ref().is_some_and(|only| *only != key) {
                continue;
            }
            let Some(read) = self.channel.read(&key).transpose() else { continue };
            // Two writes within one clock tick differ only in content.
            let fingerprint = match &read {
                Ok(found) => self.hasher.hash_one((found.modified, found.envelope.to_string())),
                Err(error) => self.hasher.hash_one(error.to_string()),
            };
            if self.fingerprints.insert(key, fingerprint) != Some(fingerprint) {
                changes.push(read);
            }
        }
        changes.sort_by_key(|read| read.as_ref().ok().map(|message| message.modified));
        changes
    }
}
