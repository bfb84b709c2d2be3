//! Where am I, and who is asking? Every store takes both answers from here.
//!
//! | Question | Answer |
//! |---|---|
//! | Which project is this? | a [`Repo`]: all the worktrees of one git repository, found without running git |
//! | Where is a store that existed before `.sidewire/`? | [`Repo::store_base`] |
//! | Which agent session is this? | [`session_id`] |
//! | What is this agent called? | [`Caller::name`] |
//! | Who has this name, and are they alive? | [`Names`] |
//!
//! ```
//! use repo_context::{Caller, Env, Repo};
//!
//! let dir = tempfile::tempdir()?;
//! std::fs::create_dir(dir.path().join(".git"))?;
//! let env = Env::from_iter([("CODEX_THREAD_ID", "0198c1")]);
//!
//! let repo = Repo::find(&env, dir.path().join("src/parser"))?;
//! assert_eq!(repo.root(), dir.path());
//!
//! let caller = Caller::new(&env, &repo);
//! assert_eq!(caller.name(None)?, None);
//! let given = caller.name_or_assign(None)?;
//! assert!(given.is_some() && caller.name(None)? == given);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Names are given under a lock, so no two live agents of a repository get the same one.
//!   Looking up takes no lock and writes nothing.
//! - **Kill.** A name is recorded before its session is linked to it, so a kill can at most leave
//!   an unused name.
//! - **Power loss.** A name that was returned is on disk, as are the project's settings.

mod caller;
mod error;
mod git;
mod git_command;
mod named;
mod names;
mod record;
mod repo;
mod session;
mod words;

pub use agent_formats::{Activity, Client};
pub use caller::Caller;
pub use error::Error;
pub use git_command::{Git, GitError};
pub use liveness::{Life, Process};
pub use locks::Error as LockError;
pub use named::{Named, Newcomer, Seen};
pub use names::Names;
pub use repo::Repo;
pub use session::{hook_process, session_id};
pub use state_file::{Env, Error as FileError, ErrorKind, Name};
