//! Who may edit which paths of a repository, and until when.
//!
//! An agent makes a [`Request`] for some paths or [`Pattern`]s. [`Reservations`] grants it whole
//! unless some path would then be held by two agents, one of them exclusively. Patterns are kept
//! relative to the repository, so they mean the same in every worktree.
//!
//! ```
//! use reservations::{Env, Repo, Request, Reservations};
//!
//! let project = tempfile::tempdir()?;
//! let (dir, env) = (project.path(), Env::empty());
//! let store = Reservations::of(&env, &Repo::find(&env, dir)?);
//!
//! assert!(store.try_reserve(&Request::new("ann", ["src/**"]).reason("renaming"))?.is_granted());
//!
//! let answer = store.try_reserve(&Request::new("bob", ["README.md", "**/main.rs"]))?;
//! assert!(answer.granted.is_empty());
//! assert_eq!(answer.conflicts[0].path, "src/main.rs");
//!
//! store.release("ann", &["src/**"])?;
//! assert!(store.check(Some("bob"), &["src/main.rs"])?.allowed);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A reservation ends when it is released, when its time limit passes with no
//! [renewal](Reservations::renew), or when its agent is known to be dead. An agent that can be seen
//! to be at work needs no renewal. A call that changes something returns the [`Event`]s, and tells
//! nobody of them.
//!
//! Nothing stops a write to a file. Two places ask first: an agent's hook before an edit
//! ([`Reservations::refuse_edit`]), and git before a commit ([`Reservations::check_staged`]).
//!
//! # Guarantees
//!
//! - **Race.** Every change is decided and written under one lock, so no two conflicting
//!   reservations are ever held. Readers take no lock, and see a grant whole or not at all.
//! - **Kill.** A grant is whole or absent. A release of several patterns may have ended only some.
//! - **Power loss.** A grant or a release that was reported is on disk. A renewal by a hook is not,
//!   so the reservation may then end at its earlier time limit.

mod decisions;
mod directory;
mod error;
mod event;
mod git;
mod holder;
mod journal;
mod ledger;
mod losses;
mod paths;
mod pattern;
mod renewals;
mod request;
mod results;
mod store;
mod wording;

pub use error::Error;
pub use event::{Event, EventKind};
pub use liveness::Life;
pub use locks::Error as LockError;
pub use paths::resolve_within;
pub use pattern::Pattern;
pub use repo_context::Repo;
pub use request::Request;
pub use results::{Answer, Conflict, Listing, NotHeld, Released, Reservation, Verdict};
pub use state_file::{Env, Error as FileError, ErrorKind};
pub use store::Reservations;
pub use until::Until;
