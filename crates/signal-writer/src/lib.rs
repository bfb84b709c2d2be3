//! Signal logs: one for each agent of a project, in `DIR/SLUG-AGENT.jsonl`.
//!
//! A [`Project`] knows where the logs are. A [`Log`] takes one agent's signals and gives back the
//! latest, and a [`Tail`] reads those of all agents.
//!
//! ```
//! use std::time::SystemTime;
//! use signal_writer::{Env, Event, Project, Signal};
//!
//! let home = tempfile::tempdir()?;
//! let env = Env::from_iter([("HOME", home.path())]);
//! let log = Project::new(&env, home.path().join("signals"), "shop")?.log("agent-1")?;
//!
//! let signal = Signal::new(Event::Reserve, "reserved src/*.rs", SystemTime::now())?;
//! assert!(log.emit(&signal)?.mirror_error.is_none());
//! assert_eq!(log.latest()?, Some(signal));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Project::from_env`] finds the logs that other tools use, from any worktree of a repository.
//! [`agent_name`] says whose log a caller writes to.
//!
//! # Features
//!
//! - `mirror` (default): each signal is also written to interband. Status lines look there first,
//!   so without it an older mirror hides your signals.
//! - `watch`: `Tail::wait` blocks until there are new signals.
//!
//! # Guarantees
//!
//! - **Race.** Lines never interleave, a rotation loses none, and the mirror ends as the log does.
//! - **Kill.** A line is there or is not. The mirror may be one signal behind until the next.
//! - **Power loss.** Nothing is synced. The last lines may be lost, and readers skip a torn one.

mod error;
mod log;
#[cfg(feature = "mirror")]
mod mirror;
mod origin;
mod project;
mod tail;

pub use agents::{Caller, Error as ContextError};
pub use error::Error;
#[cfg(feature = "mirror")]
pub use interband::Error as InterbandError;
pub use locks::Error as LockError;
pub use log::{Emitted, Log};
pub use project::{Project, agent_id, agent_name, signal_dir};
pub use repo_context::Repo;
pub use signal_schema::{Error as SignalError, Event, Signal};
pub use state_file::{Env, Error as FileError, ErrorKind};
pub use tail::{AgentSignal, Tail};
#[cfg(feature = "watch")]
pub use until::{Cancel, Until};
