//! Finding the mutexes that are held.

use super::owner::OWNER_FILE;
use super::{Holder, Mutex};
use crate::pattern::Pattern;
use crate::place::{is_ours, metadata_at};
use crate::{Error, Tmp};

/// The mutexes that the Clavain hooks and sidewire take.
const KNOWN_MUTEXES: &[&str] = &[
    "checkpoint-lock-*",
    "intercore/locks/*/*",
    "sidewire-lock-*",
    "sprint-advance-lock-*",
    "sprint-claim-lock-*",
    "sprint-lock-*",
];

pub(crate) fn matching(tmp: &Tmp, patterns: &[impl AsRef<str>]) -> Result<Vec<Mutex>, Error> {
    let mut mutexes = Vec::new();
    for pattern in patterns {
        for place in Pattern::parse(tmp, pattern.as_ref())?.find()? {
            if metadata_at(&place.path)?.is_some_and(|found| found.is_dir() && is_ours(&found)) {
                mutexes.push(Mutex::new(place));
            }
        }
    }
    Ok(sorted(mutexes))
}

pub(crate) fn all(tmp: &Tmp) -> Result<Vec<Mutex>, Error> {
    let mut mutexes = matching(tmp, &["*"])?;
    mutexes.retain(|mutex| mutex.path().join(OWNER_FILE).exists());
    mutexes.retain(|mutex| matches!(mutex.holder(), Ok(Some(Holder { owner: Some(_), .. }))));
    mutexes.extend(matching(tmp, KNOWN_MUTEXES)?);
    Ok(sorted(mutexes))
}

fn sorted(mut mutexes: Vec<Mutex>) -> Vec<Mutex> {
    mutexes.sort_by(|a, b| a.path().cmp(b.path()));
    mutexes.dedup_by(|a, b| a.path() == b.path());
    mutexes
}
