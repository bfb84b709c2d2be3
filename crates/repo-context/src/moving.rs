//! Moving a folder out of the worktree, where git's everyday commands remove or publish it.
//!
//! The folder and a symbolic link swap places in one step. So a kill leaves it whole on one side or
//! the other, and a process that found it at the old path a moment earlier goes on through the link.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use locks::{Lock, Until};
use state_file::{Writer, make_private, probe_link};
use walkdir::WalkDir;

use crate::checkout::{Checkout, real_path};
use crate::{FileError, Git};

const LOCK_WAIT: Duration = Duration::from_secs(10);

/// Why a folder is still in the worktree. It displays as the cause, to follow "because".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// git tracks files in it, and would show them as deleted.
    Tracked,
    /// A running process holds this lock in it.
    InUse(PathBuf),
    /// Another program made it, so only `init` moves it.
    MadeElsewhere,
    /// The system refused, with this message.
    Failed(String),
}

/// A folder's two places.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    /// Where other programs, and earlier releases, look for it.
    pub(crate) known: PathBuf,
    /// Where it belongs.
    pub(crate) home: PathBuf,
    pub(crate) checkout: Option<Checkout>,
}

impl Places {
    /// Moves the folder from its known place to its home, whose parent exists. It succeeds too if
    /// another process has just done so.
    pub(crate) fn move_home(&self) -> Result<(), Obstacle> {
        let lock_file = self.home.with_added_extension("moving");
        let _lock = Lock::flock(&lock_file).acquire(&Until::after(LOCK_WAIT)).map_err(failed)?;
        let moved = self.move_under_lock();
        let _ = Writer::unsynced().remove(&lock_file);
        moved
    }

    /// Makes the known place a link to the home, unless something else is there.
    pub(crate) fn link(&self) -> Result<(), FileError> {
        let target = self.link_target();
        let is_needed = match self.known.read_link() {
            Ok(present) if present == target => false,
            // One of ours that was made for an earlier home, unless it leads to another folder.
            Ok(_) => self.known.canonicalize().ok().is_none_or(|to| to == real_path(&self.home)),
            Err(_) => probe_link(&self.known)?.is_none(),
        };
        if is_needed {
            self.hide_link()?;
            Writer::unsynced().create_parents(0o777).symlink(&self.known, &target)?;
        }
        Ok(())
    }

    /// Closes the folder to other users and hides it from `git add`, which holds even if it has to
    /// stay. This comes before every move. A folder that git tracks is left as it is.
    pub(crate) fn protect_in_place(&self) -> Result<(), Obstacle> {
        if self.is_tracked()? {
            return Err(Obstacle::Tracked);
        }
        make_private(&self.known).and_then(|()| self.hide_link()).map_err(failed)
    }

    fn move_under_lock(&self) -> Result<(), Obstacle> {
        if is_real_dir(&self.home).map_err(failed)? {
            return Ok(());
        }
        if let Some(lock) = held_lock_in(&self.known) {
            return Err(Obstacle::InUse(lock));
        }
        // Nothing is synced: if a power loss undoes the move, it undoes no write to the folder.
        Writer::unsynced()
            .move_and_link(&self.known, &self.home, &self.link_target())
            .map_err(failed)
    }

    fn is_tracked(&self) -> Result<bool, Obstacle> {
        let Some(checkout) = &self.checkout else { return Ok(false) };
        if self.known.starts_with(&checkout.common_dir) {
            return Ok(false);
        }
        // git runs beside the folder, since another process may be moving it.
        let (Some(dir), Some(name)) = (self.known.parent(), self.known.file_name()) else {
            return Ok(false);
        };
        let listed = Git::new(dir, "ls-files").arg("--").arg(name).run().map_err(failed)?;
        Ok(!listed.is_empty())
    }

    fn hide_link(&self) -> Result<(), FileError> {
        self.checkout.as_ref().map_or(Ok(()), |checkout| checkout.exclude(&self.known))
    }

    /// A relative path, so that it still holds when the project is moved, copied or mounted.
    fn link_target(&self) -> PathBuf {
        let from = real_path(self.known.parent().unwrap_or(&self.known));
        let to = real_path(self.home.parent().unwrap_or(&self.home));
        let shared = from.iter().zip(&to).take_while(|(ours, theirs)| ours == theirs).count();
        let up = from.iter().skip(shared).map(|_| "..".as_ref());
        up.chain(to.iter().skip(shared)).chain(self.home.file_name()).collect()
    }
}

impl Obstacle {
    /// What a person can do, so that the folder moves.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Tracked => "run `git rm -r --cached` on it, and the next command moves it",
            Self::InUse(_) => "let that process end, and the next command moves it",
            Self::MadeElsewhere => "sidewire init",
            Self::Failed(_) => "remove that cause, and the next command moves it",
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tracked => f.write_str("git tracks it"),
            Self::InUse(lock) => write!(f, "a running process holds {}", lock.display()),
            Self::MadeElsewhere => f.write_str("another program made it"),
            Self::Failed(message) => write!(f, "its move failed ({message})"),
        }
    }
}

pub(crate) fn is_real_dir(path: &Path) -> Result<bool, FileError> {
    Ok(probe_link(path)?.is_some_and(|found| found.is_dir()))
}

pub(crate) fn failed(error: impl fmt::Display) -> Obstacle {
    Obstacle::Failed(error.to_string())
}

/// Kernel locks show a user of the folder in any container, and on any host.
fn held_lock_in(dir: &Path) -> Option<PathBuf> {
    let is_lock_file = |path: &PathBuf| {
        let name = path.to_string_lossy();
        ["lock", ".reader", ".waiter"].iter().any(|ending| name.ends_with(ending))
    };
    let is_held = |path: &PathBuf| {
        let either_family = [Lock::fcntl(path), Lock::flock(path)];
        either_family.iter().any(|lock| lock.is_held().unwrap_or(false))
    };
    let entries = WalkDir::new(dir).into_iter().flatten();
    entries.map(walkdir::DirEntry::into_path).filter(is_lock_file).find(is_held)
}
