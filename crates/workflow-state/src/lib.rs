//! What hooks remember about a piece of work, in the files that the Clavain and interphase shell
//! hooks use. They call a piece of work a *bead*, after the beads issue tracker.
//!
//! Everything starts from a [`Workflow`]: an environment and a working directory.
//!
//! | To | Use | On disk |
//! |---|---|---|
//! | resume after the last step | [`Workflow::record_step`] | `.clavain/checkpoint.json` |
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
//!     workflow.record_step(&Step::new("iv-1", "planned", step), SystemTime::now())?;
//! }
//! let checkpoint = workflow.checkpoint()?.expect("it was just written");
//! assert_eq!(checkpoint.completed_steps, ["brainstorm", "plan"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Changes to a checkpoint, an artifact, the handoffs and the agents in flight each take
//!   turns under a kernel lock beside the data, so none is lost, whatever container or host makes
//!   it. A checkpoint's writer also takes the mutex that the shell hooks take, where `/tmp` allows.
//!   Readers take no lock, and see whole files.
//! - **Kill.** Each file is old or new, and the locks are free at once. The two copies of a phase
//!   may differ, which [`Bead::phase`] reports. A killed dispatch leaves files that readers ignore
//!   and [`Workflow::remove_dead_dispatches`] removes.
//! - **Several hosts.** A host that loses its lock while it is cut off cannot overwrite a newer
//!   checkpoint, handoff or record of agents when it comes back.
//! - **Power loss.** Checkpoints, artifacts, handoffs and in-flight agents are synced. Telemetry
//!   and what a status line reads are not.

mod checkpoint;
mod dispatch;
mod error;
mod files;
mod handoff;
mod inflight;
mod phase;
mod plugin;
mod telemetry;
mod time;
mod workflow;

pub use checkpoint::{Checkpoint, Drift, Step};
pub use child_run::Error as RunError;
pub use dispatch::{Dispatch, Progress, Summary, Tracker};
pub use error::Error;
pub use handoff::Handoff;
pub use inflight::{Agent, HeldInFlight, InFlight};
pub use interband::{Error as InterbandError, Field, Payload};
pub use locks::Error as LockError;
pub use phase::{Bead, Gate, Move, Outcome, Phase, Reading, SessionBead, Source, Warning};
pub use state_file::{Env, Error as FileError, ErrorKind, Name};
pub use tmp_state::{Cancel, Error as MutexError, Until};
pub use workflow::Workflow;
