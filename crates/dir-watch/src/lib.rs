//! Block until something in a directory changes, or a deadline passes.
//!
//! A [`Watcher`] turns the system's file events into three answers: these paths
//! [changed](Wake::Changed), [look at everything](Wake::Rescan), or [time is up](Wake::Deadline).
//! It never fails. When events are lost, cannot be had or never come (as on some mounts), a slow
//! periodic rescan stands in for them.
//!
//! Look first and wait second. The watch is only set up by the first wait, so a caller that finds
//! what it wants at once pays nothing; and that wait answers `Rescan` at once, so nothing that
//! happened in between is missed.
//!
//! ```
//! use std::time::{Duration, Instant};
//! use dir_watch::{Wake, Watcher};
//!
//! let dir = tempfile::tempdir()?;
//! let ready = dir.path().join("ready");
//! let mut watcher = Watcher::new();
//! watcher.add(dir.path());
//! # let path = ready.clone();
//! # std::thread::spawn(move || std::fs::write(path, ""));
//!
//! let deadline = Instant::now() + Duration::from_secs(30);
//! while !ready.exists() {
//!     if watcher.wait(Some(deadline)) == Wake::Deadline {
//!         return Err("nothing came".into());
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Every change after [`Watcher::add`] is followed by a wake that names it, or by a
//!   rescan. A wake may be spurious. Reading a file is not a change.
//! - **Kill and power loss.** Nothing is stored.

mod inbox;
mod watcher;

pub use inbox::Waker;
pub use watcher::{Wake, Watcher};
