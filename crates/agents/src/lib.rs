//! The record of each coding agent in a repository: its name, session, process and state.
//!
//! | Question | Answer |
//! |---|---|
//! | Which agent session is this? | [`session_id`] |
//! | What is this agent called? | [`Caller::name`] |
//! | Who has this name, and are they alive? | [`Agents`], [`AgentRecord`] |
//! | What is it doing? | [`Session::assess`] |
//!
//! ```
//! use agents::Caller;
//! use repo_context::{Env, Repo};
//!
//! let dir = tempfile::tempdir()?;
//! let env = Env::from_iter([("CODEX_THREAD_ID", "0198c1")]);
//!
//! let caller = Caller::new(&env, &Repo::find(&env, dir.path())?);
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
//! - **Power loss.** A name that was returned is on disk. What an agent was last seen doing is not,
//!   and its next hook event restores it.

mod caller;
mod environment;
mod error;
mod pane;
pub mod projects;
mod record;
mod registry;
mod session;
mod words;

pub use caller::Caller;
pub use environment::{hook_process, session_id};
pub use error::Error;
pub use liveness::{Life, Process};
pub use pane::{Pane, PaneId};
pub use record::{AgentRecord, Newcomer, Seen};
pub use registry::Agents;
pub use session::{Assessment, DEFAULT_STALL, Glance, Session};
