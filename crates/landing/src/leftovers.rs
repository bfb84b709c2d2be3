//! What killed runs leave behind.

use std::path::{Path, PathBuf};

use liveness::host_name;
use state_file::{Env, Reader};
use until::Until;

use crate::error::again_if_killed;
use crate::repository::{Repository, VERSION, remove};
use crate::worktree::{self, Record, life_lock, lock_file, record_file};
use crate::{Error, Worktree, branch, included};

/// Finds and removes the worktrees of killed runs. [`Landing::open`](crate::Landing::open) does so
/// too.
#[derive(Debug)]
pub struct Leftovers(pub(crate) Repository);

/// A worktree whose run has gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leftover {
    /// Where it is.
    pub path: PathBuf,
    name: String,
}

impl Leftovers {
    /// Those of the repository that `dir` is in. `None`, without running git, if nothing was ever
    /// landed there.
    pub fn of(env: &Env, dir: &Path, state_dir: &Path) -> Result<Option<Self>, Error> {
        if !state_dir.join("landing").exists() {
            return Ok(None);
        }
        Ok(Some(Self(Repository::find(env, dir, state_dir)?)))
    }

    /// The worktrees that no process is using. One on another host's own disk is left to that host.
    pub fn list(&self) -> Result<Vec<Leftover>, Error> {
        let mut found = Vec::new();
        for name in worktree::names(&self.0)? {
            if life_lock(&self.0, &name).is_held()? {
                continue;
            }
            let path = match self.record(&name)? {
                Some(record) if record.host != host_name() && !record.path.exists() => continue,
                Some(record) => record.path,
                None => lock_file(&self.0, &name),
            };
            found.push(Leftover { path, name });
        }
        Ok(found)
    }

    /// Saves any work that is only in the worktree, and removes it. Returns that work's commit.
    pub fn remove(&self, leftover: &Leftover) -> Result<Option<String>, Error> {
        let name = leftover.name.clone();
        let Some(life) = life_lock(&self.0, &name).hold()? else { return Ok(None) };
        let Some(record) = self.record(&name)? else {
            return remove(&lock_file(&self.0, &name)).map(|()| None);
        };
        let included = again_if_killed(|| included::list(&self.0))?;
        Worktree::adopt(&self.0, name, record, included, life).close()
    }

    /// Whether a killed run left the user's checkout or branch half updated.
    pub fn has_half_landed(&self) -> Result<bool, Error> {
        branch::is_half_moved(&self.0)
    }

    /// Puts that right, and removes the lock files that it left.
    pub fn undo_half_landed(&self, until: &Until) -> Result<(), Error> {
        again_if_killed(|| branch::lock(&self.0, until).map(drop))
    }

    /// A record that names any other directory than one of ours counts as absent, so that a
    /// damaged one cannot have the user's files removed.
    fn record(&self, name: &str) -> Result<Option<Record>, Error> {
        let record = Reader::record().versioned::<Record>(&record_file(&self.0, name), VERSION)?;
        Ok(record.filter(|record| name.starts_with("sidewire-") && record.path.ends_with(name)))
    }
}
