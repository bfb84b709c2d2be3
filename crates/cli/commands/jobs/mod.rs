//! What the commands that run jobs share: a progress bar, stopping on a signal, and enough open files.

mod bar;
mod open_files;
mod signals;

pub(super) use bar::Bar;
pub(super) use open_files::make_room_for;
pub(super) use signals::{StopSignals, stop_signals};
