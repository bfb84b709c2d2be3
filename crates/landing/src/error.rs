use std::io;
use std::path::{Path, PathBuf};

use repo_context::GitError;

/// How often a step is tried whose git keeps being killed.
const TRIES: usize = 5;

/// Why nothing can land. None of these is the fault of a job.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// git failed.
    #[error(transparent)]
    Git(#[from] GitError),
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] state_file::Error),
    /// A lock could not be taken.
    #[error(transparent)]
    Lock(#[from] locks::Error),
    /// No branch is checked out, and none was named.
    #[error("HEAD is detached, so there is no branch to land on; switch to one, or name one")]
    DetachedHead,
    /// The repository has no commit to start from.
    #[error("there is no commit for jobs to start from; make a first commit")]
    Unborn,
    /// git does not know in whose name to commit.
    #[error("git has no identity to commit with; set user.name and user.email with `git config`")]
    NoIdentity,
    /// git does not allow this name for a branch.
    #[error("{0:?} cannot be the name of a branch")]
    BadBranchName(String),
    /// The branch was deleted or renamed during the run.
    #[error("the branch {0} has gone")]
    BranchGone(String),
    /// Work that a job depends on is not on the branch.
    #[error("the branch {branch} lacks the commit {commit}, which a job needs; merge it first")]
    MissingCommit {
        /// The branch.
        branch: String,
        /// The commit that it lacks.
        commit: String,
    },
    /// A half-done landing cannot be taken back, since a git that is not ours has locked the index.
    #[error("{} is in the way; if no git is running, remove it", .0.display())]
    IndexLocked(PathBuf),
    /// The caller ended a wait.
    #[error("the landing was stopped")]
    Stopped,
    /// Every place for a worktree is inside the repository, or cannot be written to.
    #[error("there is no place for a worktree outside {}; set XDG_STATE_HOME", .0.display())]
    NoPlaceForWorktree(PathBuf),
    /// [`Landing::save`](crate::Landing::save) did not follow a [`start`](crate::Landing::start).
    #[error("no job was started in {}", .0.display())]
    NotStarted(PathBuf),
}

impl Error {
    /// For `map_err` on a system call.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| state_file::Error::io(action, path, cause).into()
    }

    fn is_killed_git(&self) -> bool {
        matches!(self, Self::Git(GitError::Failed { status, .. }) if status.code().is_none())
    }
}

/// Repeats a step if its git was killed. The step must begin by clearing what that left.
pub(crate) fn again_if_killed<T>(mut step: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
    for _ in 1..TRIES {
        match step() {
            Err(error) if error.is_killed_git() => {}
            result => return result,
        }
    }
    step()
}
