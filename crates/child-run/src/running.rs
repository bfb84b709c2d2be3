use std::io::{self, ErrorKind, PipeReader};
use std::ops::ControlFlow;
use std::os::fd::OwnedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use signal_hook::consts::{SIGTTIN, SIGTTOU};

use crate::observer::{Event, Observer, TICK, has_passed, report, tell};
use crate::pipes::{Pipes, WhenFull};
use crate::relay::Relay;
use crate::settings::Settings;
use crate::{Ending, Error, Finished, Interrupt, Interrupts};

/// The time between SIGTERM and SIGKILL when a program is stopped.
const GRACE: Duration = Duration::from_secs(1);

/// How long the output of a program that was stopped may take to reach its destination.
const LAST_FLUSH: Duration = Duration::from_millis(250);

/// How often to ask whether the program has ended, where no descriptor tells.
const EXIT_POLL: Duration = Duration::from_millis(5);

/// A program that has started. Dropping this kills it.
#[derive(Debug)]
#[must_use = "the program is killed when this is dropped"]
pub struct Running<'a> {
    child: Child,
    program: String,
    settings: Settings<'a>,
    /// When the time limit runs out or, once the program is being stopped, when it is killed.
    deadline: Option<Instant>,
    /// Why we are stopping it, if we are.
    stopped: Option<Ending>,
    interrupt: Option<Interrupt>,
    reaped: bool,
}

/// The end of a program, whose pipes may still be open.
#[derive(Clone, Copy)]
struct Ended {
    /// Until when its pipes are read. `None` is for as long as one is open.
    lingers_until: Option<Instant>,
    awaits_stdout: bool,
}

/// Why a program was not followed to its end.
enum Abort {
    TooMuchOutput(usize),
    Relay(io::Error),
    Wait(io::Error),
}

impl<'a> Running<'a> {
    pub(crate) fn new(child: Child, program: String, settings: Settings<'a>) -> Self {
        Self {
            deadline: (settings.time_limit).and_then(|limit| Instant::now().checked_add(limit)),
            child,
            program,
            settings,
            stopped: None,
            interrupt: None,
            reaped: false,
        }
    }

    /// The process id, which under [`Run::own_group`](crate::Run::own_group) is the group's too.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for the program's end.
    ///
    /// # Errors
    ///
    /// If it prints more than was to be captured, if its stdout cannot be relayed, or if the system
    /// refuses to wait. The program has ended in each case.
    pub fn finish(self) -> Result<Finished, Error> {
        self.run_to_end(None)
    }

    /// As [`finish`](Self::finish), and tells `observer` what happens meanwhile. If that breaks,
    /// the program is stopped as by a [cancel](crate::Run::cancel_on).
    ///
    /// # Errors
    ///
    /// Those of [`finish`](Self::finish).
    pub fn finish_with(
        self,
        mut observer: impl FnMut(Event<'_>) -> ControlFlow<()>,
    ) -> Result<Finished, Error> {
        self.run_to_end(Some(&mut observer))
    }

    fn run_to_end(mut self, observer: Observer<'_>) -> Result<Finished, Error> {
        let result = self.supervise(observer);
        let program = std::mem::take(&mut self.program);
        result.map_err(|abort| match abort {
            Abort::TooMuchOutput(limit) => Error::TooMuchOutput { program, limit },
            Abort::Relay(cause) => Error::Relay { program, cause },
            Abort::Wait(cause) => Error::Wait { program, cause },
        })
    }

    fn supervise(&mut self, mut observer: Observer<'_>) -> Result<Finished, Abort> {
        let Settings { input, stdout_to, stderr_to, .. } = &mut self.settings;
        let mut pipes =
            Pipes::of(&mut self.child, input.take(), stdout_to.take(), stderr_to.take())?;
        let (cancelled, _subscription) = self.cancel_descriptor()?.unzip();
        let exit = exit_descriptor(self.pid());
        let mut stdout = Vec::new();
        let mut stderr_tail = Vec::new();
        let mut next_tick = observer.is_some().then(|| Instant::now() + TICK);
        let mut ended: Option<Ended> = None;
        loop {
            let next_look = match ended {
                None if exit.is_none() => Some(Instant::now() + EXIT_POLL),
                None => None,
                Some(ended) => ended.reads_until(&pipes),
            };
            let exit = exit.as_ref().filter(|_| ended.is_none());
            self.wait_for_event(&pipes, exit, cancelled.as_ref(), earliest(next_tick, next_look))?;

            // Asked before pumping, so that the last pump sees all that the program wrote.
            if ended.is_none() {
                ended = self.look_for_end(&mut observer)?;
            }
            let is_last =
                ended.is_some_and(|it| has_passed(it.reads_until(&pipes)) || self.is_stopping());
            pipes.pump(if is_last { WhenFull::Queue } else { self.when_full() })?;
            self.collect(&pipes, &mut stdout, &mut stderr_tail)?;
            if report(&pipes, &mut next_tick, &mut observer).is_break() {
                self.stop(Ending::Cancelled, &mut observer);
            }
            self.forward_interrupt(&mut observer);
            if is_last || ended.is_some() && !pipes.stdout.is_open() && !pipes.stderr.is_open() {
                break;
            }
            self.enforce_limits(&mut observer);
            if ended.is_some() && self.is_stopping() {
                break;
            }
        }
        if pipes.stderr.is_open() {
            // Its relay may have been full, which left the program's last words in the pipe.
            pipes.pump(WhenFull::Queue)?;
            self.collect(&pipes, &mut stdout, &mut stderr_tail)?;
            let _ = report(&pipes, &mut None, &mut observer);
        }
        pipes.close();
        self.flush(&mut pipes, cancelled.as_ref())?;

        if self.stopped.is_some() {
            self.signal(Signal::KILL);
        }
        let status = self.child.wait()?;
        self.reaped = true;
        let own_ending = match status.signal() {
            Some(signal) => Ending::Signalled(signal),
            None => Ending::Exited(status.code().unwrap_or(1) as u8),
        };
        let ending = self.stopped.unwrap_or(own_ending);
        Ok(Finished { ending, stdout, stderr_tail, interrupt: self.interrupt })
    }

    /// Waits until the relays have written everything, or until the run is to stop.
    fn flush(
        &mut self,
        pipes: &mut Pipes<'_>,
        cancelled: Option<&PipeReader>,
    ) -> Result<(), Abort> {
        let stopped_before = self.stopped;
        let mut give_up = None;
        loop {
            let is_stdout_flushed = pipes.stdout.flush();
            if pipes.stderr.flush() && is_stdout_flushed || has_passed(give_up) {
                // The program had ended by itself, and only its stdout is part of its result.
                if is_stdout_flushed {
                    self.stopped = stopped_before;
                }
                break;
            }
            self.forward_interrupt(&mut None);
            self.enforce_limits(&mut None);
            if self.is_stopping() {
                give_up.get_or_insert_with(|| Instant::now() + LAST_FLUSH);
            }
            self.wait_for_event(pipes, None, cancelled, give_up)?;
        }
        match pipes.stdout.relay.as_ref().and_then(Relay::error) {
            // A reader that has left, such as `head`, has all that it wanted.
            Some(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                Err(Abort::Relay(io::Error::new(cause.kind(), cause.to_string())))
            }
            _ => Ok(()),
        }
    }

    fn collect(
        &self,
        pipes: &Pipes<'_>,
        out: &mut Vec<u8>,
        err: &mut Vec<u8>,
    ) -> Result<(), Abort> {
        if let Some(limit) = self.settings.stdout_limit {
            out.extend_from_slice(&pipes.stdout.fresh);
            if out.len() > limit {
                return Err(Abort::TooMuchOutput(limit));
            }
        }
        err.extend_from_slice(&pipes.stderr.fresh);
        err.drain(..err.len().saturating_sub(self.settings.stderr_tail));
        Ok(())
    }

    /// A descriptor that is ready once the run is cancelled, for as long as the subscription lives.
    fn cancel_descriptor(&self) -> io::Result<Option<(PipeReader, until::Subscription)>> {
        let Some(cancel) = &self.settings.cancel else { return Ok(None) };
        let (reader, writer) = io::pipe()?;
        Ok(Some((reader, cancel.on_cancel(move || drop(writer)))))
    }

    fn wait_for_event(
        &self,
        pipes: &Pipes<'_>,
        exit: Option<&OwnedFd>,
        cancelled: Option<&PipeReader>,
        until: Option<Instant>,
    ) -> io::Result<()> {
        let mut sources: Vec<_> = pipes.to_poll(self.when_full()).collect();
        sources.extend(exit.map(|fd| PollFd::new(fd, PollFlags::IN)));
        let cancelled = cancelled.filter(|_| self.stopped.is_none());
        sources.extend(cancelled.map(|fd| PollFd::new(fd, PollFlags::IN)));
        let interrupts = self.settings.interrupts.as_deref();
        sources.extend(interrupts.map(|fd| PollFd::new(fd, PollFlags::IN)));

        let limit = earliest(self.deadline, until);
        let limit = limit.map(|at| at.saturating_duration_since(Instant::now()));
        let limit = limit.and_then(|limit| Timespec::try_from(limit).ok());
        match rustix::event::poll(&mut sources, limit.as_ref()) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(errno) => Err(errno.into()),
        }
    }

    /// `None` while the program runs. This does not reap it, so the id stays ours to signal.
    fn look_for_end(&mut self, observer: &mut Observer<'_>) -> io::Result<Option<Ended>> {
        let changes = WaitIdOptions::EXITED | WaitIdOptions::STOPPED;
        let options = changes | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = rustix::process::waitid(WaitId::Pid(self.pid()), options)?;
        // No shell knows of a group that we made, so nobody would ever give it the terminal.
        let stopped_by = status.and_then(|status| status.stopping_signal());
        if self.settings.own_group && matches!(stopped_by, Some(SIGTTIN | SIGTTOU)) {
            self.stop(Ending::WantedTerminal, observer);
        }
        Ok(status.filter(|status| !status.stopped()).map(|status| Ended {
            lingers_until: Instant::now().checked_add(self.settings.linger),
            awaits_stdout: match status.exit_status() {
                Some(0) => self.settings.awaits_stdout_after_success,
                _ => self.settings.awaits_stdout_after_failure,
            },
        }))
    }

    fn is_stopping(&self) -> bool {
        self.stopped.is_some() || self.interrupt.is_some()
    }

    fn when_full(&self) -> WhenFull {
        if self.is_stopping() { WhenFull::Skip } else { WhenFull::Wait }
    }

    fn forward_interrupt(&mut self, observer: &mut Observer<'_>) {
        let interrupts = self.settings.interrupts.as_deref_mut();
        if let Some(interrupt) = interrupts.and_then(Interrupts::take) {
            self.interrupt = Some(interrupt);
            tell(observer, Event::Stopping);
            if self.settings.own_group || !interrupt.from_terminal {
                self.signal(interrupt.signal);
            }
        }
    }

    fn enforce_limits(&mut self, observer: &mut Observer<'_>) {
        if self.settings.cancel.as_ref().is_some_and(until::Cancel::is_cancelled) {
            self.stop(Ending::Cancelled, observer);
        }
        if !has_passed(self.deadline) {
            return;
        }
        if self.stopped.is_some() {
            self.signal(Signal::KILL);
            self.deadline = None;
        } else {
            self.stop(Ending::TimedOut, observer);
        }
    }

    fn stop(&mut self, why: Ending, observer: &mut Observer<'_>) {
        if self.stopped.is_none() {
            self.stopped = Some(why);
            tell(observer, Event::Stopping);
            self.signal(Signal::TERM);
            // A stopped process would not act on that.
            self.signal(Signal::CONT);
            self.deadline = Some(Instant::now() + GRACE);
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

impl Ended {
    fn reads_until(self, pipes: &Pipes<'_>) -> Option<Instant> {
        self.lingers_until.filter(|_| !(self.awaits_stdout && pipes.stdout.is_open()))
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

impl From<io::Error> for Abort {
    fn from(cause: io::Error) -> Self {
        Self::Wait(cause)
    }
}

fn earliest(a: Option<Instant>, b: Option<Instant>) -> Option<Instant> {
    a.into_iter().chain(b).min()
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
