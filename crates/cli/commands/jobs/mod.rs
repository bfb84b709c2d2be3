//! What the commands that run jobs share.

mod bar;
mod flags;
mod logs;
mod open_files;
mod report;
mod signals;
mod supervisor;

pub(super) use bar::{Bar, held_back};
pub(super) use flags::{JobArgs, Product, real_command};
pub(super) use logs::{LogArgs, readable_log};
pub(super) use open_files::make_room_for;
pub(super) use report::{ReportArgs, end_run_with, require_landed};
pub(super) use signals::StopSignals;
pub(super) use supervisor::SupervisorArgs;
