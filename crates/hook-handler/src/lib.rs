//! Answers a hook event of a coding agent.
//!
//! One event may need several stores: the agent's record, its team's inbox, its deck and the
//! reservations. This crate is the one place that joins them.
//!
//! | To | Use |
//! |---|---|
//! | serve a hook event | [`Handler::respond`] |
//! | wake an idle agent when something comes for it | [`Handler::wait`] |
//! | name the client of a long-lived server | [`Handler::identify`] |
//!
//! ```
//! use hook_handler::{HookEvent, Handler};
//! use repo_context::{Env, Repo};
//!
//! let project = tempfile::tempdir()?;
//! let repo = Repo::find(&Env::empty(), project.path())?;
//! repo.initialize(None)?;
//!
//! let event = HookEvent::parse(br#"{"hook_event_name": "SessionStart", "session_id": "s1"}"#)?;
//! let response = Handler::new(&Env::empty(), &repo).respond(&event);
//! assert!(response.reply.is_some_and(|reply| reply.to_string().contains("Your name")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Of a hook, a waiter and a reader that race for a message, one gets it. An agent has
//!   one waiter, the newest. An agent with unread mail or a claim is never taken off the roster.
//! - **Kill.** A message is marked as read only after it was written out, so a hook that is killed
//!   in between repeats it. But a client heeds only a hook that exits, so one that is killed in the
//!   instant between marking and exiting leaves a message read that was not shown.
//! - **Power loss.** Names and mail are on disk. What an agent was last seen doing is
//!   not, and its next event restores it.

mod arrival;
mod departure;
mod error;
mod frame;
mod handler;
mod nudge;
mod parcel;
mod response;
mod shell;
mod sighting;
mod waiter;

pub use agent_formats::{HookEvent, Reply};
pub use error::Error;
pub use handler::Handler;
pub use parcel::Parcel;
pub use response::Response;
