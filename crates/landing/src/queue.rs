//! The merge queue of one branch: a folder with an empty file for each commit that waits to land.
//!
//! A file is named `PARENT-COMMIT`, and its owner keeps it locked. The queue is the chain of such
//! files that starts at the branch's tip. A commit leaves by removing its file or by dying. Either
//! way the kernel wakes the one behind it, which asks the branch whether it landed.

use std::collections::HashMap;
use std::path::PathBuf;

use locks::{Guard, Lock};
use state_file::list_dir;
use until::Until;

use crate::Error;
use crate::branch::Branch;
use crate::repository::{WRITER, key_of, remove};

#[derive(Debug)]
pub(crate) struct Queue<'a> {
    branch: &'a Branch,
    dir: PathBuf,
}

/// The end of the queue. Nobody else can join while this exists.
#[derive(Debug)]
pub(crate) struct End {
    pub(crate) parent: Parent,
    dir: PathBuf,
    _joining: Guard,
}

/// The commit to build on: the last in the queue, else the tip.
#[derive(Clone, Debug)]
pub(crate) struct Parent {
    pub(crate) commit: String,
    file: Option<PathBuf>,
}

/// A commit's place in the queue. Dropping it leaves the queue.
#[derive(Debug)]
pub(crate) struct Place {
    file: PathBuf,
    _held: Guard,
}

impl<'a> Queue<'a> {
    pub(crate) fn of(branch: &'a Branch) -> Self {
        Self { branch, dir: branch.repository.state_dir.join("queues").join(key_of(&branch.name)) }
    }

    /// Waits for the turn to join.
    pub(crate) fn end(&self, until: &Until) -> Result<End, Error> {
        WRITER.create_dir(&self.dir)?;
        let joining = Lock::fcntl(self.dir.join("join.lock")).queued().acquire(until)?;

        // The files are read before the tip. The other way round, a commit that landed between the
        // two would break the chain, and we would build on a tip that has passed.
        let mut children = HashMap::new();
        for entry in list_dir(&self.dir)? {
            let name = entry.file_name().to_string_lossy().into_owned();
            let Some((parent, commit)) = name.split_once('-') else { continue };
            if Lock::fcntl(entry.path()).shared().is_held()? {
                let child = Parent { commit: commit.to_owned(), file: Some(entry.path()) };
                children.insert(parent.to_owned(), child);
            } else {
                remove(&entry.path())?;
            }
        }
        let mut parent = Parent { commit: self.branch.tip()?, file: None };
        while let Some(child) = children.remove(&parent.commit) {
            parent = child;
        }
        Ok(End { parent, dir: self.dir.clone(), _joining: joining })
    }

    /// Waits until `parent` has left the queue. Returns whether it landed.
    pub(crate) fn has_landed(&self, parent: &Parent, until: &Until) -> Result<bool, Error> {
        let Some(file) = &parent.file else { return Ok(true) };
        match Lock::fcntl(file).shared().existing().queued().acquire(until) {
            Err(error) if !error.is_not_found() => return Err(error.into()),
            _ => {}
        }
        self.branch.repository.is_in(&parent.commit, &self.branch.tip()?)
    }
}

impl Parent {
    pub(crate) fn was_tip(&self) -> bool {
        self.file.is_none()
    }
}

impl End {
    pub(crate) fn join(self, commit: &str, until: &Until) -> Result<Place, Error> {
        let file = self.dir.join(format!("{}-{commit}", self.parent.commit));
        Ok(Place { _held: Lock::fcntl(&file).acquire(until)?, file })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        // A file that stays is removed by the next to join.
        let _ = remove(&self.file);
    }
}
