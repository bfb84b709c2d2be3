use std::io::{self, IsTerminal};
use std::os::fd::BorrowedFd;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{Error, Finished, Interrupts, Running};

/// A program to run. Whatever is not set here is as the [`Command`] has it.
#[derive(Debug)]
#[must_use]
pub struct Run<'a> {
    command: Command,
    inherited: Vec<BorrowedFd<'a>>,
    settings: Settings<'a>,
}

#[derive(Debug, Default)]
pub(crate) struct Settings<'a> {
    pub(crate) own_group: bool,
    pub(crate) time_limit: Option<Duration>,
    pub(crate) interrupts: Option<&'a mut Interrupts>,
    pub(crate) input: Vec<u8>,
    pub(crate) stdout_limit: usize,
    pub(crate) stderr_tail: usize,
    pub(crate) mute_stderr: bool,
}

impl<'a> Run<'a> {
    /// Prepares to run `command`.
    pub fn new(command: Command) -> Self {
        Self { command, inherited: Vec::new(), settings: Settings::default() }
    }

    /// Gives the program a process group of its own, so that signals reach all that it starts.
    ///
    /// Such a group is stopped if it reads the terminal, so where our stdin is one and there is no
    /// [`input`](Self::input), the program gets `/dev/null`.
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

    /// Passes on the signals that `interrupts` catches.
    pub fn forward(mut self, interrupts: &'a mut Interrupts) -> Self {
        self.settings.interrupts = Some(interrupts);
        self
    }

    /// Lets the program inherit a descriptor, such as a lock's. A program that another thread
    /// starts at the same instant may get it too.
    pub fn inherit(mut self, descriptor: BorrowedFd<'a>) -> Self {
        self.inherited.push(descriptor);
        self
    }

    /// Feeds these bytes to its stdin. It need not read them.
    pub fn input(mut self, bytes: Vec<u8>) -> Self {
        let stdin = if bytes.is_empty() { Stdio::null() } else { Stdio::piped() };
        self.command.stdin(stdin);
        self.settings.input = bytes;
        self
    }

    /// Collects its stdout. More than `limit` bytes is [`Error::TooMuchOutput`].
    pub fn capture_stdout(mut self, limit: usize) -> Self {
        self.command.stdout(Stdio::piped());
        self.settings.stdout_limit = limit;
        self
    }

    /// Keeps the last `bytes` of its stderr, all of which still passes through to ours.
    pub fn keep_stderr(mut self, bytes: usize) -> Self {
        self.command.stderr(Stdio::piped());
        self.settings.stderr_tail = bytes;
        self
    }

    /// Keeps the last `bytes` of its stderr, and passes none of it through.
    pub fn capture_stderr(mut self, bytes: usize) -> Self {
        self.settings.mute_stderr = true;
        self.keep_stderr(bytes)
    }

    /// Starts the program.
    pub fn start(mut self) -> Result<Running<'a>, Error> {
        if self.settings.own_group {
            self.command.process_group(0);
            if self.settings.input.is_empty() && io::stdin().is_terminal() {
                self.command.stdin(Stdio::null());
            }
        }
        let program = self.command.get_program().to_string_lossy().into_owned();
        // `dup` clears close-on-exec. Doing so in a `pre_exec` hook would cost a full `fork`.
        let copies: Result<Vec<_>, _> = self.inherited.iter().map(rustix::io::dup).collect();
        let spawned = copies.map_err(io::Error::from).and_then(|_copies| self.command.spawn());
        match spawned {
            Ok(child) => Ok(Running::new(child, program, self.settings)),
            Err(cause) => Err(Error::Start { program, cause }),
        }
    }

    /// Starts the program and waits for its end.
    pub fn finish(self) -> Result<Finished, Error> {
        self.start()?.finish()
    }
}
