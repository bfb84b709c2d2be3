//! Block until something in a directory changes, or a deadline passes.
//!
//! [`Watcher::look_until`] is the wait loop of every store: it looks, sleeps until the system
//! reports a change, and looks again. The watch is only set up after the first look, so a caller
//! that finds what it wants at once pays nothing.
//!
//! A watcher never fails. Where the system refuses a watch, or the directory is on a file system
//! that other hosts can change, it polls the directory's timestamp every 150 ms. Behind both there
//! is a slow rescan.
//!
//! ```
//! use std::time::Duration;
//! use dir_watch::{Until, Watcher};
//!
//! let dir = tempfile::tempdir()?;
//! let ready = dir.path().join("ready");
//! let mut watcher = Watcher::new();
//! watcher.add(dir.path());
//! # let path = ready.clone();
//! # std::thread::spawn(move || std::fs::write(path, ""));
//!
//! let until = Until::after(Duration::from_secs(30));
//! watcher.look_until(&until, |_| ready.try_exists().map(|exists| exists.then_some(())))??;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** Every change after [`Watcher::add`] is followed by a wake that names it, or by a
//!   rescan. A wake may be spurious. Reading a file is not a change.
//! - **Kill and power loss.** Nothing is stored.

mod events;
mod polling;
mod watcher;

pub use events::Waker;
pub use until::{Stopped, Until};
pub use watcher::{Wake, Watcher};
