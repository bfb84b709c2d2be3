//! How this crate's files are written, read and locked.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use locks::{Guard, Lock};
use serde::{Deserialize, Deserializer};
use state_file::{ErrorKind, MAX_NAME_BYTES, MAX_RECORD_BYTES, Reader, Writer, create_private_dir};
use tmp_state::MutexGuard;

use crate::{Error, Workflow};

/// For what people and later sessions rely on.
pub(crate) const DURABLE: Writer = Writer::synced().private().create_parents(0o777);

/// For the copies of interband messages that older status lines read from `/tmp`.
pub(crate) const TMP_WRITER: Writer =
    Writer::unsynced().in_shared_dir().mode(0o600).create_parents(0o777);
pub(crate) const TMP_READER: Reader = Reader::record().in_shared_dir();

pub(crate) const LOCK_WAIT: Duration = Duration::from_secs(30);

/// The hidden file whose lock guards `path`. It is beside the data, so that every container and
/// host that can reach the one reaches the other.
pub(crate) fn lock_file_of(path: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(".lock");
    path.with_file_name(name)
}

/// Waits for the right to change `path`, and makes its directory if need be. Write through the
/// guard's fence, so that a host that has lost the lock changes nothing.
///
/// Other tools look for these files in the worktree, so git is told to ignore them.
pub(crate) fn lock_beside(path: &Path, workflow: &Workflow) -> Result<Guard, Error> {
    let dir = path.parent().unwrap_or(path);
    let lock_file = lock_file_of(path);
    DURABLE.create_dir(dir)?;
    if dir == workflow.scratch_dir()? {
        create_private_dir(dir)?;
    } else if let Ok(repo) = workflow.repo() {
        // A sandbox may forbid this, and still allow the write.
        let _ = repo.hide_from_git(path).and_then(|()| repo.hide_from_git(&lock_file));
    }
    let lock = Lock::flock(lock_file).fenced();
    Ok(lock.acquire(&workflow.until.at_most(LOCK_WAIT))?)
}

/// Takes the mutex of this name in `/tmp`. Names that are cut to the same text share one.
///
/// `None` if it cannot be had at all, as when `/tmp` is read-only or the mutex is another user's.
/// The caller then relies on its lock beside the data.
pub(crate) fn lock_in_tmp(name: &str, workflow: &Workflow) -> Result<Option<MutexGuard>, Error> {
    let name = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
    let until = workflow.until.at_most(LOCK_WAIT);
    // The shell hooks hold it for an instant, and take it over from each other at this age.
    let mutex = workflow.tmp.mutex(name).map(|mutex| mutex.stale_after(Duration::from_secs(5)));
    match mutex.and_then(|mutex| mutex.lock(&until)) {
        Err(error) if error.kind() == ErrorKind::Failure => Ok(None),
        locked => Ok(Some(locked?)),
    }
}

/// The `KEY` of each `PREFIXKEY.json` in `dir`, which may be a large directory.
pub(crate) fn keys_in(dir: &Path, prefix: &str) -> Vec<String> {
    let key = |name: OsString| {
        Some(name.to_str()?.strip_prefix(prefix)?.strip_suffix(".json")?.to_owned())
    };
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter_map(|entry| key(entry.file_name())).collect()
}

/// Refuses to write a record that [`Reader::record`] would refuse to read.
pub(crate) fn check_size(path: &Path, record: &[u8]) -> Result<(), Error> {
    if record.len() > MAX_RECORD_BYTES { Err(Error::TooLarge(path.to_owned())) } else { Ok(()) }
}

/// Reads `null` as absent: it is what jq writes for a value that it lacks.
pub(crate) fn or_default<'de, D, T>(field: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(field).map(Option::unwrap_or_default)
}
