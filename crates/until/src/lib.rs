//! How long a wait may last: up to a deadline, and until another thread cancels it.
//!
//! Every call in sidewire that blocks takes an [`Until`]. One [`Cancel`] can end
//! any number of them, whether they wait for a lock, a file or a child.
//!
//! ```
//! use std::time::Duration;
//! use until::{Cancel, Stopped, Until};
//!
//! let cancel = Cancel::new();
//! let until = Until::after(Duration::from_secs(600)).or_cancelled(&cancel);
//!
//! let sleeper = std::thread::spawn(move || until.sleep(Duration::from_secs(300)));
//! cancel.cancel();
//! assert_eq!(sleeper.join().unwrap(), Err(Stopped::Cancelled));
//! ```
//!
//! # Guarantees
//!
//! - **Race.** A cancel is never missed: it ends the waits that have begun and those that begin
//!   later. It cannot be taken back. If the deadline has passed too, the answer is `Cancelled`.
//! - **Kill and power loss.** Nothing is stored.

mod cancel;
mod until;

pub use cancel::{Cancel, Subscription};
pub use until::{Stopped, Until};
