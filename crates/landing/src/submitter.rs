//! What the queue asks of whoever hands work in.

use std::fmt;
use std::path::PathBuf;
use std::process::Command;

use until::Cancel;

use crate::Worktree;
use crate::listing::some_of;

/// The caller's part in [`Landing::land`](crate::Landing::land): it runs the programs that may
/// take long, and knows who may change what. All of it is called on the caller's thread.
pub trait Submitter {
    /// Why it could not answer.
    type Error: From<crate::Error>;

    /// Runs this `git commit`, and with it the repository's hooks, until it ends or is cancelled.
    fn commit(&mut self, git: Command, cancel: &Cancel) -> Result<Verdict, Self::Error>;

    /// Whether there is a check to run.
    fn has_check(&self) -> bool {
        false
    }

    /// Runs the check, until it ends or is cancelled.
    fn check(&mut self, _check: &Check<'_>) -> Result<Verdict, Self::Error> {
        Ok(Verdict::Passed)
    }

    /// Whether the job is still the caller's. It is asked just before the branch moves.
    fn has_claim(&mut self) -> Result<bool, Self::Error> {
        Ok(true)
    }

    /// Those of these files, from the top of the repository, that someone else has reserved.
    fn reserved(&mut self, _files: &[PathBuf]) -> Result<Vec<PathBuf>, Self::Error> {
        Ok(Vec::new())
    }

    /// Hears what the job now waits for, or `None` when it goes on.
    fn waiting(&mut self, _reason: Option<&Waiting>) {}
}

/// A commit to be checked.
#[derive(Debug)]
pub struct Check<'a> {
    /// Holds exactly the commit, and ignored files.
    pub worktree: &'a Worktree,
    /// The commit.
    pub commit: &'a str,
    /// Whether the set-up must run first, since the worktree is no longer the one that it prepared.
    pub needs_setup: bool,
    /// Used when the answer no longer matters.
    pub cancel: &'a Cancel,
}

/// How a check or a commit went.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It succeeded.
    Passed,
    /// It failed, and said this.
    Failed(String),
    /// It was ended from outside, which says nothing about the work. It will be tried again.
    Interrupted,
}

/// What keeps finished work from landing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Waiting {
    /// The changes ahead of it in the queue.
    Queue,
    /// Someone else has reserved these files.
    Reserved(Vec<PathBuf>),
    /// The user's checkout has edits of these files, or untracked files in their place.
    Edits(Vec<PathBuf>),
    /// This file of git's shows that another command, a merge or a rebase is under way.
    Git(PathBuf),
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Queue => write!(f, "the changes ahead of it in the queue"),
            Self::Reserved(files) => write!(f, "another agent to release {}", some_of(files)),
            Self::Edits(files) => {
                write!(f, "your edits of {} to be committed or put aside", some_of(files))
            }
            Self::Git(file) => {
                write!(f, "the git command that made {} to be finished", file.display())
            }
        }
    }
}
