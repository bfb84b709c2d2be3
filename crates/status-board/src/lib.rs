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
//! A [`Project`] gives an [`Overview`] of everything in use there, and the [`Finding`]s of a doctor.
//!
//! ```
//! use std::time::SystemTime;
//! use status_board::{Env, Project};
//!
//! let dir = tempfile::tempdir()?;
//! let env = ["HOME", "SIDEWIRE_TMP", "INTERLOCK_SIGNAL_DIR"].map(|name| (name, dir.path()));
//! let project = Project::from_env(&Env::from_iter(env), dir.path());
//! assert!(project.overview(SystemTime::now()).is_empty());
//! assert!(project.diagnose(SystemTime::now()).is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Each file is seen whole, but two files may be seen at different moments. A damaged
//!   file hides only itself. A status line takes no lock; an overview takes the teams' read locks.
//! - **Kill** and **power loss.** Only [`Project::fix`] writes. Each fix looks again before it
//!   acts, and one that was cut short can be repeated.

mod agents;
mod doctor;
mod line;
pub mod overview;
mod project;
mod team_health;

pub use self::agents::{Agent, Listing, agents_everywhere, agents_in};
pub use doctor::{Ailment, Checkup, Finding, FixError};
pub use line::{Layer, Session, StatusLine};
#[doc(inline)]
pub use overview::Overview;
pub use project::Project;
pub use repo_context::Repo;
pub use state_file::{Env, Name};
