//! The project that a command runs in. Every store takes its place from here.
//!
//! | Question | Answer |
//! |---|---|
//! | Which project is this? | a [`Repo`]: all the worktrees of one git repository, found without running git |
//! | Where does its state live? | [`Repo::state_dir`], which git neither removes nor publishes |
//! | Where is a store that other programs look for in the worktree? | a [`StoreDir`] |
//! | What does git say of it? | ask [`Git`] |
//!
//! ```
//! use repo_context::{Env, Git, Repo};
//!
//! let dir = tempfile::tempdir()?;
//! let top = dir.path().canonicalize()?;
//! Git::new(&top, "init").run()?;
//!
//! let repo = Repo::find(&Env::empty(), top.join("src/parser"))?;
//! assert_eq!(repo.root(), top);
//! assert_eq!(repo.create_state_dir()?, top.join(".git/sidewire"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Finding a project takes no lock and writes nothing. Of processes that move a store
//!   at once, one does it, and all then use the same files.
//! - **Kill, power loss.** A store that was being moved is whole, in its old place or its new one.
//!   The project's settings are old or new, and a reported write is on disk.

mod checkout;
mod git_command;
mod moving;
mod repo;
mod state_dir;
mod store_dir;

pub use git_command::{Git, GitError};
pub use moving::Obstacle;
pub use repo::Repo;
pub use state_file::{Env, Error as FileError, ErrorKind, Name};
pub use store_dir::{StoreDir, StoreNames};
