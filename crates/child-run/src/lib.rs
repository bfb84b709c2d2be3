//! Run another program: limit its time, stop it from another thread, forward SIGINT and SIGTERM to
//! it, and keep or pass on what it prints.
//!
//! ```
//! use std::process::Command;
//! use std::time::Duration;
//! use child_run::{Ending, Run};
//!
//! let mut command = Command::new("sh");
//! command.args(["-c", "cat; exit 7"]);
//!
//! let finished = Run::new(command)
//!     .input(b"hello".to_vec())
//!     .capture_stdout(1024)
//!     .time_limit(Duration::from_secs(30))
//!     .finish()?;
//! assert_eq!(finished.ending, Ending::Exited(7));
//! assert_eq!(finished.stdout, b"hello");
//! # Ok::<(), child_run::Error>(())
//! ```
//!
//! The run ends when the program does, even if something it started still holds its pipes,
//! unless you [linger](Run::linger) or [wait for its stdout](Run::wait_for_stdout).
//!
//! # Guarantees
//!
//! - **Race.** The program is reaped only after the last Unix signal was sent to it, so none
//!   reaches another process that was given the same id.
//! - **Kill.** If the caller is killed the program lives on, and keeps what it
//!   [inherited](Run::inherit): a lock stays held until the work under it has ended.
//! - **Power loss.** Nothing is stored.

mod ending;
mod error;
mod interrupts;
mod observer;
mod pipes;
mod relay;
mod replay;
mod run;
mod running;
mod settings;

pub use ending::{Ending, Finished};
pub use error::Error;
pub use interrupts::{Interrupt, Interrupts};
pub use observer::Event;
pub use replay::Replay;
pub use run::Run;
pub use running::Running;
pub use until::Cancel;
