use std::io::{self, IsTerminal};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

use until::Cancel;

use crate::pipes::Input;
use crate::settings::Settings;
use crate::{Error, Finished, Interrupts, Replay, Running};

/// Held exclusively while a descriptor is open to inheritance, so that no other run's program gets it.
static SPAWNING: RwLock<()> = RwLock::new(());

/// A program to run. Whatever is not set here is as the [`Command`] has it.
#[derive(Debug)]
#[must_use]
pub struct Run<'a> {
    command: Command,
    inherited: Vec<BorrowedFd<'a>>,
    is_stdin_set: bool,
    settings: Settings<'a>,
}

impl<'a> Run<'a> {
    /// Prepares to run `command`.
    pub fn new(command: Command) -> Self {
        Self { command, inherited: Vec::new(), is_stdin_set: false, settings: Settings::default() }
    }

    /// Gives the program a process group of its own, so that SIGTERM reaches all that it starts.
    ///
    /// Such a group is stopped if it reads the terminal, so where our stdin is one and no other
    /// is given here, the program gets `/dev/null`.
    pub fn own_group(mut self) -> Self {
        self.settings.own_group = true;
        self
    }

    /// Ends the program's whole group after `limit`: SIGTERM, then SIGKILL as soon as the program
    /// has gone, or a second later. Implies [`own_group`](Self::own_group).
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.settings.time_limit = Some(limit);
        self.own_group()
    }

    /// Ends the program as a [time limit](Self::time_limit) does, when any thread cancels `cancel`.
    /// It then ends as [`Cancelled`](crate::Ending::Cancelled), whatever status it exits with.
    /// Implies [`own_group`](Self::own_group).
    pub fn cancel_on(mut self, cancel: &Cancel) -> Self {
        self.settings.cancel = Some(cancel.clone());
        self.own_group()
    }

    /// Passes on each SIGINT and SIGTERM that `interrupts` catches.
    pub fn forward(mut self, interrupts: &'a mut Interrupts) -> Self {
        self.settings.interrupts = Some(interrupts);
        self
    }

    /// Lets the program inherit a descriptor, such as a lock's. A program that another thread
    /// starts at the same instant, other than through this crate, may get it too.
    pub fn inherit(mut self, descriptor: BorrowedFd<'a>) -> Self {
        self.inherited.push(descriptor);
        self
    }

    /// Feeds these bytes to its stdin. It need not read them.
    pub fn input(self, bytes: Vec<u8>) -> Self {
        let mut run = self.stdin(if bytes.is_empty() { Stdio::null() } else { Stdio::piped() });
        run.settings.input = Some(Input::Bytes { bytes, fed: 0 });
        run
    }

    /// Feeds it all of `replay`, from the start.
    pub fn input_from(mut self, replay: &'a mut Replay) -> Self {
        self.is_stdin_set = true;
        self.settings.input = Some(Input::Replay(replay));
        self
    }

    /// Gives it this stdin, such as an open file.
    pub fn stdin(mut self, stdin: impl Into<Stdio>) -> Self {
        self.command.stdin(stdin);
        self.is_stdin_set = true;
        self.settings.input = None;
        self
    }

    /// Collects its stdout. More than `limit` bytes is [`Error::TooMuchOutput`].
    pub fn capture_stdout(mut self, limit: usize) -> Self {
        self.command.stdout(Stdio::piped());
        self.settings.stdout_limit = Some(limit);
        self
    }

    /// Reads its stdout until every process that holds the pipe has closed it, as a shell's `$(…)`
    /// does. A time limit, a cancel or a forwarded interrupt still ends the wait.
    pub fn wait_for_stdout(mut self) -> Self {
        self.settings.awaits_stdout_after_failure = true;
        self.wait_for_stdout_after_success()
    }

    /// As [`wait_for_stdout`](Self::wait_for_stdout), but only if the program exits 0.
    pub fn wait_for_stdout_after_success(mut self) -> Self {
        self.settings.awaits_stdout_after_success = true;
        self
    }

    /// Goes on reading its stdout and stderr for up to `limit` after its end, if something that it
    /// started still holds them. A script's `tee` often prints the last lines only then.
    pub fn linger(mut self, limit: Duration) -> Self {
        self.settings.linger = limit;
        self
    }

    /// Keeps the last `bytes` of its stderr.
    pub fn capture_stderr(mut self, bytes: usize) -> Self {
        self.command.stderr(Stdio::piped());
        self.settings.stderr_tail = bytes;
        self
    }

    /// Reads its stdout, and copies it to `destination`. A destination that nobody drains makes
    /// the program wait, but delays neither a time limit, nor a cancel, nor an interrupt.
    pub fn relay_stdout(mut self, destination: OwnedFd) -> Self {
        self.command.stdout(Stdio::piped());
        self.settings.stdout_to = Some(destination);
        self
    }

    /// As [`relay_stdout`](Self::relay_stdout), for its stderr.
    pub fn relay_stderr(mut self, destination: OwnedFd) -> Self {
        self.command.stderr(Stdio::piped());
        self.settings.stderr_to = Some(destination);
        self
    }

    /// Starts the program.
    ///
    /// # Errors
    ///
    /// [`Error::Start`] if there is no such program, or the system refuses.
    pub fn start(mut self) -> Result<Running<'a>, Error> {
        let program = self.command.get_program().to_string_lossy().into_owned();
        match self.spawn() {
            Ok(child) => Ok(Running::new(child, program, self.settings)),
            Err(cause) => Err(Error::Start { program, cause }),
        }
    }

    /// Starts the program and waits for its end.
    ///
    /// # Errors
    ///
    /// Those of [`start`](Self::start) and of [`Running::finish`].
    pub fn finish(self) -> Result<Finished, Error> {
        self.start()?.finish()
    }

    fn spawn(&mut self) -> io::Result<Child> {
        if self.settings.own_group {
            self.command.process_group(0);
            if !self.is_stdin_set && io::stdin().is_terminal() {
                self.command.stdin(Stdio::null());
            }
        }
        if let Some(Input::Replay(replay)) = &mut self.settings.input {
            self.command.stdin(replay.rewind()?);
        }
        if self.inherited.is_empty() {
            let _shared = SPAWNING.read().unwrap_or_else(PoisonError::into_inner);
            return self.command.spawn();
        }
        let _alone = SPAWNING.write().unwrap_or_else(PoisonError::into_inner);
        // `dup` clears close-on-exec. Doing so in a `pre_exec` hook would cost a full `fork`.
        let _copies = self.inherited.iter().map(rustix::io::dup).collect::<Result<Vec<_>, _>>()?;
        self.command.spawn()
    }
}
