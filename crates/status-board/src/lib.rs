//! Read-only views of what agents and their hooks keep in files.
//!
//! A [`StatusLine`] is one line for one [`Session`] of Claude Code: its model, project and branch,
//! and the first [`Layer`] that has something to say.
//!
//! ```
//! use std::time::SystemTime;
//! use status_board::{Env, Session, StatusLine};
//!
//! let dir = tempfile::tempdir()?;
//! let env = Env::from_iter([("HOME", dir.path()), ("SIDEWIRE_TMP", dir.path())]);
//! std::fs::write(dir.path().join("clavain-bead-s1.json"), r#"{"id":"iv-1","phase":"planned"}"#)?;
//!
//! let stdin = br#"{"session_id": "s1", "model": {"display_name": "Opus"}}"#;
//! let session = Session::parse(stdin, &dir.path().join("shop"));
//! let line = StatusLine::gather(&env, &session, SystemTime::now());
//! assert_eq!(line.to_string(), "[Opus] shop | iv-1 (planned)");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An [`Overview`] has everything that is in use in a [`Project`], and the [`Problem`]s for which
//! work waits. A [`Watch`] follows those over time, and the [`doctor`] looks for damage.
//!
//! ```
//! use std::time::SystemTime;
//! use status_board::{Env, Overview, Project, Repo, doctor};
//!
//! let dir = tempfile::tempdir()?;
//! let env = ["HOME", "SIDEWIRE_TMP", "INTERLOCK_SIGNAL_DIR"].map(|name| (name, dir.path()));
//! let env = Env::from_iter(env);
//! let project = Project::of(&env, Repo::find(&env, dir.path())?);
//! assert!(Overview::of(&project, SystemTime::now()).is_empty());
//! assert!(doctor::examine(&project, SystemTime::now()).findings.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Each file is seen whole, but two files may be seen at different moments. A damaged
//!   file hides only itself. A status line takes no lock; an overview takes the teams' read locks.
//! - **Kill** and **power loss.** Only [`doctor::fix`] writes. Each fix looks again before it
//!   acts, and one that was cut short can be repeated.

mod agents;
pub mod doctor;
mod line;
pub mod overview;
mod pane;
mod problem;
mod project;
mod watch;

pub use self::agents::{Agent, Listing, agents_everywhere, agents_in};
pub use line::{Layer, Session, StatusLine};
#[doc(inline)]
pub use overview::Overview;
pub use pane::Pane;
pub use problem::{Problem, ProblemKind};
pub use project::Project;
pub use repo_context::Repo;
pub use state_file::{Env, Name};
pub use watch::{Change, Watch};
