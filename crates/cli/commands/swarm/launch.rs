use std::ffi::OsString;
use std::io::stderr;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args};
use job_runner::Ending;
use rustix::event::{PollFd, PollFlags, Timespec};
use serde_json::json;
use swarm_map::{ExpectedOutput, Runner, Single, run_worker};
use swarm_verify::Name;

use super::SessionDir;
use crate::commands::jobs::StopSignals;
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
    pub(super) allow_empty: bool,
    /// Accept a command that changes nothing, or that leaves alone an output which was there before
    #[arg(long)]
    allow_unchanged: bool,
    /// End an attempt's whole process group after this long [default: 2h for an agent in a map]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    timeout: Option<Duration>,
    /// How many more attempts may follow a failure
    #[arg(long, value_name = "N", default_value_t = 0)]
    retries: u32,
}

impl AttemptArgs {
    pub(super) fn runner(&self, command: &Wrapped, backoff: Duration) -> Runner {
        Runner {
            attempts: self.retries.saturating_add(1),
            backoff,
            timeout: self.timeout,
            check: self.check.clone(),
            allow_unchanged: self.allow_unchanged,
            ..Runner::new(command.words())
        }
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
        let is_stdout = self.stdout.is_some();
        let path = self.stdout.or(self.path).unwrap_or_default().into();
        let single = Single {
            name: self.name,
            output: ExpectedOutput { path, is_stdout },
            allow_empty: self.attempts.allow_empty,
        };
        let runner =
            Runner { is_attached: true, ..self.attempts.runner(&self.wrapped, self.backoff) };
        let signals = StopSignals::install()?;
        let ran = run_worker(&self.session.open(), &single, &runner, &signals.cancel)?;

        if stderr_has_room() {
            cx.warn_each(&ran.warnings);
            match ran.ending {
                Some(Ending::Exited(_) | Ending::Signalled(_)) => {}
                Some(ending) => cx.tell(format_args!("worker {} {ending}", single.name)),
                None => cx.tell(format_args!("worker {} was cancelled", single.name)),
            }
        }
        if cx.json {
            cx.out.json(&ran);
        }
        let by_signal = signals.exit().filter(|_| ran.ending.is_none());
        Ok(by_signal.unwrap_or(Exit::Status(ran.exit_code)))
    }
}

/// The command may have filled a stderr that nobody reads. A last message would then block for ever.
fn stderr_has_room() -> bool {
    let (stderr, patience) = (stderr(), Timespec { tv_sec: 0, tv_nsec: 250_000_000 });
    rustix::event::poll(&mut [PollFd::new(&stderr, PollFlags::OUT)], Some(&patience)) != Ok(0)
}
