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
//! | To | Use |
//! |---|---|
//! | find the team and the caller as the `sidewire` command does | [`Scope`] |
//! | hand a result on to dependents, or give up on a task | [`Board::complete_with`], [`Board::briefing`], [`Board::fail`] |
//! | have a claim end with a process | [`Board::claims_ending_with`] |
//! | put a Markdown or JSON plan on the board | [`Outline`], [`Board::import`] |
//! | hold mail until it has been handed on | [`Inbox::take`] |
//! | ask, and wait for that very reply | [`Questions`] |
//! | learn what needs attention, and fix it | [`Team::health`], [`Team::fix`] |
//!
//! An ordinary no, such as a lost claim, is an [`Error::Refused`] and changes nothing. A file or a
//! message that cannot be read is left as it is, and comes back as [`Damage`] beside the results.
//! That, and all else that a user should hear of, is also kept for [`Scope::take_warnings`].
//!
//! The `watch` feature adds the calls that block, each of which takes an [`Until`]:
//! `Board::wait_for_next`, `Board::wait_for`, `Inbox::wait` and `Questions::wait`. The `work`
//! feature adds `Worker`, which runs a command for each task.
//!
//! # Guarantees
//!
//! - **Race.** Every call holds the `fcntl` lock of the tasks, or of the roster and inboxes. A
//!   claim has one winner, and no message is lost or handed to two readers. Readers cannot keep a
//!   writer out.
//! - **Kill.** Readiness is right after every single write, because it is worked out from
//!   [`Task::dependencies`] alone. [`Task::blocks`] may be left with too much, which
//!   [`Board::repair`] removes. A completed task has its result. An import is made whole by the
//!   next call, or has not happened. A killed reader's messages are delivered again, and a killed
//!   broadcast may have reached only some members.
//! - **Power loss.** What a call reported as done is on disk. A call cut short is as if killed.

mod board;
mod config;
mod error;
mod health;
mod ids;
mod keywords;
mod lifecycle;
mod locking;
mod mail;
mod modes;
mod outline;
mod questions;
mod record;
mod roster;
mod scope;
mod shutdown;
mod store;
mod team;
mod timestamp;
#[cfg(feature = "watch")]
mod wait;
mod warnings;
#[cfg(feature = "work")]
mod work;

#[cfg(feature = "watch")]
pub use board::Awaited;
pub use board::{
    AbandonedClaim, Authority, Board, Briefing, Card, Completion, Edit, Finding, Imported, Input,
    Listing, NewTask, Next, NextClaim, Repair, Stuck, Task, TaskFilter,
};
pub use config::{Config, Member, NewTeam};
pub use error::{Damage, Error, Refusal};
pub use health::{Health, Problem, ProblemKind};
pub use ids::{AgentId, QuestionId, TaskId, TeamName};
#[cfg(feature = "work")]
pub use job_runner::Error as JobError;
pub use keywords::{MessageType, Priority, State, Status, Topology};
pub use liveness::Process;
pub use locks::Error as LockError;
pub use mail::{Compaction, Delivery, Draft, Filter, HeldMail, Inbox, Mail, Message, Sent, Unread};
pub use outline::Outline;
pub use questions::{Answer, NewQuestion, Question, Questions, Reply};
pub use repo_context::{Error as ContextError, Repo};
pub use scope::Scope;
pub use serde_json::Error as EncodeError;
pub use shutdown::{Shutdown, Vote};
pub use state_file::{Env, Error as FileError, ErrorKind};
pub use store::Store;
pub use team::Team;
pub use timestamp::Timestamp;
pub use until::{Cancel, Until};
#[cfg(feature = "work")]
pub use work::{Progress, Worked, Worker};
