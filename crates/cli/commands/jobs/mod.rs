//! What the commands that run jobs share: a progress bar, and stopping on a signal.

mod bar;
#[allow(dead_code)]
mod signals;

pub(super) use bar::Bar;
#[allow(unused_imports)]
pub(super) use signals::StopSignals;
