use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::NaiveDateTime;
use locks::Guard;
use serde::Serialize;
use state_file::{Reader, decode_strict, file_safe, list_dir};

use crate::files::{DURABLE, check_size, lock_beside};
use crate::{Error, Workflow};

const LATEST: &str = "handoff-latest.md";
const UNDATED: &str = "handoff.md";
const MINUTE: &str = "handoff-%Y-%m-%dT%H%M";
const KEPT: usize = 10;

/// Notes that one session left for the next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Handoff {
    /// The file that they are in.
    pub path: PathBuf,
    /// The notes.
    pub text: String,
}

/// A handoff's file. They sort oldest first, by mtime, since local time can run backwards.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Dated {
    modified: SystemTime,
    minute: NaiveDateTime,
    /// This puts `-10` after `-9`.
    name_length: usize,
    path: PathBuf,
}

impl Workflow {
    /// Stores `notes` in a new file named after `local_time` and the session, and returns its
    /// path. It becomes the latest handoff, and all but the newest ten are removed.
    ///
    /// # Errors
    ///
    /// If the notes are empty or too large, or cannot be written.
    pub fn write_handoff(&self, notes: &[u8], local_time: NaiveDateTime) -> Result<PathBuf, Error> {
        if decode_strict(notes, "the notes".as_ref())?.trim().is_empty() {
            return Err(Error::EmptyHandoff);
        }
        let dir = self.scratch_dir()?;
        let latest = dir.join(LATEST);
        check_size(&latest, notes)?;
        let session = file_safe(self.session_id().unwrap_or("unknown"));
        let stem = format!("{}-{session:.8}", local_time.format(MINUTE));

        let lock = lock_beside(&latest, self)?;
        // Someone saved notes in place of the link. They are a handoff too.
        if latest.is_file() && !latest.is_symlink() {
            DURABLE.rename(&latest, &dir.join(free_name(&dir, &stem)?))?;
        }
        let name = free_name(&dir, &stem)?;
        let path = dir.join(&name);
        DURABLE.fenced(lock.fence()).replace(&path, notes)?;
        DURABLE.symlink(&latest, name.as_ref())?;
        prune(&dir, &path, &lock)?;
        Ok(path)
    }

    /// What `handoff-latest.md` leads to, else `handoff.md`, else the newest dated file. Changes
    /// nothing.
    pub fn latest_handoff(&self) -> Result<Option<Handoff>, Error> {
        let dir = self.scratch_dir()?;
        let linked = dir.join(dir.join(LATEST).read_link().unwrap_or_else(|_| LATEST.into()));
        let newest = dated_files(&dir)?.pop().map(|file| file.path);
        for path in [linked, dir.join(UNDATED)].into_iter().chain(newest) {
            if let Some(text) = Reader::record().text(&path)? {
                return Ok(Some(Handoff { path, text }));
            }
        }
        Ok(None)
    }
}

/// Removes all but `just_written` and the newest of the others.
fn prune(dir: &Path, just_written: &Path, lock: &Guard) -> Result<(), Error> {
    let mut others = dated_files(dir)?;
    let Some(position) = others.iter().position(|file| file.path == just_written) else {
        return Ok(());
    };
    let written = others.remove(position).modified;
    // The directory has just been changed, so its mtime is now, by the clock that stamps its files.
    let now =
        dir.metadata().and_then(|found| found.modified()).map_or(written, |at| at.max(written));
    // A file that is dated ahead was stamped by a wrong clock. If it counted as the newest, ten
    // such files would push out every real handoff, so it counts as the oldest.
    others.sort_by_key(|file| file.modified <= now);
    for old in others.iter().rev().skip(KEPT - 1) {
        DURABLE.fenced(lock.fence()).remove(&old.path)?;
    }
    Ok(())
}

/// `STEM.md`, then `STEM-2.md` and so on. Numbers that pruning has freed are not used again.
fn free_name(dir: &Path, stem: &str) -> Result<String, Error> {
    let number = |entry: &DirEntry| match entry.file_name().to_str()?.strip_prefix(stem)? {
        ".md" => Some(1),
        rest => rest.strip_prefix('-')?.strip_suffix(".md")?.parse::<u32>().ok(),
    };
    Ok(match list_dir(dir)?.iter().filter_map(number).max() {
        Some(last) => format!("{stem}-{}.md", u64::from(last) + 1),
        None => format!("{stem}.md"),
    })
}

/// Oldest first.
fn dated_files(dir: &Path) -> Result<Vec<Dated>, Error> {
    let dated = |entry: &DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (minute, rest) = NaiveDateTime::parse_and_remainder(&name, MINUTE).ok()?;
        let found = entry.metadata().ok()?;
        if !found.is_file() || !rest.ends_with(".md") {
            return None;
        }
        let modified = found.modified().ok()?;
        Some(Dated { modified, minute, name_length: name.len(), path: entry.path() })
    };
    let mut files: Vec<_> = list_dir(dir)?.iter().filter_map(dated).collect();
    files.sort();
    Ok(files)
}
