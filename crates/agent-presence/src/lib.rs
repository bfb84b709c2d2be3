//! Which agents are in a repository, who needs a person, and what each hook event should do.
//!
//! An *agent* is a running Claude Code or Codex. This crate joins what the stores know of one: its
//! name, its state, its team's inbox, its deck and its reservations.
//!
//! | To | Use |
//! |---|---|
//! | install the hooks, or take them out | [`Setup`] |
//! | serve a hook event | [`Presence::respond`] |
//! | wake an idle agent when something comes for it | [`Presence::wait`] |
//! | list agents, those who need a person first | [`Presence::agents`], [`agents_everywhere`] |
//! | name the client of a long-lived server | [`Presence::identify`] |
//!
//! ```
//! use agent_presence::{Env, Event, Presence, Reason};
//!
//! let project = tempfile::tempdir()?;
//! std::fs::create_dir(project.path().join(".git"))?;
//! let event = Event::parse(br#"{
//!     "hook_event_name": "PermissionRequest", "session_id": "s1",
//!     "tool_name": "Bash", "tool_input": {"command": "git push"}
//! }"#)?;
//!
//! let presence = Presence::for_event(&Env::empty(), project.path(), &event);
//! assert!(presence.respond(&event).reply.is_none());
//!
//! let agent = presence.agents()?.agents.remove(0);
//! assert_eq!(agent.reason, Some(Reason::Permission));
//! assert_eq!(agent.detail.as_deref(), Some("Bash: git push"));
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
//!   A killed set-up can be repeated or undone.
//! - **Power loss.** Names, mail and the set-up are on disk. What an agent was last seen doing is
//!   not, and its next event restores it.

mod arrival;
mod departure;
mod error;
mod frame;
mod listing;
mod nudge;
mod parcel;
mod presence;
mod projects;
mod response;
mod setup;
mod waiter;

pub use agent_formats::{Client, Event, Reply};
pub use deck_monitor::{Reason, State};
pub use error::Error;
pub use listing::{Agent, Listing, agents_everywhere};
pub use parcel::Parcel;
pub use presence::Presence;
pub use repo_context::Repo;
pub use reservations::Reservation;
pub use response::Response;
pub use setup::{Change, Setup, Summary, Uninstalled, uninstall_deck_hooks};
pub use state_file::{Env, ErrorKind};
pub use until::Until;
