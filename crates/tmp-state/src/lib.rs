//! Short-lived guards between runs of a hook, with exactly one winner.
//!
//! The files are those that shell hooks make with `touch` and `mkdir`, so both can guard the same
//! thing. Every guard comes from a [`Tmp`], which turns a name into a path.
//!
//! | To | Use | On disk |
//! |---|---|---|
//! | do something once | [`Sentinel`] | an empty file |
//! | do it at most once an interval | [`Throttle`] | an empty file's mtime |
//! | compute it once for all callers | [`Cache`] | the bytes themselves |
//! | do it one caller at a time | [`Mutex`] | a directory with `owner.json` |
//! | tidy up | [`Tmp::sweep`], [`Tmp::clear_caches`], [`Tmp::mutexes`] | |
//!
//! ```
//! use std::time::Duration;
//! use tmp_state::{Claim, Tmp, Turn, Until};
//!
//! let dir = tempfile::tempdir()?;
//! let tmp = Tmp::at(dir.path()).with_session("s1".parse()?);
//!
//! let greeting = tmp.sentinel("greeted-{session}")?;
//! assert_eq!(greeting.claim()?, Claim::Won);
//! assert_eq!(greeting.claim()?, Claim::AlreadyTaken);
//!
//! let reminder = tmp.throttle("reminded-{session}", Duration::from_secs(300))?;
//! assert_eq!(reminder.pass()?, Turn::Due);
//! assert_eq!(reminder.pass()?, Turn::Throttled);
//!
//! let guard = tmp.mutex("sprint-lock-7")?.lock(&Until::after(Duration::from_secs(10)))?;
//! guard.release()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A symbolic link, another user's file, or a directory of other files at a guard's path is an
//! error, and is left alone. So is a file outside the shared directory that may be someone's work:
//! there a marker must be empty, and a cache must be named `*.cache` or have been made by us.
//!
//! # Guarantees
//!
//! - **Race.** Among users of this crate, one caller wins a sentinel, passes a throttle, fills a
//!   cache or holds a mutex, during a sweep too. A shell script that tests and then touches, or
//!   removes a lock that it finds old, can still race them.
//! - **Kill.** A marker is there or not. A cache is whole, or a miss. A mutex is taken over at
//!   once if its owner is seen to have gone, and after the stale time if it names none.
//! - **Several hosts.** A guard on a shared mount has one winner among all hosts, and its time
//!   limit is measured by the file system's clock, so it does not end early when theirs differ.
//! - **Power loss.** Nothing is synced. A lost marker lets one more caller through.

mod cache;
mod clock;
mod error;
mod holder;
mod mutex;
mod owner;
mod pattern;
mod place;
mod placeholders;
mod sentinel;
mod sweep;
mod throttle;
mod tmp;

pub use cache::{Cache, Lookup, Vacancy};
pub use error::Error;
pub use holder::{Holder, Verdict};
pub use locks::Error as LockError;
pub use mutex::{Mutex, MutexGuard, Release};
pub use owner::Owner;
pub use sentinel::{Claim, Sentinel};
pub use state_file::{Env, Error as FileError, ErrorKind, Name};
pub use sweep::{Removal, SWEPT_MARKERS, Swept};
pub use throttle::{Throttle, Turn};
pub use tmp::Tmp;
pub use until::{Cancel, Until};
