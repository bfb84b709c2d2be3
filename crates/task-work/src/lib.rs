//! A board's tasks, as jobs for the runner.
//!
//! [`work`] claims each task as it becomes ready, and completes or fails it. `{id}` in the command
//! stands for the task's id, which is in `$SIDEWIRE_TASK` too. Its stdin is the task's
//! [briefing](task_board::Board::briefing), and the end of its stdout becomes the task's result.
//!
//! ```
//! use task_board::{Board, NewTask};
//! use task_work::{Cancel, Runner};
//! use team_store::{Member, NewTeam, Store};
//!
//! let root = tempfile::tempdir()?;
//! let lead = Member::new(&"lead".parse()?);
//! let team = Store::at(root.path()).create(&"demo".parse()?, NewTeam::led_by(lead))?;
//! let task = Board::of(&team).add(NewTask::titled("Build"))?;
//!
//! let runner = Runner::new(["echo", "built"]);
//! let worked = task_work::work(&team, None, &runner, &Cancel::new(), |_| {})?;
//! assert_eq!(worked.completed, [task.id.clone()]);
//! assert_eq!(Board::of(&team).get(&task.id)?.result.as_deref(), Some("built"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Any number of workers may share a board, on any number of hosts. A task has one
//!   attempt at a time, and only a worker whose claim still stands can complete it.
//! - **Kill.** A claim ends with its worker. The next one ends what is left of the command, counts a
//!   failed attempt, and takes the task.
//! - **Power loss.** A task that was reported as completed or failed is so on disk.

mod job;
mod news;
mod source;

pub use job_runner::{Cancel, Progress, Runner};
pub use news::News;
pub use source::{Error, Worked, work};
