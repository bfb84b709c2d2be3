//! What hooks remember about a piece of work (a *bead*), in the files that the Clavain and
//! interphase shell hooks use.
//!
//! Everything starts from a [`Workflow`]: an environment and a working directory.
//!
//! | To | Use | On disk |
//! |---|---|---|
//! | resume after the last step | [`Workflow::write_checkpoint`] | `.clavain/checkpoint.json` |
//! | move a bead to its next [`Phase`] | [`Workflow::bead`] | beads, and a Markdown file |
//! | see what a session works on | [`Workflow::session_bead`] | interband, and `/tmp` |
//! | leave notes for the next session | [`Workflow::write_handoff`] | `.clavain/scratch/` |
//! | tell it which agents still run | [`Workflow::write_inflight`] | `.clavain/scratch/` |
//! | follow a dispatched agent | [`Workflow::track`] | interband, and `/tmp` |
//! | record an event | [`Workflow::log`] | `~/.clavain/telemetry.jsonl` |
//! | locate a plugin | [`Workflow::find_plugin`] | |
//!
//! ```
//! use std::time::SystemTime;
//! use workflow_state::{Env, Step, Workflow};
//!
//! let dir = tempfile::tempdir()?;
//! let env = Env::from_iter([("HOME", dir.path()), ("SIDEWIRE_TMP", dir.path())]);
//! let workflow = Workflow::from_env(&env, dir.path());
//!
//! for step in ["brainstorm", "plan", "brainstorm"] {
//!     workflow.write_checkpoint(&Step::new("iv-1", "planned", step), SystemTime::now())?;
//! }
//! let checkpoint = workflow.checkpoint()?.expect("it was just written");
//! assert_eq!(checkpoint.completed_steps, ["brainstorm", "plan"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Changes to a checkpoint, to one bead's phase and to the scratch directory each take
//!   turns under a [`tmp_state::Mutex`], so none is lost. The checkpoint's is the one that the
//!   shell hooks take. Readers take no lock, and see whole files.
//! - **Kill.** Each file is old or new, and the next writer takes the mutex over. The two copies of
//!   a phase may differ, which [`Bead::phase`] reports. A killed dispatch leaves files that readers
//!   ignore and [`Workflow::remove_dead_dispatches`] removes.
//! - **Power loss.** Checkpoints, artifacts, handoffs and in-flight agents are synced. Telemetry
//!   and what a status line reads are not.

mod checkpoint;
mod dispatch;
mod error;
mod handoff;
mod inflight;
mod phase;
mod plugin;
mod program;
mod telemetry;
mod time;
mod workflow;

pub use checkpoint::{Checkpoint, Drift, Step};
pub use child_run::Error as RunError;
pub use chrono;
pub use dispatch::{Dispatch, Progress, Summary, Tracker};
pub use error::Error;
pub use handoff::Handoff;
pub use inflight::{Agent, InFlight};
pub use interband::{Error as InterbandError, Field, Payload};
pub use phase::{Bead, Gate, Move, Outcome, Phase, Reading, SessionBead, Source, Warning};
pub use state_file::{Env, Error as FileError, Name};
pub use tmp_state::Error as MutexError;
pub use workflow::Workflow;
