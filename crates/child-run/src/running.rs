use std::io;
use std::os::fd::OwnedFd;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use crate::pipes::Pipes;
use crate::run::Settings;
use crate::{Ending, Error, Finished, Interrupt, Interrupts};

/// The time between SIGTERM and SIGKILL at the time limit.
const GRACE: Duration = Duration::from_secs(1);

/// How often to ask whether the program has ended, where no descriptor tells.
const EXIT_POLL: Duration = Duration::from_millis(5);

/// A program that has started. Dropping this kills it.
#[derive(Debug)]
#[must_use = "the program is killed when this is dropped"]
pub struct Running<'a> {
    child: Child,
    program: String,
    settings: Settings<'a>,
    /// When the next step towards ending it is due.
    deadline: Option<Instant>,
    timed_out: bool,
    interrupt: Option<Interrupt>,
    reaped: bool,
}

impl<'a> Running<'a> {
    pub(crate) fn new(child: Child, program: String, settings: Settings<'a>) -> Self {
        Self {
            deadline: (settings.time_limit).and_then(|limit| Instant::now().checked_add(limit)),
            child,
            program,
            settings,
            timed_out: false,
            interrupt: None,
            reaped: false,
        }
    }

    /// The process id, which under [`Run::own_group`](crate::Run::own_group) is the group's too.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for the program's end.
    pub fn finish(mut self) -> Result<Finished, Error> {
        let result = self.supervise();
        let program = std::mem::take(&mut self.program);
        let limit = self.settings.stdout_limit;
        match result {
            Ok(Some(finished)) => Ok(finished),
            Ok(None) => Err(Error::TooMuchOutput { program, limit }),
            Err(cause) => Err(Error::Wait { program, cause }),
        }
    }

    /// Returns `None` if the output is over its limit.
    fn supervise(&mut self) -> io::Result<Option<Finished>> {
        let mut pipes = Pipes::of(&mut self.child)?;
        let exit = exit_descriptor(self.pid());
        let mut ended = false;
        while !ended {
            self.sleep(&pipes, exit.as_ref())?;
            // Asked before pumping, so that the last pump sees all that the program wrote.
            ended = self.has_ended()?;
            pipes.pump(&self.settings)?;
            if pipes.output.len() > self.settings.stdout_limit {
                return Ok(None);
            }
            self.forward_interrupt();
            if !ended {
                self.enforce_deadline();
            }
        }
        if self.timed_out {
            self.signal(Signal::KILL);
        }
        let status = self.child.wait()?;
        self.reaped = true;
        Ok(Some(Finished {
            ending: if self.timed_out { Ending::TimedOut } else { Ending::of(status) },
            stdout: pipes.output,
            stderr_tail: pipes.stderr_tail,
            interrupt: self.interrupt,
        }))
    }

    fn sleep(&self, pipes: &Pipes, exit: Option<&OwnedFd>) -> io::Result<()> {
        let mut sources: Vec<_> = pipes.to_poll().collect();
        sources.extend(exit.map(|fd| PollFd::new(fd, PollFlags::IN)));
        let interrupts = self.settings.interrupts.as_deref();
        sources.extend(interrupts.map(|fd| PollFd::new(fd, PollFlags::IN)));

        let to_deadline = (self.deadline).map(|at| at.saturating_duration_since(Instant::now()));
        let limit = to_deadline.into_iter().chain(exit.is_none().then_some(EXIT_POLL)).min();
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        match rustix::event::poll(&mut sources, limit.as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(errno) => Err(errno.into()),
        }
    }

    /// Does not reap, so the id stays ours to signal.
    fn has_ended(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(rustix::process::waitid(WaitId::Pid(self.pid()), options)?.is_some())
    }

    fn forward_interrupt(&mut self) {
        let interrupts = self.settings.interrupts.as_deref_mut();
        if let Some(interrupt) = interrupts.and_then(Interrupts::take) {
            self.interrupt = Some(interrupt);
            if self.settings.own_group || !interrupt.from_terminal {
                self.signal(interrupt.signal);
            }
        }
    }

    fn enforce_deadline(&mut self) {
        let now = Instant::now();
        if self.deadline.take_if(|at| *at <= now).is_none() {
            return;
        }
        if std::mem::replace(&mut self.timed_out, true) {
            self.signal(Signal::KILL);
        } else {
            self.signal(Signal::TERM);
            self.deadline = Some(now + GRACE);
        }
    }

    fn signal(&self, signal: Signal) {
        // This fails only if they have all gone already, or the program has left its group.
        if !self.settings.own_group
            || rustix::process::kill_process_group(self.pid(), signal).is_err()
        {
            let _ = rustix::process::kill_process(self.pid(), signal);
        }
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        if !self.reaped {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}

/// A descriptor that becomes readable when the process ends.
#[cfg(target_os = "linux")]
fn exit_descriptor(pid: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_descriptor(_: Pid) -> Option<OwnedFd> {
    None
}
