//! Run the attempts of a job, such as a call of a coding agent, so that two never overlap.
//!
//! | To | Use |
//! |---|---|
//! | be the only one who runs a job, or learn who is | [`Slot`], which gives a [`Hold`] |
//! | run its command once, with a time limit and a log | [`Attempt`], [`Hold::run`] |
//! | learn why it failed | [`Outcome::cause`] |
//! | back off, and hold back other jobs after a rate limit | [`Pace`] |
//! | fill in `{}` and the like, without a shell | [`fill`], [`becomes_shell_code`] |
//! | end a command whose own lock is about to be lost | [`finish_under_lock`] |
//! | run several jobs at a time | [`in_parallel`] |
//!
//! What a job is, and what makes an attempt a success, is the caller's to say.
//!
//! ```
//! use std::process::Command;
//! use job_runner::{Attempt, Cancel, Log, Name, Slot, Take};
//!
//! let dir = tempfile::tempdir()?;
//! let slot = Slot::new(dir.path(), &Name::parse("review")?);
//! let Take::Taken(mut hold) = slot.try_take()? else { panic!("someone else runs it") };
//!
//! let mut command = Command::new("sh");
//! command.args(["-c", "echo 'API Error: 429 rate limit'; exit 1"]);
//! let log = Log::at(dir.path().join("review.log"));
//! let outcome = hold.run(Attempt::new(command).log(&log, "attempt 1"), &Cancel::new())?;
//!
//! assert_eq!(outcome.cause(), "exit status 1:\nAPI Error: 429 rate limit");
//! assert!(outcome.is_rate_limited());
//! hold.release()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** A slot has one holder, among threads, containers and hosts that share its directory.
//! - **Kill.** A killed holder leaves its slot [abandoned](SlotState::Abandoned), and its command
//!   may live on. Whoever takes the slot next first ends that command's process group, if it
//!   provably is that group, and is refused the slot while anything of the attempt may still run.
//! - **Power loss.** Nothing is synced. A slot comes back free or abandoned, and a log may be short.

mod attempt;
mod cause;
mod error;
mod group;
mod hold;
mod log;
mod pace;
mod pool;
mod record;
mod slot;
mod template;
mod watchdog;

pub use attempt::{Attempt, Outcome};
pub use child_run::{Ending, Error as RunError, Interrupt, Run};
pub use error::Error;
pub use hold::Hold;
pub use locks::Error as LockError;
pub use log::Log;
pub use pace::Pace;
pub use pool::in_parallel;
pub use record::Holder;
pub use slot::{Slot, SlotState, Take};
pub use state_file::{Error as FileError, ErrorKind, Name};
pub use template::{becomes_shell_code, fill};
pub use until::{Cancel, Stopped, Until};
pub use watchdog::finish_under_lock;
