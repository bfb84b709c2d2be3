use std::ffi::OsString;
use std::io::{stderr, stdin};
use std::os::fd::AsFd;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args};
use rustix::event::{PollFd, PollFlags, Timespec};
use serde_json::json;
use swarm_verify::{Ending, Interrupts, Job, Name, Policy, Supervision};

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
    /// Forget their earlier attempts, before you start them again
    #[arg(long)]
    fresh: bool,
}

#[derive(Args, Debug)]
#[command(
    group(ArgGroup::new("output").args(["path", "stdout"]).required(true)),
    after_help = example!(
        "swarm-verify run tmp/swarm/s1 w1 --path w1.md --retries 2 -- sh -c 'echo findings > w1.md'",
    ),
)]
pub(super) struct Launch {
    #[command(flatten)]
    session: SessionDir,
    /// The worker
    #[arg(value_parser = super::worker)]
    name: Name,
    /// The file or directory that the command is to write
    #[arg(long, value_name = "OUTPUT", value_parser = NonEmptyStringValueParser::new())]
    path: Option<String>,
    /// Save the stdout of the attempt that succeeds as this file
    #[arg(long, value_name = "OUTPUT", value_parser = NonEmptyStringValueParser::new())]
    stdout: Option<String>,
    #[command(flatten)]
    attempts: AttemptArgs,
    /// The pause before the first retry, which doubles for each further one
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "0")]
    backoff: Duration,
    #[command(flatten)]
    wrapped: Wrapped,
}

// What `run` and `map` both ask of an attempt.
#[derive(Args, Debug)]
pub(super) struct AttemptArgs {
    /// A shell line that must exit 0 too; it finds the output at $SIDEWIRE_OUTPUT
    #[arg(long, value_name = "CMD")]
    check: Option<OsString>,
    /// Accept an empty output
    #[arg(long)]
    allow_empty: bool,
    /// End an attempt's whole process group after this long
    #[arg(long, value_name = "DUR", value_parser = duration)]
    timeout: Option<Duration>,
    /// How many more attempts may follow a failure
    #[arg(long, value_name = "N", default_value_t = 0)]
    retries: u32,
}

impl AttemptArgs {
    pub(super) fn policy(&self, backoff: Duration) -> Policy {
        Policy::default()
            .check(self.check.clone())
            .allow_empty(self.allow_empty)
            .timeout(self.timeout)
            .retries(self.retries)
            .backoff(backoff)
    }
}

impl Run for Expect {
    fn run(self, cx: &mut Context) -> Outcome {
        let session = self.session.open();
        if self.fresh { session.expect_fresh(&self.names) } else { session.expect(&self.names) }?;
        if cx.json {
            cx.out.json(&json!({ "expected": self.names }));
        }
        Ok(Exit::Yes)
    }
}

impl Run for Launch {
    fn run(self, cx: &mut Context) -> Outcome {
        let job = match self.stdout {
            Some(output) => Job::from_stdout(self.name, output),
            None => Job::new(self.name, self.path.unwrap_or_default()),
        };
        let job = job.policy(self.attempts.policy(self.backoff));
        let mut interrupts = Interrupts::catch()?;
        let mut supervision = Supervision::like_a_shell(Some(&mut interrupts));
        if let Some(input) = stdin().as_fd().try_clone_to_owned().ok().filter(|_| job.retries > 0) {
            supervision = supervision.stdin(input);
        }
        let ran = self.session.open().run_with(&job, || self.wrapped.command(), supervision)?;
        drop(interrupts);

        if stderr_has_room() {
            cx.warn_each(&ran.warnings);
            match ran.ending {
                Ending::TimedOut => cx.tell(format_args!("worker {} timed out", job.name)),
                Ending::Cancelled => cx.tell(format_args!("worker {} was cancelled", job.name)),
                _ => {}
            }
        }
        if cx.json {
            cx.out.json(&ran);
        }
        Ok(Exit::Status(ran.exit_code))
    }
}

/// The command may have filled a stderr that nobody reads. A last message would then block for ever.
fn stderr_has_room() -> bool {
    let (stderr, patience) = (stderr(), Timespec { tv_sec: 0, tv_nsec: 250_000_000 });
    rustix::event::poll(&mut [PollFd::new(&stderr, PollFlags::OUT)], Some(&patience)) != Ok(0)
}
