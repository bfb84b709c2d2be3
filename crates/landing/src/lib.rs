//! Take a job's work from a worktree of its own to a branch, as one commit that passed its check.
//!
//! | Step | Call |
//! |---|---|
//! | once for a run | [`Landing::open`] |
//! | once for each job that runs at a time | [`Landing::worktree`] |
//! | see whether an earlier process finished this job | [`Landing::recover`] |
//! | put the branch's tip in the worktree | [`Landing::start`] |
//! | run the job there | [`Worktree::enter`] |
//! | keep what it left, and learn of any [`Flaw`] | [`Landing::save`] |
//! | commit, check and fast-forward | [`Landing::land`], with a [`Submitter`] |
//! | once the job is on record as done | [`Landing::forget`] |
//! | remove the worktrees of killed runs | [`Leftovers`] |
//!
//! ```
//! use std::process::Command;
//! use landing::{Cancel, Env, Landing, Options, Outcome, StartFrom, Submitter, Verdict};
//!
//! /// Has no check, and never loses its claim.
//! struct Script;
//!
//! impl Submitter for Script {
//!     type Error = Box<dyn std::error::Error>;
//!
//!     fn commit(&mut self, mut git: Command, _: &Cancel) -> Result<Verdict, Self::Error> {
//!         let is_made = git.status()?.success();
//!         Ok(if is_made { Verdict::Passed } else { Verdict::Failed("see above".into()) })
//!     }
//! }
//!
//! # let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let (project, env) = (project.path(), Env::from_iter([("HOME", home.path())]));
//! # let init = "git init -q; git config user.name A; git config user.email a@example.com
//! #     git commit -qm Start --allow-empty";
//! # Command::new("sh").args(["-c", init]).current_dir(project).env("HOME", home.path()).status()?;
//! let landing = Landing::open(&env, project, &project.join(".git/state"), Options::default())?;
//! let mut worktree = landing.worktree()?;
//!
//! landing.start(&mut worktree, "greet", StartFrom::Tip, &[])?;
//! worktree.enter(Command::new("touch").arg("hello.txt")).status()?;
//! let work = landing.save(&mut worktree)?;
//! assert_eq!(work.flaw, None);
//!
//! let outcome = landing.land(&mut worktree, &work, "Say hello", &mut Script, &Cancel::new())?;
//! assert!(matches!(outcome, Outcome::Landed(_)) && project.join("hello.txt").exists());
//! landing.forget("greet")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Any number of threads, processes and hosts share one branch's queue. The branch only
//!   ever moves from a commit to a child that passed its check. The user's edits, index, stash and
//!   ignored files are never overwritten, and a commit of theirs is built upon. The caller must see
//!   to it that one job is in one place at a time.
//! - **Kill.** Work is under `refs/sidewire/` before it is judged. [`Landing::recover`] tells
//!   whether it landed. If the user's checkout was half updated, the next call puts it back, and
//!   removes the lock files that are ours.
//! - **Power loss.** Commits and references are as safe as git's `core.fsync` makes them. A job
//!   that was not yet on record as done may be done again.

mod branch;
mod checkout;
mod error;
mod flaw;
mod included;
mod land;
mod landing;
mod leftovers;
mod listing;
mod queue;
mod repository;
mod saved;
mod snapshot;
mod submitter;
mod submodules;
mod worktree;

pub use branch::Landed;
pub use error::Error;
pub use flaw::Flaw;
pub use land::Outcome;
pub use landing::{Landing, Options, Recovered, StartFrom, Started};
pub use leftovers::{Leftover, Leftovers};
pub use listing::some_of;
pub use locks::Error as LockError;
pub use repo_context::GitError;
pub use saved::Work;
pub use state_file::{Env, Error as FileError};
pub use submitter::{Check, Submitter, Verdict, Waiting};
pub use until::Cancel;
pub use worktree::Worktree;
