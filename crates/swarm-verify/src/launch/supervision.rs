use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use child_run::{Interrupt, Interrupts, Replay, Run};
use job_runner::Hold;
use until::Cancel;

use crate::Error;

/// How much of a piped input is kept for the next attempt.
pub(super) const MAX_REPLAYED_BYTES: usize = 16 << 20;

/// How a worker's command is connected to its caller. By default nothing stops it, its stdin is as
/// the command has it, and what it prints is only logged.
#[derive(Debug, Default)]
#[must_use]
pub struct Supervision<'a> {
    pub(super) cancel: Cancel,
    interrupts: Option<&'a mut Interrupts>,
    /// A signal that came between two attempts.
    pub(super) interrupt: Option<Interrupt>,
    pub(super) stdin: Stdin,
    stdout: Option<OwnedFd>,
    stderr: Option<OwnedFd>,
}

#[derive(Debug, Default)]
pub(super) enum Stdin {
    #[default]
    AsCommandHasIt,
    Empty,
    File(PathBuf),
    Replay(Replay),
}

impl<'a> Supervision<'a> {
    /// Shows the command's output on the process's own stdout and stderr. What `interrupts` catches
    /// goes to the command's process group, and the worker has then failed.
    pub fn like_a_shell(interrupts: Option<&'a mut Interrupts>) -> Self {
        let stdout = io::stdout().as_fd().try_clone_to_owned().ok();
        let stderr = io::stderr().as_fd().try_clone_to_owned().ok();
        Self { interrupts, stdout, stderr, ..Self::default() }
    }

    /// Ends the command, and fails the worker as cancelled, when any thread cancels `cancel`.
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Gives each attempt all of `source`. Once more than 16 MiB have been read from a pipe, a
    /// failure is not retried.
    pub fn stdin(self, source: OwnedFd) -> Self {
        Self { stdin: Stdin::Replay(Replay::new(source, MAX_REPLAYED_BYTES)), ..self }
    }

    /// Copies the command's stdout and stderr to these.
    pub fn output_to(self, stdout: OwnedFd, stderr: OwnedFd) -> Self {
        Self { stdout: Some(stdout), stderr: Some(stderr), ..self }
    }

    /// Whether another attempt would get the same input.
    pub(super) fn can_repeat_input(&self) -> bool {
        !matches!(&self.stdin, Stdin::Replay(replay) if !replay.can_repeat())
    }

    /// Connects the worker's command. With `takes_stdout`, that is piped and goes nowhere else.
    pub(super) fn connect(
        &mut self,
        mut command: Command,
        takes_stdout: bool,
    ) -> Result<Run<'_>, Error> {
        let copy = |to: &Option<OwnedFd>| to.as_ref().and_then(|to| to.try_clone().ok());
        let (mut stdout_to, mut stderr_to) = (None, None);
        let [has_stdout, has_stderr] = streams_set_on(&command);
        if takes_stdout || !has_stdout {
            command.stdout(Stdio::piped());
            stdout_to = copy(&self.stdout).filter(|_| !takes_stdout);
        }
        if !has_stderr {
            command.stderr(Stdio::piped());
            stderr_to = copy(&self.stderr);
        }
        let mut run = Run::new(command);
        if let Some(destination) = stdout_to {
            run = run.relay_stdout(destination);
        }
        if let Some(destination) = stderr_to {
            run = run.relay_stderr(destination);
        }
        run = match &mut self.stdin {
            Stdin::AsCommandHasIt => run,
            Stdin::Empty => run.stdin(Stdio::null()),
            Stdin::File(path) => {
                run.stdin(File::open(&path).map_err(|e| state_file::Error::io("read", &path, e))?)
            }
            Stdin::Replay(replay) => run.input_from(replay),
        };
        Ok(forwarding(run, self.interrupts.as_deref_mut()))
    }

    /// Connects a check, which gets no input and whose output is only logged.
    pub(super) fn connect_check(&mut self, mut command: Command) -> Run<'_> {
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        forwarding(Run::new(command).stdin(Stdio::null()), self.interrupts.as_deref_mut())
    }

    /// Sleeps for as long as `left` says, given the time slept so far. Returns `false` if the
    /// worker is stopped meanwhile.
    pub(super) fn pause(&mut self, hold: &mut Hold, left: impl Fn(Duration) -> Duration) -> bool {
        let started = Instant::now();
        loop {
            let left = left(started.elapsed());
            // A signal does not wake a pause, so it is looked for in between short ones.
            let is_stopped =
                hold.pause(left.min(Duration::from_millis(100)), &self.cancel).is_err();
            self.interrupt = self.interrupts.as_deref_mut().and_then(Interrupts::take);
            if is_stopped || self.interrupt.is_some() {
                return false;
            }
            if left.is_zero() {
                return true;
            }
        }
    }
}

fn forwarding<'a>(run: Run<'a>, interrupts: Option<&'a mut Interrupts>) -> Run<'a> {
    match interrupts {
        Some(interrupts) => run.forward(interrupts),
        None => run,
    }
}

/// Whether the caller has given the command a stdout, and a stderr.
///
/// `Command` has no getters for them, but its long debug form lists each that is set on a line of
/// its own. Arguments are escaped there, so none can pose as such a line.
fn streams_set_on(command: &Command) -> [bool; 2] {
    let form = format!("{command:#?}");
    ["\n    stdout: ", "\n    stderr: "].map(|line| form.contains(line))
}
