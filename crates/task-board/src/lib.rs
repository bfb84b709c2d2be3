//! A board of tasks with dependencies, for a team of agents.
//!
//! The files are those of opencode-teams, which may use them at the same time. Fields that this
//! crate does not know survive its rewrites.
//!
//! ```
//! use task_board::{Authority, Board, NewTask};
//! use team_store::{Member, NewTeam, Store};
//!
//! let root = tempfile::tempdir()?;
//! let lead = "lead".parse()?;
//! let team = Store::at(root.path()).create(&"demo".parse()?, NewTeam::led_by(Member::new(&lead)))?;
//!
//! let board = Board::of(&team);
//! let build = board.add(NewTask::titled("Build"))?;
//! let test = board.add(NewTask::titled("Test").after([build.id.clone()]))?;
//!
//! board.claim(&build.id, &lead)?;
//! let done = board.complete(&build.id, &Authority::Owner(lead), Some("see dist/"))?;
//! assert_eq!(done.now_ready, [test.id]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | get a task with the results of its dependencies | [`Board::briefing`] |
//! | give up on a task, and try it again | [`Board::fail`], [`Board::retry`] |
//! | claim tasks for a program that runs a command for each | `WorkerClaims`, with the `watch` feature |
//! | have a claim end with a process | [`Board::claims_ending_with`] |
//! | put a Markdown or JSON plan on the board | [`PlanSource`], [`Board::import`] |
//! | learn what is wrong, and fix it | [`Board::check`], [`Board::fix`] |
//!
//! An ordinary no, such as a lost claim, is an [`Error::Refused`] and changes nothing. A file that
//! cannot be read is left as it is, and comes back as [`Damage`](team_store::Damage) beside the
//! results. The `watch` feature adds the calls that block: `Board::wait_for_next` and
//! `Board::wait_for`.
//!
//! # Guarantees
//!
//! - **Race.** Every call holds the `fcntl` lock of the tasks. A claim has one winner. Readers
//!   cannot keep a writer out.
//! - **Kill.** Readiness is right after every single write, because it is worked out from
//!   [`Task::dependencies`] alone. [`Task::blocks`] may be left with too much, which
//!   [`Board::repair`] removes. A completed task has its result. An import is made whole by the
//!   next call, or has not happened.
//! - **Power loss.** What a call reported as done is on disk. A call cut short is as if killed.

mod abandoned;
mod abbreviation;
mod authority;
mod board;
mod briefing;
mod cards;
mod claiming;
mod cycle;
mod editing;
mod error;
mod folder;
mod groups;
mod holds;
mod id;
mod importing;
#[cfg(test)]
mod interruptions;
mod keywords;
mod listing;
mod next;
mod notes;
mod passages;
mod progress;
mod queue;
mod removing;
mod repair;
mod retrying;
mod slots;
mod stuck;
mod task;
mod transaction;
#[cfg(feature = "watch")]
mod waiting;
#[cfg(feature = "watch")]
mod worker;
mod writes;

pub use abandoned::AbandonedClaim;
pub use authority::{Authority, CLAIM_VARIABLE, TASK_VARIABLE};
pub use board::Board;
pub use briefing::{Briefing, Input};
pub use editing::{Edit, NewTask};
pub use error::{Error, Refusal};
pub use holds::HandedIn;
pub use id::TaskId;
pub use importing::{Imported, PlanSource};
pub use job_slot::Concern;
pub use keywords::{Priority, State, Status};
pub use listing::{Card, Listing, TaskFilter};
pub use liveness::Process;
pub use next::{Next, NextClaim};
pub use plan_parser::{Order, Rule};
pub use progress::Completion;
pub use repair::{Finding, Repair};
pub use retrying::Retry;
pub use stuck::Stuck;
pub use task::Task;
#[cfg(feature = "watch")]
pub use waiting::Awaited;
#[cfg(feature = "watch")]
pub use worker::{WorkerClaim, WorkerClaims};
