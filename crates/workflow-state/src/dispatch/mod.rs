//! The progress of dispatched agents, kept in two files for each.

mod file;
mod progress;
mod tracker;

use std::path::PathBuf;

use serde::Serialize;

use self::file::{DispatchFile, Id};
pub use self::progress::{Progress, Summary};
pub use self::tracker::Tracker;
use crate::{Error, Workflow};

/// A dispatch that has a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Dispatch {
    /// The process that tracks it, which may be in another PID namespace.
    pub pid: u32,
    /// Whether that process is running. If not, it was killed and the progress is its last. A shell
    /// hook's process that cannot be seen from here counts as running for six hours.
    pub alive: bool,
    /// How far it has come.
    #[serde(flatten)]
    pub progress: Progress,
}

impl Workflow {
    /// Every dispatch that has a file, by pid, with an error for each damaged one. Changes nothing.
    pub fn dispatches(&self) -> Vec<Result<Dispatch, Error>> {
        Id::all(self).into_iter().filter_map(|id| read(self, id)).collect()
    }

    /// Of the dispatches that are [alive](Dispatch::alive), the one that started last. Changes
    /// nothing.
    pub fn running_dispatch(&self) -> Option<Dispatch> {
        let running = self.dispatches().into_iter().flatten().filter(|dispatch| dispatch.alive);
        running.max_by_key(|dispatch| dispatch.progress.started)
    }

    /// Removes the caller's files of dispatches whose process has gone. Gives each path, or why it
    /// is still there.
    pub fn remove_dead_dispatches(&self) -> Vec<Result<PathBuf, Error>> {
        let files = Id::all(self).into_iter().flat_map(|id| id.files(self)).flatten();
        files.filter_map(|file| remove_if_dead(file).transpose()).collect()
    }
}

/// By the first of its files that can be read. Damage is an error only if neither can.
fn read(workflow: &Workflow, id: Id) -> Option<Result<Dispatch, Error>> {
    let mut damage = None;
    for file in id.files(workflow).into_iter().flatten() {
        match file.read() {
            Ok(Some(record)) => {
                let alive = !file.has_ended(Some(&record));
                // A tracker that has just finished has removed its file, and did not die.
                if alive || file.is_removable() {
                    return Some(Ok(Dispatch { pid: id.pid, alive, progress: record.progress }));
                }
            }
            Ok(None) => {}
            Err(error) => damage = damage.or(Some(error)),
        }
    }
    damage.map(Err)
}

fn remove_if_dead(file: DispatchFile) -> Result<Option<PathBuf>, Error> {
    if !file.is_removable() || !file.has_ended(file.read().ok().flatten().as_ref()) {
        return Ok(None);
    }
    // A new tracker with the same pid may have started since that look. It would hold the lock.
    let Some(lock) = file.hold()? else { return Ok(None) };
    Ok(file.remove(&lock)?.then_some(file.path))
}
