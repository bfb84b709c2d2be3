//! A task board with dependencies, and inboxes, for a team of agents.
//!
//! A [`Store`] holds [`Team`]s. Each has a roster ([`Config`]), a [`Board`] of [`Task`]s, and an
//! [`Inbox`] of [`Message`]s for every member. The files are those of opencode-teams, which may
//! use the store at the same time. Fields that this crate does not know survive its rewrites.
//!
//! ```
//! use team_store::{Draft, Filter, Member, NewTask, NewTeam, Store};
//!
//! let root = tempfile::tempdir()?;
//! let lead = "lead".parse()?;
//! let team = Store::at(root.path()).create(&"demo".parse()?, NewTeam::led_by(Member::new(&lead)))?;
//!
//! let board = team.board();
//! let build = board.add(NewTask::titled("Build"))?;
//! let test = board.add(NewTask::titled("Test").after([build.id.clone()]))?;
//!
//! board.claim(&build.id, &lead)?;
//! assert_eq!(board.complete(&build.id, &lead)?.now_ready, [test.id]);
//!
//! team.send(&lead, Draft::new(&"ci".parse()?, "the build is green"))?;
//! let inbox = team.inbox(&lead);
//! let delivery = inbox.read(Filter::unread())?;
//! assert_eq!(delivery.mail().messages[0].text, "the build is green");
//! delivery.mark_read()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An ordinary no, such as a lost claim, is an [`Error::Refused`] and changes nothing. A file or a
//! message that cannot be read is left as it is, and comes back as [`Damage`] beside the results.
//! The `watch` feature adds `Board::claim_next_until` and `Inbox::read_until`, which block.
//!
//! # Guarantees
//!
//! - **Race.** Every call holds the `fcntl` lock of the tasks, or of the roster and inboxes. A
//!   claim has one winner, and no message is lost or handed to two readers.
//! - **Kill.** Readiness is right after every single write, because it is worked out from
//!   [`Task::dependencies`] alone. [`Task::blocks`] may be left with too much, which
//!   [`Board::repair`] removes. A killed reader's messages are delivered again, and a killed
//!   broadcast may have reached only some members.
//! - **Power loss.** What a call reported as done is on disk. A call cut short is as if killed.

mod board;
mod config;
mod error;
mod ids;
mod keywords;
mod mail;
mod record;
mod shutdown;
mod store;
mod team;
mod timestamp;
#[cfg(feature = "watch")]
mod wait;

pub use board::{
    Board, Card, Completion, Edit, Finding, Listing, NewTask, Next, NextClaim, Repair, Task,
};
pub use config::{Config, Member, NewTeam};
pub use error::{Damage, Error, Refusal};
pub use ids::{AgentId, TaskId, TeamName};
pub use keywords::{MessageType, Priority, Status, Topology};
pub use locks::Error as LockError;
pub use mail::{Compaction, Delivery, Draft, Filter, Inbox, Mail, Message, Sent, Unread};
pub use serde_json::Error as EncodeError;
pub use shutdown::Vote;
pub use state_file::{Env, Error as FileError};
pub use store::Store;
pub use team::Team;
pub use timestamp::Timestamp;
