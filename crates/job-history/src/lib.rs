//! What happened in each attempt at a job.
//!
//! A job's [`History`] has one [`AttemptRecord`] for each attempt. Feedback for the next attempt,
//! `status` and the reports all read those. Its [`Log`] has what the attempts printed.
//!
//! ```
//! use job_history::{AttemptOutcome, AttemptRecord, History};
//!
//! let dir = tempfile::tempdir()?;
//! let history = History::at(dir.path().join("review"));
//! history.append(&AttemptRecord {
//!     outcome: AttemptOutcome::Failed,
//!     reason: Some("exit status 1".into()),
//!     ..AttemptRecord::default()
//! })?;
//!
//! let feedback = history.read()?.feedback().unwrap();
//! assert_eq!(feedback, "The last attempt failed:\n\n> exit status 1\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Only the holder of a job's slot writes its records and its log. Readers take no lock.
//! - **Kill.** A torn line costs that record only.
//! - **Power loss.** A [reopening](History::reopen) is on disk. Records and logs may be short.

mod history;
mod log;
mod record;

pub use history::{History, Past};
pub use log::{Log, LogReader, LogSection};
pub use record::{AgentRun, AttemptOutcome, AttemptRecord, CheckRun, Phase, Span, Usage};
pub use state_file::Error;
