//! Kernel file locks, shared or exclusive, with a wait that has a deadline and can be cancelled.
//!
//! There are two families, and **on Linux they do not exclude each other**. On macOS they do,
//! which hides the mistake. Pick the one that the other users of the file take.
//!
//! | Family | Excludes |
//! |---|---|
//! | [`Lock::flock`] | `flock(1)` and `flock(2)` users |
//! | [`Lock::fcntl`] | classic `fcntl` and `lockf` users |
//!
//! Both belong to the open file and not to the process: they exclude other threads too, closing
//! another descriptor does not drop them, and a child that inherits the descriptor keeps them.
//!
//! ```
//! use std::time::Duration;
//! use locks::{Lock, Until};
//!
//! let dir = tempfile::tempdir()?;
//! let lock = Lock::flock(dir.path().join("build.lock"));
//!
//! let guard = lock.acquire(&Until::after(Duration::from_secs(10)))?;
//! assert!(lock.try_acquire()?.is_none());
//! drop(guard);
//! assert!(lock.try_acquire()?.is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** One exclusive holder, or any number of shared ones. If the file is removed or
//!   replaced while a caller waits, that caller starts again on the file now at the path, so a
//!   holder may safely remove it. Waiting is not fair.
//! - **Kill.** The kernel drops the lock with the last descriptor. There are no stale locks.
//! - **Power loss.** A lock is not stored; only an empty file remains.
//!
//! A shared file system may emulate one family with the other, or ignore both. It also takes a lock
//! away from a host that it cannot reach, which [`Lock::fenced`] makes safe.

mod error;
mod family;
mod fence;
mod guard;
mod lock;
mod queue;
mod remote;
mod sharing;

pub use error::Error;
pub use guard::Guard;
pub use lock::Lock;
pub use remote::is_remote;
pub use until::Until;
