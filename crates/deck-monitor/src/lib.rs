//! Supervises coding agents: asks each for its report, and alerts the one in charge.
//!
//! A *deck* is an agent that has been given that role, and the *DJ* is the deck that supervises the
//! others. What an agent is doing comes from [`agents::Session`]. The [`Daemon`] runs these stages:
//!
//! | Stage | Type | Job |
//! |---|---|---|
//! | react | [`Reactor`] | statuses and the time in, [`Action`]s out. It opens no file |
//! | log | [`AlertLog`] | [`Alert`]s, and how far they were delivered |
//! | deliver | [`Project::take_text`], [`type_text`] | through a hook, or else through tmux |
//!
//! A [`Project`] keeps its [`Deck`]s in `.booth/sidewire/`. [`Project::glances`] and
//! [`AlertLog::peek`] only look, and neither lock nor create anything.
//!
//! Our own files carry a format version: those of an earlier release are read, and those of a later
//! one are refused untouched.
//!
//! # Guarantees
//!
//! - **Race.** A project has one daemon. Racing registrations are all kept, and of racing
//!   deliveries one gets each alert. An agent that turns busy, or a person who types, in the instant
//!   between the last look at a pane and the key press still gets the key.
//! - **Kill.** Each alert is logged exactly once, even for a turn that ended with no daemon running.
//!   It is delivered at least once: a kill between handing it over and moving the cursor repeats
//!   it. A booth check may be repeated in the same way.
//! - **Power loss.** Decks, alerts, the cursor and the daemon's progress are synced, so this is no
//!   worse than a kill.

mod alert;
mod alert_log;
mod beat;
mod daemon;
mod deck;
mod error;
mod glance;
mod handover;
mod journal;
mod offer;
mod project;
mod reactor;
mod report;
mod roster;
mod stored;
mod timings;
mod typing;
mod wait;

pub use alert::{Alert, AlertKind, DeckEvent};
pub use alert_log::{AlertLog, Delivery, Undelivered};
pub use daemon::{Block, Daemon, Notice};
pub use deck::Deck;
pub use error::Error;
pub use glance::DeckGlance;
pub use handover::Handover;
pub use project::Project;
pub use reactor::{Action, Reactor};
pub use report::Report;
pub use timings::Timings;
pub use typing::{Typed, type_text};
pub use wait::Waited;
