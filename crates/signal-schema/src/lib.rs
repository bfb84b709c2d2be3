//! The coordination signal: what one agent tells the others' status lines, as one line of JSON.
//!
//! ```
//! use std::time::UNIX_EPOCH;
//! use signal_schema::{Event, Signal};
//!
//! let signal = Signal::new(Event::Reserve, "reserved src/*.go", UNIX_EPOCH)?;
//! let line = signal.to_string();
//! assert_eq!(
//!     line,
//!     r#"{"version":1,"layer":"coordination","icon":"lock","text":"reserved src/*.go","priority":3,"ts":"1970-01-01T00:00:00Z"}"#
//! );
//! assert_eq!(line.parse::<Signal>()?, signal);
//! # Ok::<(), signal_schema::Error>(())
//! ```
//!
//! # Guarantees
//!
//! This crate opens no file and reads no clock, so no race, kill or power loss can touch it.
//! `signal-writer` stores signals. A line made here is under 200 bytes, newline included.

mod error;
mod event;
mod signal;

pub use error::Error;
pub use event::Event;
pub use serde_json::Error as JsonError;
pub use signal::Signal;
