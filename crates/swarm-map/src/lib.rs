//! A swarm's workers, as jobs for the runner.
//!
//! A [`Map`] runs a command for each of many inputs, and the same call again is its resume.
//! [`run_worker`] runs a single one. Both write their workers' signal files, in a [`Session`].
//!
//! ```
//! use swarm_map::{Cancel, ExpectedOutput, Map, Runner, Session};
//!
//! let dir = tempfile::tempdir()?;
//! let session = Session::from_env(&state_file::Env::empty(), dir.path(), "tmp/swarm/s1");
//! let map = Map {
//!     output: Some(ExpectedOutput { path: "out/{name}.md".into(), is_stdout: true }),
//!     ..Map::new(Runner::new(["echo", "reviewed {}"]), ["api", "db"])
//! };
//!
//! assert!(map.run(&session, &Cancel::new(), |_, _| {})?.complete);
//! assert_eq!(std::fs::read_to_string(dir.path().join("out/db.md"))?, "reviewed db\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** A worker has at most one attempt at a time, on all hosts together. Several maps on
//!   one swarm share the work.
//! - **Kill.** A worker whose runner is killed is dead, whatever an earlier attempt said. Its next
//!   attempt does not start until the last one's process group has been ended.
//! - **Power loss.** Nothing is synced. A worker whose signal file or output is lost is run again.

mod error;
mod input_file;
mod inputs;
mod map;
mod plan;
mod queue;
mod register;
mod run;
mod worker;

pub use error::Error;
pub use inputs::parse_inputs;
pub use job_runner::{Cancel, Progress, Runner};
pub use map::{DoubtfulWork, Map};
pub use plan::{Plan, Planned, Step};
pub use run::{Ran, Single, run_worker};
pub use swarm_verify::Session;
pub use swarm_verify::witness::ExpectedOutput;
