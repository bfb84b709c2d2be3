//! What every command shares: parsing, output, exit codes and the common flags.

/// The end of a `--help`. A test runs its lines, in order, in an empty project.
macro_rules! example {
    ($($line:literal),+ $(,)?) => {
        concat!("Example:", $("\n  ", $line),+)
    };
}

mod causes;
mod context;
mod duration;
mod entry;
mod exit;
mod fail_open;
mod flags;
mod output;
mod sandboxed;
mod session;
mod wrapped;

pub(crate) use context::Context;
pub(crate) use duration::{duration, roughly};
pub(crate) use entry::Entry;
pub(crate) use exit::{Exit, Failure, Outcome};
pub(crate) use fail_open::{AlwaysOpen, FailOpen};
pub(crate) use flags::{ListArgs, TimeoutArgs, hide_json};
pub(crate) use session::{Session, SessionArgs};
pub(crate) use wrapped::Wrapped;

/// A command whose arguments are parsed.
pub(crate) trait Run {
    fn run(self, cx: &mut Context) -> Outcome;
}
