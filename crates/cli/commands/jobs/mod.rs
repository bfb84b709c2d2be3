//! What the commands that run jobs share: a progress bar, and stopping on a signal.

mod bar;
mod signals;

pub(super) use bar::Bar;
pub(super) use signals::{StopSignals, stop_signals};
