//! Learn what a swarm of workers did, without reading their output.
//!
//! Each worker leaves a small file, its [`Signal`], in the swarm's directory, a [`Session`].
//! "Signal" always means such a file here. A [`Status`] is what is true: it checks each signal
//! against the disk, and knows who is still running, who died and who never came.
//!
//! ```
//! use std::time::SystemTime;
//! use swarm_verify::{Criteria, Name, Session, Signal, State};
//!
//! let dir = tempfile::tempdir()?;
//! let session = Session::new(dir.path());
//! let [honest, liar, absent] = ["w1", "w2", "w3"].map(|name| Name::parse(name).unwrap());
//! session.expect(&[honest.clone(), liar.clone(), absent])?;
//!
//! std::fs::write(dir.path().join("w1.md"), "findings")?;
//! session.signal(&honest, &Signal::success("w1.md"), SystemTime::now())?;
//! session.signal(&liar, &Signal::success("w2.md"), SystemTime::now())?;
//!
//! let status = session.status(&Criteria::default())?;
//! let states: Vec<_> = status.workers.iter().map(|worker| worker.state).collect();
//! assert_eq!(states, [State::Done, State::Invalid, State::Missing]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | signal for a worker that you run, as `swarm-map` does | [`witness`] |
//! | block until the workers have finished | `Session::wait`, with the feature `wait` |
//! | stop workers | [`Session::cancel`] |
//! | find, list and remove a project's swarms | [`Sessions`] |
//!
//! # Guarantees
//!
//! - **Race.** A reader sees whole signals and counts a worker once. Racing writers never leave a
//!   worker without a signal. A worker has at most one attempt at a time, on all hosts together.
//! - **Kill.** A killed writer leaves the old signal, the new one or both, and then the newer
//!   counts. A killed `run` makes its worker [`State::Dead`], whatever an earlier attempt said. The
//!   next attempt does not start until the last one's process group has been ended.
//! - **Power loss.** Nothing is synced. A signal may come back absent or empty, and the roster
//!   short: declare it again. A worker that was launched here is then not done.

mod cancel;
mod claims;
mod error;
mod file_names;
mod fresh;
mod fresh_mark;
mod outputs;
mod roster;
mod session;
mod sessions;
mod signal;
mod stamp;
mod truth;
#[cfg(feature = "wait")]
mod wait;
pub mod witness;

pub use cancel::{Cancelled, MapPresence};
pub use error::{Error, Warning};
pub use locks::Error as LockError;
pub use repo_context::Repo;
pub use session::Session;
pub use sessions::{Cleaned, Listed, SessionList, Sessions};
pub use signal::{Fields, Signal, Written};
pub use state_file::{Env, Error as FileError, ErrorKind, JsonError, Name};
pub use truth::{Check, Counts, Criteria, Failure, Problem, State, Status, Summary, Worker};
pub use until::{Cancel, Until};
#[cfg(feature = "wait")]
pub use wait::{Patience, Waited};
