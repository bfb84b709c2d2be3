//! Signalling for a worker, on what was seen of it.
//!
//! Whoever runs a worker's command knows more than the worker's own word could show: whether this
//! very attempt wrote the output, which input it had, and which check it passed. A [`Witness`] puts
//! that in the signal, and reads it back when a run is resumed. It starts no process itself.

mod last_signal;
mod note;
mod output;
mod terms;
mod watch;

pub use last_signal::{LastSignal, SignalTime};
pub use note::launcher_of;
pub use output::ExpectedOutput;
pub use terms::{Launch, Terms, Witness};
pub use watch::{InputSeen, Testimony, Watch};

pub use crate::stamp::Digest;
