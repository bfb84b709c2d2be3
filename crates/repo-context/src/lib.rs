//! Which project is this? Every store takes the answer from here.
//!
//! | Question | Answer |
//! |---|---|
//! | Which project is this? | a [`Repo`]: all the worktrees of one git repository, found without running git |
//! | Where is a store that existed before `.sidewire/`? | [`Repo::store_base`] |
//!
//! ```
//! use repo_context::{Env, Repo};
//!
//! let dir = tempfile::tempdir()?;
//! std::fs::create_dir(dir.path().join(".git"))?;
//! let env = Env::empty();
//!
//! let repo = Repo::find(&env, dir.path().join("src/parser"))?;
//! assert_eq!(repo.root(), dir.path());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Finding a project takes no lock and writes nothing.
//! - **Kill, power loss.** The project's settings are old or new, and a reported write is on disk.

mod error;
mod git;
mod git_command;
mod record;
mod repo;

pub use error::Error;
pub use git_command::{Git, GitError};
pub use repo::Repo;
pub use state_file::{Env, Error as FileError, ErrorKind, Name};
