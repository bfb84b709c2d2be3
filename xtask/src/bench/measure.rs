//! The instruments: a process's time, memory and share of a core.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::lab::{describe, stdout_of};

/// A command with the exit status that shows it did the work being measured.
pub(super) struct Expected {
    pub(super) command: Command,
    pub(super) status: i32,
}

/// For work whose right answer is "no". Any other command must exit 0.
pub(super) fn answers_no(command: Command) -> Expected {
    Expected { command, status: 1 }
}

impl From<Command> for Expected {
    fn from(command: Command) -> Self {
        Self { command, status: 0 }
    }
}

/// From start to exit of a command, which must succeed.
pub(super) fn time(command: &mut Command) -> Result<Duration> {
    time_to_status(command, 0)
}

pub(super) fn time_to_status(command: &mut Command, expected: i32) -> Result<Duration> {
    // A pipe, since grep stops at its first match when its output is /dev/null.
    command.stdout(Stdio::piped());
    let started = Instant::now();
    let mut child = command.spawn().with_context(|| format!("cannot run {}", describe(command)))?;
    std::io::copy(&mut child.stdout.take().context("no stdout")?, &mut std::io::sink())?;
    let status = child.wait()?;
    let took = started.elapsed();
    ensure!(status.code() == Some(expected), "{} ended with {status}", describe(command));
    Ok(took)
}

pub(super) fn median(mut samples: Vec<Duration>) -> Duration {
    samples.sort_unstable();
    samples.get(samples.len() / 2).copied().unwrap_or_default()
}

/// The most resident memory of a command, in MiB.
pub(super) fn peak_mib(command: &Command, status: i32) -> Result<f64> {
    // A child's figure starts at its parent's peak, so a fresh, small process is the parent.
    let mut parent = Command::new(std::env::current_exe()?);
    parent.args(["peak-memory", &status.to_string(), "--"]);
    parent.arg(command.get_program()).args(command.get_args());
    parent.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    parent.current_dir(command.get_current_dir().unwrap_or(".".as_ref())).stdin(Stdio::null());
    Ok(stdout_of(&mut parent)?.trim().parse::<f64>()? / f64::from(1 << 20))
}

/// The percentage of a core that a running process uses over some seconds. Linux only.
pub(super) fn percent_of_core(pid: u32) -> Result<f64> {
    let threads = format!("/proc/{pid}/task");
    let nanoseconds = || -> Result<f64> {
        let of_thread = |thread: std::io::Result<std::fs::DirEntry>| -> Result<f64> {
            let figures = std::fs::read_to_string(thread?.path().join("schedstat"))?;
            Ok(figures.split(' ').next().unwrap_or_default().parse()?)
        };
        std::fs::read_dir(&threads)?.map(of_thread).sum()
    };
    std::thread::sleep(Duration::from_secs(1));
    let (before, started) = (nanoseconds()?, Instant::now());
    std::thread::sleep(Duration::from_secs(10));
    let is_zombie = std::fs::read_to_string(format!("/proc/{pid}/stat"))?.contains(") Z ");
    ensure!(!is_zombie, "the process ended while it should have idled");
    Ok((nanoseconds()? - before) / started.elapsed().as_secs_f64() / 1e7)
}

/// Runs a command, and prints its peak memory in bytes.
#[derive(clap::Args)]
pub(crate) struct PeakMemory {
    status: i32,
    program: OsString,
    args: Vec<OsString>,
}

impl PeakMemory {
    #[expect(unsafe_code, reason = "rustix does not offer getrusage")]
    pub(crate) fn run(self) -> Result<()> {
        // Setting the user makes it a real fork, which leaves our own code out of the figure.
        let user = rustix::process::getuid().as_raw();
        time_to_status(Command::new(self.program).args(self.args).uid(user), self.status)?;
        // SAFETY: `rusage` is plain integers, so zero is a valid one, and the call only fills it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
            usage
        };
        println!("{}", usage.ru_maxrss * if cfg!(target_os = "macos") { 1 } else { 1024 });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_timed_only_if_it_gives_the_expected_answer() {
        assert!(time(&mut Command::new("true")).is_ok());
        assert!(time(&mut Command::new("false")).is_err());
        assert!(time_to_status(&mut Command::new("false"), 1).is_ok());
        assert!(time_to_status(&mut Command::new("true"), 1).is_err());
    }
}
