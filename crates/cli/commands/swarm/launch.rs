use std::io::stdin;
use std::time::Duration;

use clap::Args;
use rustix::fs::{SeekFrom, seek};
use swarm_verify::{Ending, Interrupts, Job, Name};

use super::SessionDir;
use crate::frame::{Context, Exit, Outcome, Run, Wrapped, duration};

#[derive(Args, Debug)]
#[command(after_help = example!("swarm-verify expect tmp/swarm/s1 w1 w2 w3 --fresh"))]
pub(super) struct Expect {
    #[command(flatten)]
    session: SessionDir,
    /// The workers
    #[arg(required = true, value_name = "NAME", value_parser = super::worker)]
    names: Vec<Name>,
    /// Set their earlier signals aside, before a relaunch
    #[arg(long)]
    fresh: bool,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "swarm-verify run tmp/swarm/s1 w1 --path w1.md --retries 2 -- sh -c 'echo findings > w1.md'",
))]
pub(super) struct Launch {
    #[command(flatten)]
    session: SessionDir,
    /// The worker
    #[arg(value_parser = super::worker)]
    name: Name,
    /// What the command is to make
    #[arg(long, value_name = "OUTPUT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    path: String,
    /// End an attempt's whole process group after this long
    #[arg(long, value_name = "DUR", value_parser = duration)]
    timeout: Option<Duration>,
    /// How many more attempts may follow a failure
    #[arg(long, value_name = "N", default_value_t = 0)]
    retries: u32,
    #[command(flatten)]
    wrapped: Wrapped,
}

impl Run for Expect {
    fn run(self, _: &mut Context) -> Outcome {
        let session = self.session.open();
        if self.fresh { session.expect_fresh(&self.names) } else { session.expect(&self.names) }?;
        Ok(Exit::Yes)
    }
}

impl Run for Launch {
    fn run(self, cx: &mut Context) -> Outcome {
        let mut job = Job::new(self.name, self.path);
        (job.timeout, job.retries) = (self.timeout, self.retries);
        let mut interrupts = Interrupts::catch()?;
        // Each attempt reads a file on stdin from the same place. A pipe cannot be rewound.
        let start = seek(stdin(), SeekFrom::Current(0)).ok().filter(|_| job.retries > 0);
        let command = || {
            let _ = start.map(|at| seek(stdin(), SeekFrom::Start(at)));
            self.wrapped.command()
        };
        let ran = self.session.open().run(&job, command, Some(&mut interrupts))?;
        cx.warn_each(&ran.warnings);
        if ran.ending == Ending::TimedOut {
            cx.tell(format_args!("worker {} timed out", job.name));
        }
        Ok(Exit::Status(ran.ending.exit_code()))
    }
}
