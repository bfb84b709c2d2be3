//! What the commands that run jobs share.

mod bar;
mod flags;
mod logs;
mod open_files;
mod report;
mod signals;
mod supervisor;

pub(super) use bar::{Bar, rate_limit_note};
pub(super) use flags::{JobArgs, Product, real_command};
pub(super) use logs::{LogArgs, readable_log};
pub(super) use open_files::make_room_for;
pub(super) use report::{ReportArgs, print_closing_report, require_landed};
pub(super) use signals::StopSignals;
pub(super) use supervisor::SupervisorArgs;
