use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use chrono::NaiveDateTime;
use serde::Serialize;
use state_file::{Reader, decode, file_safe, list_dir};

use crate::workflow::{DURABLE, check_size};
use crate::{Error, Workflow};

const LATEST: &str = "handoff-latest.md";
const UNDATED: &str = "handoff.md";
const MINUTE: &str = "handoff-%Y-%m-%dT%H%M";
const KEPT: usize = 10;

/// Notes that one session left for the next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Handoff {
    /// The file that they are in.
    pub path: PathBuf,
    /// The notes.
    pub text: String,
}

impl Workflow {
    /// Stores `notes` in a new file named after `local_time` and the session, and returns its
    /// path. It becomes the latest handoff, and all but the newest ten are removed.
    pub fn write_handoff(&self, notes: &[u8], local_time: NaiveDateTime) -> Result<PathBuf, Error> {
        if decode(notes).trim().is_empty() {
            return Err(Error::EmptyHandoff);
        }
        let dir = self.scratch_dir();
        let latest = dir.join(LATEST);
        check_size(&latest, notes)?;
        let session = file_safe(self.session_id().unwrap_or("unknown"));
        let stem = format!("{}-{session:.8}", local_time.format(MINUTE));

        let _turn = self.lock_scratch()?;
        // Someone saved notes in place of the link. They are a handoff too.
        if latest.is_file() && !latest.is_symlink() {
            DURABLE.rename(&latest, &dir.join(free_name(&dir, &stem)?))?;
        }
        let name = free_name(&dir, &stem)?;
        let path = dir.join(&name);
        DURABLE.replace(&path, notes)?;
        DURABLE.symlink(&latest, name.as_ref())?;

        for old in dated_files(&dir)?.iter().rev().filter(|old| **old != path).skip(KEPT - 1) {
            DURABLE.remove(old)?;
        }
        Ok(path)
    }

    /// What `handoff-latest.md` leads to, else `handoff.md`, else the newest dated file. Changes
    /// nothing.
    pub fn latest_handoff(&self) -> Result<Option<Handoff>, Error> {
        let dir = self.scratch_dir();
        let latest = dir.join(dir.join(LATEST).read_link().unwrap_or_else(|_| LATEST.into()));
        for path in [latest, dir.join(UNDATED)].into_iter().chain(dated_files(&dir)?.pop()) {
            if let Some(text) = Reader::record().text(&path)? {
                return Ok(Some(Handoff { path, text }));
            }
        }
        Ok(None)
    }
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

/// Oldest first, by mtime: local time can run backwards.
fn dated_files(dir: &Path) -> Result<Vec<PathBuf>, Error> {
    let rank = |entry: &DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (minute, rest) = NaiveDateTime::parse_and_remainder(&name, MINUTE).ok()?;
        let found =
            entry.metadata().ok().filter(|found| found.is_file() && rest.ends_with(".md"))?;
        // The length puts `-10` after `-9`.
        Some((found.modified().ok()?, minute, name.len(), entry.path()))
    };
    let mut files: Vec<_> = list_dir(dir)?.iter().filter_map(rank).collect();
    files.sort();
    Ok(files.into_iter().map(|(.., path)| path).collect())
}
