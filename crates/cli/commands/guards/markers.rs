use std::time::Duration;

use clap::{Args, Subcommand};
use tmp_state::{Claim, Removal, SWEPT_MARKERS, Turn};

use super::{NameArgs, Named, answer, report_removal, tmp_for};
use crate::frame::{Context, Exit, FailOpen, Failure, Outcome, Run, SessionArgs, duration};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire sentinel claim greeted && echo hello"))]
pub(crate) struct Sentinel {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Make a marker file; exit 0 for the one caller that made it, and 1 for the rest
    #[command(after_help = example!("sidewire sentinel claim 'greeted-{session}' --session s1"))]
    Claim {
        #[command(flatten)]
        name: NameArgs,
        #[command(flatten)]
        fail_open: FailOpen,
    },
    /// Exit 0 if the marker exists, and 1 if not
    #[command(after_help = example!("sidewire sentinel check greeted || echo 'not yet'"))]
    Check(NameArgs),
    /// Remove the marker if it exists, so that it can be claimed again
    #[command(after_help = example!("sidewire sentinel clear greeted"))]
    Clear(NameArgs),
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire throttle reminded --every 5m && echo 'commit your work'"))]
pub(crate) struct Throttle {
    #[command(flatten)]
    name: NameArgs,
    /// The time between two callers that pass
    #[arg(long, value_name = "DUR", value_parser = duration)]
    every: Duration,
    /// Only say whether it would pass, without using up the turn
    #[arg(long)]
    peek: bool,
    #[command(flatten)]
    fail_open: FailOpen,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire sweep 'greeted-*' --older-than 24h"))]
pub(crate) struct Sweep {
    /// Your files directly in /tmp
    #[arg(value_name = "GLOB", default_values = SWEPT_MARKERS)]
    globs: Vec<String>,
    /// Leave files that changed more recently
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "60m")]
    older_than: Duration,
    /// Print the files that would go, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    session: SessionArgs,
}

impl Run for Sentinel {
    fn run(self, cx: &mut Context) -> Outcome {
        let open = |name: NameArgs| -> Result<_, Failure> {
            let Named { tmp, name, .. } = name.resolve(cx)?;
            Ok(tmp.sentinel(&name)?)
        };
        Ok(match self.command {
            Command::Claim { name, .. } => answer("won", open(name)?.claim()? == Claim::Won, cx),
            Command::Check(name) => answer("claimed", open(name)?.is_claimed()?, cx),
            Command::Clear(name) => {
                answer("removed", open(name)?.clear()?, cx);
                Exit::Yes
            }
        })
    }
}

impl Run for Throttle {
    fn run(self, cx: &mut Context) -> Outcome {
        let Named { tmp, name, .. } = self.name.resolve(cx)?;
        let throttle = tmp.throttle(&name, self.every)?;
        let turn = if self.peek { throttle.peek() } else { throttle.pass() };
        Ok(answer("due", turn? == Turn::Due, cx))
    }
}

impl Run for Sweep {
    fn run(self, cx: &mut Context) -> Outcome {
        let tmp = tmp_for(&self.globs, &self.session.resolve(cx)?, cx)?;
        let removal = if self.dry_run { Removal::DryRun } else { Removal::Remove };
        let swept = tmp.sweep(&self.globs, self.older_than, removal)?;
        if self.dry_run && !cx.json {
            swept.removed.iter().for_each(|path| cx.out.line(path.display()));
        }
        Ok(report_removal(&swept, cx))
    }
}
