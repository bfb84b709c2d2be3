//! Finding the mutexes that are held.

use super::Mutex;
use crate::owner::OWNER_FILE;
use crate::pattern::Pattern;
use crate::place::{is_ours, metadata_at};
use crate::{Error, Holder, Tmp};

/// The mutexes that the Clavain hooks and sidewire take.
const KNOWN_MUTEXES: &[&str] = &[
    "checkpoint-lock-*",
    "intercore/locks/*/*",
    "sidewire-lock-*",
    "sprint-advance-lock-*",
    "sprint-claim-lock-*",
    "sprint-lock-*",
];

impl Tmp {
    /// The caller's own directories that match one of `patterns`, sorted, as mutexes.
    ///
    /// # Errors
    ///
    /// If a pattern is not valid, or a directory cannot be listed.
    pub fn mutexes(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<Mutex>, Error> {
        let mut mutexes = Vec::new();
        for pattern in patterns {
            for place in Pattern::parse(self, pattern.as_ref())?.find()? {
                if metadata_at(&place.path)?.is_some_and(|found| found.is_dir() && is_ours(&found))
                {
                    mutexes.push(Mutex::new(place));
                }
            }
        }
        Ok(sorted(mutexes))
    }

    /// Every mutex that can be told from an ordinary directory, sorted: those that the Clavain
    /// hooks and sidewire take, and any other directly in the shared directory that names its owner.
    pub fn all_mutexes(&self) -> Result<Vec<Mutex>, Error> {
        let mut mutexes = self.mutexes(&["*"])?;
        mutexes.retain(|mutex| mutex.path().join(OWNER_FILE).exists());
        mutexes.retain(|mutex| matches!(mutex.holder(), Ok(Some(Holder { owner: Some(_), .. }))));
        mutexes.extend(self.mutexes(KNOWN_MUTEXES)?);
        Ok(sorted(mutexes))
    }
}

fn sorted(mut mutexes: Vec<Mutex>) -> Vec<Mutex> {
    mutexes.sort_by(|a, b| a.path().cmp(b.path()));
    mutexes.dedup_by(|a, b| a.path() == b.path());
    mutexes
}
