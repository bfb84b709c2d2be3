//! Removing old swarms.
//!
//! A swarm is first renamed, and only then taken apart. So a `clean` that is killed leaves no
//! half of a swarm to be judged, and the next one finishes the removal.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use state_file::{Error as FileError, TEMP_PREFIX, list_dir};
use walkdir::WalkDir;

use super::Sessions;
use crate::cancel::maps_lock;
use crate::file_names::supervised_worker_of;
use crate::session::{SIGNALS_DIR, WRITER};
use crate::{Error, Session, Warning};

const REMOVAL_PREFIX: &str = ".sidewire-removing.";

/// What [`Sessions::clean`] did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Cleaned {
    /// The directories of the swarms that were removed.
    pub removed: Vec<String>,
    /// Old swarms that were kept, and why.
    pub warnings: Vec<Warning>,
    /// What could not be read or removed.
    pub errors: Vec<Warning>,
}

impl Sessions {
    /// Removes each swarm in which nothing has changed for `older_than`, and nothing runs.
    ///
    /// It leaves other worktrees alone, except that one with no swarms folder uses the main one's.
    ///
    /// It removes nothing outside a swarm: no output that is elsewhere, and nothing that a link
    /// points to. A swarm that holds a git checkout or a mount is kept.
    pub fn clean(&self, older_than: Duration, now: SystemTime) -> Cleaned {
        clean(self, older_than, now, Mode::Remove)
    }

    /// What [`clean`](Self::clean) would remove.
    pub fn preview_clean(&self, older_than: Duration, now: SystemTime) -> Cleaned {
        clean(self, older_than, now, Mode::Preview)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Remove,
    Preview,
}

enum Finding {
    Removable,
    Recent,
    MustStay(&'static str),
}

pub(super) fn is_being_removed(dir: &Path) -> bool {
    dir.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(REMOVAL_PREFIX.as_bytes()))
}

fn clean(sessions: &Sessions, older_than: Duration, now: SystemTime, mode: Mode) -> Cleaned {
    let mut cleaned = Cleaned::default();
    let entries = sessions.parents.iter().flat_map(|parent| list_dir(parent).unwrap_or_default());
    let dirs = entries.map(|entry| entry.path());
    for unfinished in dirs.filter(|dir| mode == Mode::Remove && is_being_removed(dir)) {
        if matches!(examine(&unfinished, None), Ok(Finding::Removable)) {
            cleaned.errors.extend(remove_tree(&unfinished).err().map(|e| Warning(e.to_string())));
        }
    }
    for session in sessions.find_with(&[]) {
        let done = session.map_err(Error::from).and_then(|session| {
            let cutoff = file_system_time(session.dir(), now)?.checked_sub(older_than);
            let mut finding =
                examine(session.dir(), Some(cutoff.unwrap_or(SystemTime::UNIX_EPOCH)))?;
            if mode == Mode::Remove && matches!(finding, Finding::Removable) {
                finding = remove(session.dir())?;
            }
            Ok((sessions.shown(session.dir()), finding))
        });
        match done {
            Ok((dir, Finding::Removable)) => cleaned.removed.push(dir),
            Ok((dir, Finding::MustStay(why))) => {
                cleaned.warnings.push(Warning(format!("{dir} is kept: {why}")))
            }
            Ok((_, Finding::Recent)) => {}
            Err(error) => cleaned.errors.push(Warning(error.to_string())),
        }
    }
    cleaned
}

/// Looks at everything in a swarm, nested swarms included. No link is followed.
fn examine(dir: &Path, changed_before: Option<SystemTime>) -> Result<Finding, Error> {
    let unreadable = |cause: walkdir::Error| FileError::io("read", dir, cause);
    let parent = dir.parent().unwrap_or(dir);
    let device = fs::metadata(parent).map_err(|cause| FileError::io("read", parent, cause))?.dev();
    let mut finding = Finding::Removable;
    // Sorting makes the walk read each folder whole, which a shared mount needs for fresh answers.
    for entry in WalkDir::new(dir).follow_root_links(false).sort_by_file_name() {
        let found = entry.and_then(|entry| Ok((entry.metadata()?, entry)));
        let (found, entry) = match found {
            // Something is at work in there.
            Err(gone)
                if gone.io_error().is_some_and(|e| e.kind() == std::io::ErrorKind::NotFound) =>
            {
                return Ok(Finding::Recent);
            }
            found => found.map_err(unreadable)?,
        };
        if changed_before.zip(found.modified().ok()).is_some_and(|(limit, changed)| changed > limit)
        {
            return Ok(Finding::Recent);
        }
        if entry.depth() == 0 && found.is_symlink() {
            finding = Finding::MustStay("it is a symbolic link");
        } else if entry.file_name() == ".git" {
            finding = Finding::MustStay("it holds a git checkout");
        } else if found.is_dir() && found.dev() != device {
            finding = Finding::MustStay("it holds a mount");
        } else if entry.file_name() == SIGNALS_DIR && is_in_use(&Session::new(entry.path()))? {
            finding = Finding::MustStay("something in it is running");
        }
    }
    Ok(finding)
}

fn is_in_use(session: &Session) -> Result<bool, Error> {
    let files: Vec<_> =
        list_dir(session.signals_dir())?.into_iter().map(|it| it.file_name()).collect();
    for name in files.iter().filter_map(|file| supervised_worker_of(file)) {
        if session.slot(&name).is_in_use()? {
            return Ok(true);
        }
    }
    Ok(maps_lock(session).is_held()?)
}

fn remove(dir: &Path) -> Result<Finding, Error> {
    let nanos = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let hidden = dir.with_file_name(format!("{REMOVAL_PREFIX}{}-{nanos}", std::process::id()));
    if !WRITER.rename(dir, &hidden)? {
        return Ok(Finding::Recent);
    }
    // A worker may have started between the look and the rename. Now none can.
    let finding = examine(&hidden, None);
    match finding {
        Ok(Finding::Removable) => remove_tree(&hidden)?,
        _ => drop(WRITER.rename(&hidden, dir)?),
    }
    finding
}

fn remove_tree(dir: &Path) -> Result<(), FileError> {
    match fs::remove_dir_all(dir) {
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            Err(FileError::io("remove", dir, cause))
        }
        _ => Ok(()),
    }
}

/// `now`, by the clock that dates the files beside `dir`. On a shared mount that is another host's.
fn file_system_time(dir: &Path, now: SystemTime) -> Result<SystemTime, FileError> {
    if !locks::is_remote(dir) {
        return Ok(now);
    }
    let probe = dir.with_file_name(format!("{TEMP_PREFIX}clock-{}", std::process::id()));
    let time = fs::File::create(&probe).and_then(|file| file.metadata()?.modified());
    WRITER.remove(&probe)?;
    time.map_err(|cause| FileError::io("write", &probe, cause))
}
