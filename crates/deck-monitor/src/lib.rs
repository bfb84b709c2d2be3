//! Tell whether a coding agent is working, idle, failed, waiting for a person, or gone.
//!
//! A *deck* is a running agent, and the *DJ* is the agent that supervises the decks. Each stage
//! between them can be used alone, and the two that decide touch neither a file nor the clock.
//!
//! | Stage | Type | Job |
//! |---|---|---|
//! | read | [`Transcript`], [`Follower`] | a file's last turn, all of it, or what was added |
//! | classify | [`Classifier`] | lines in, [`Status`] out |
//! | correct | [`Session`] | adds what the agent's process, status file and hooks say |
//! | react | [`Reactor`] | statuses and the time in, [`Action`]s out |
//! | log | [`AlertLog`] | [`Alert`]s, and how far they were delivered |
//! | deliver | [`Project::take_text`], [`Session::type_text`] | through a hook, or else through tmux |
//!
//! The [`Daemon`] runs them all.
//!
//! ```
//! use deck_monitor::{Classifier, State};
//!
//! let mut classifier = Classifier::new();
//! classifier.feed(0, br#"{"type": "user", "message": {"content": "Fix the build"}}"#)?;
//! assert_eq!(classifier.status().state, State::Working);
//!
//! classifier.feed(58, br#"{"type": "system", "subtype": "turn_duration"}"#)?;
//! assert_eq!(classifier.status().to_string(), "idle turn-ended");
//! # Ok::<(), deck_monitor::NotARecord>(())
//! ```
//!
//! A [`Project`] keeps its [`Deck`]s in `.booth/sidewire/`. These calls only look, and neither lock
//! nor create anything: [`Project::glances`], [`Project::problems`], [`AlertLog::peek`], [`Daemon::is_running`] and
//! [`HookSettings::read`].
//!
//! The transcript formats of Claude Code and Codex are unofficial. Our own files carry a format
//! version: those of an earlier release are read, and those of a later one are refused untouched.
//!
//! # Guarantees
//!
//! - **Race.** A project has one daemon. Racing registrations are all kept, and of racing
//!   deliveries one gets each alert. An agent that turns busy, or a person who types, in the instant
//!   between the last look at a pane and the key press still gets the key.
//! - **Kill.** Each alert is logged exactly once, even for a turn that ended with no daemon running.
//!   It is delivered at least once: a kill between handing it over and moving the cursor repeats
//!   it. A check may be repeated in the same way.
//! - **Power loss.** Decks, alerts, the cursor and the daemon's progress are synced, so this is no
//!   worse than a kill.

mod alert;
mod alert_log;
mod daemon;
mod deck;
mod error;
mod glance;
mod handover;
mod hook;
mod offer;
mod pane;
mod problem;
mod project;
mod reactor;
mod report;
mod roster;
mod session;
mod settings;
mod status;
mod stored;
mod timings;
mod transcript;
mod typing;
mod wait;

pub use agent_formats;
pub use agents::AgentRecord;
pub use alert::{Alert, AlertKind, Event};
pub use alert_log::{AlertLog, Delivery, Undelivered};
pub use chrono;
pub use daemon::{Block, Daemon, Notice, Stopper};
pub use deck::Deck;
pub use error::Error;
pub use glance::{DeckGlance, Glance};
pub use handover::Handover;
pub use hook::HookInput;
pub use liveness::Process;
pub use locks::Error as LockError;
pub use pane::{Pane, PaneId};
pub use problem::{Problem, ProblemKind};
pub use project::Project;
pub use reactor::{Action, Reactor};
pub use repo_context::Repo;
pub use report::Report;
pub use session::{Assessment, Session};
pub use settings::HookSettings;
pub use state_file::{Env, Error as FileError, ErrorKind, Name};
pub use status::{Reason, State, Status};
pub use timings::Timings;
pub use transcript::{Classifier, Follower, News, NotARecord, Reading, Transcript};
pub use typing::Typed;
pub use until::Until;
pub use wait::{Waited, wait_for_transcript};
