//! Running one process, and killing it while it lives.

use std::io::Read;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::panic::Location;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::round::SharedTally;
use crate::lab::{Lab, Started, describe};

/// Far longer than anything takes. It turns a hang into a failure.
pub(super) const PATIENCE: Duration = Duration::from_mins(1);

/// No kill is delayed for longer than this.
const HIGHEST_LIMIT: Duration = Duration::from_secs(1);

/// On a shared mount of a busy machine, the queue for a lock can outlast a call's time limit. Such
/// a call has changed nothing, and is made again. A lock that is stuck still fails the run.
const LOCK_RETRIES: usize = 3;

/// One of the callers of a store.
pub(super) struct Racer<'a> {
    /// Counts from 0.
    pub(super) id: usize,
    pub(super) lab: &'a Lab,
    pub(super) rng: Rng,
    kill_share: f64,
    tally: &'a SharedTally,
}

/// How a call ended, and what it had printed. Any other status, and any warning, is an error.
#[derive(Debug)]
pub(super) enum Outcome {
    /// Exit 0: it is acknowledged.
    Yes(String),
    /// Exit 1.
    No(String),
    Killed(String),
}

/// A command, or a line for [`Lab::command`].
pub(super) trait Call {
    fn command(self, lab: &Lab) -> Command;
}

impl<'a> Racer<'a> {
    pub(super) fn new(
        id: usize,
        lab: &'a Lab,
        rng: Rng,
        kill_share: f64,
        tally: &'a SharedTally,
    ) -> Self {
        Self { id, lab, rng, kill_share, tally }
    }

    /// A name for this racer's `step`th write.
    pub(super) fn mark(&self, step: usize) -> String {
        format!("r{}s{step:02}", self.id)
    }

    /// Makes a call and, more often than not, tries to kill it.
    ///
    /// The delay is uniform up to a limit, which each place in the source has for itself. The
    /// limit starts as the life of the first call from there, grows with each hit and shrinks with
    /// each miss. It settles where five in six hit, which is a little past the life of such a
    /// call, however fast the build or busy the machine.
    #[track_caller]
    pub(super) fn risk(&mut self, call: impl Call) -> Result<Outcome> {
        if self.rng.f64() >= self.kill_share {
            return self.call(call);
        }
        let site = Location::caller();
        let known_limit = self.tally.get().longest_delay.get(site).copied();
        let Some(limit) = known_limit else {
            let started = Instant::now();
            let outcome = self.call(call)?;
            self.tally.get().longest_delay.insert(site, started.elapsed().min(HIGHEST_LIMIT));
            return Ok(outcome);
        };
        let outcome = self.kill_within(limit, call)?;
        let factor = if outcome.is_killed() { 1.06 } else { 0.75 };
        let adjust = |limit: &mut Duration| *limit = limit.mul_f64(factor).min(HIGHEST_LIMIT);
        self.tally.get().longest_delay.entry(site).and_modify(adjust);
        Ok(outcome)
    }

    /// Makes a call, and kills it at some moment within `limit`.
    pub(super) fn kill_within(&mut self, limit: Duration, call: impl Call) -> Result<Outcome> {
        let delay = limit.mul_f64(self.rng.f64());
        self.run(call.command(self.lab), Some(delay))
    }

    /// Makes a call, and lets it finish.
    pub(super) fn call(&mut self, call: impl Call) -> Result<Outcome> {
        self.run(call.command(self.lab), None)
    }

    /// Makes a call that must succeed, and returns its output.
    pub(super) fn ok(&mut self, line: &str) -> Result<String> {
        match self.call(line)? {
            Outcome::Yes(output) => Ok(output),
            other => bail!("{line} answered {other:?}"),
        }
    }

    fn run(&mut self, mut command: Command, kill_after: Option<Duration>) -> Result<Outcome> {
        let what: String = describe(&command).chars().take(200).collect();
        let mut ended = self.run_once(&mut command, &what, kill_after)?;
        for _ in 0..LOCK_RETRIES {
            if !(self.lab.has_hosts() && ended.gave_up_on_a_lock()) {
                break;
            }
            ended = self.run_once(&mut command, &what, kill_after)?;
        }

        let Ended { status, stdout, stderr } = ended;
        let outcome = match (status.code(), status.signal()) {
            (Some(0), _) => Outcome::Yes(stdout),
            (Some(1), _) => Outcome::No(stdout),
            (_, Some(libc::SIGKILL)) if kill_after.is_some() => Outcome::Killed(stdout),
            _ => bail!("{what} ended with {status}: {stderr}"),
        };
        ensure!(!stderr.contains("warning:"), "{what} warned: {stderr}");
        let mut tally = self.tally.get();
        tally.calls += 1;
        tally.kills += usize::from(outcome.is_killed());
        Ok(outcome)
    }

    fn run_once(
        &mut self,
        command: &mut Command,
        what: &str,
        kill_after: Option<Duration>,
    ) -> Result<Ended> {
        // Sockets, because unlike pipes they can time out.
        let ((stdout, its_stdout), (stderr, its_stderr)) =
            (UnixStream::pair()?, UnixStream::pair()?);
        command.stdout(OwnedFd::from(its_stdout)).stderr(OwnedFd::from(its_stderr));
        let mut process = Started(command.process_group(0).spawn().context(what.to_owned())?);
        // This closes our copies of its ends.
        command.stdout(Stdio::null()).stderr(Stdio::null());

        if let Some(delay) = kill_after {
            std::thread::sleep(delay);
            // What it started either dies with it or lives on. It is not reaped, so the id is its.
            let kill = if self.rng.bool() { kill_process_group } else { kill_process };
            let _ = kill(Pid::from_child(&process.0), Signal::KILL);
        }
        let hung = || format!("{what} hangs");
        let (stdout, stderr) =
            (drain(stdout).with_context(hung)?, drain(stderr).with_context(hung)?);
        Ok(Ended { status: process.0.wait()?, stdout, stderr })
    }
}

struct Ended {
    status: ExitStatus,
    stdout: String,
    stderr: String,
}

impl Ended {
    fn gave_up_on_a_lock(&self) -> bool {
        self.status.code() == Some(124) && self.stderr.contains("cannot lock")
    }
}

/// Reads until the process, and all that it started, have gone.
fn drain(mut output: UnixStream) -> Result<String> {
    // macOS refuses this once the other end is closed, when there is no need for it.
    let _ = output.set_read_timeout(Some(PATIENCE));
    let mut bytes = Vec::new();
    output.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

impl Outcome {
    pub(super) fn is_yes(&self) -> bool {
        matches!(self, Self::Yes(_))
    }

    pub(super) fn is_killed(&self) -> bool {
        matches!(self, Self::Killed(_))
    }

    pub(super) fn output(&self) -> &str {
        let (Self::Yes(output) | Self::No(output) | Self::Killed(output)) = self;
        output
    }
}

impl Call for Command {
    fn command(self, _: &Lab) -> Command {
        self
    }
}

impl Call for &str {
    fn command(self, lab: &Lab) -> Command {
        lab.command(self)
    }
}

impl Call for String {
    fn command(self, lab: &Lab) -> Command {
        lab.command(&self)
    }
}
