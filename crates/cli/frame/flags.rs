//! Flags that mean the same wherever they appear.

use std::time::Duration;

use clap::{Arg, Args};
use until::Until;

use super::duration;

// For a command that cuts its lists.
#[derive(Args, Debug)]
pub(crate) struct ListArgs {
    /// Do not cut a long list
    #[arg(long)]
    pub(crate) all: bool,
}

// For a command that waits for as long as it takes, unless told otherwise.
#[derive(Args, Debug)]
pub(crate) struct TimeoutArgs {
    /// Exit 124 after this long; 0 tries once [default: wait for ever]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    timeout: Option<Duration>,
}

impl TimeoutArgs {
    pub(crate) fn limit(&self) -> Duration {
        self.timeout.unwrap_or(Duration::MAX)
    }

    /// The time starts to run now.
    pub(crate) fn until(&self) -> Until {
        Until::after(self.limit())
    }
}

/// For a subcommand that passes another program's output through. It still accepts `--json`, but
/// its help does not offer it.
pub(crate) fn hide_json(arg: Arg) -> Arg {
    if arg.get_id() == "json" { arg.hide(true) } else { arg }
}
