//! Our ends of a program's standard streams. None of them ever blocks.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::process::{Child, ChildStdin};

use rustix::event::{PollFd, PollFlags};

use crate::Replay;
use crate::relay::{Relay, is_transient};

/// The most that one call reads from a pipe: all that a pipe can hold, and no endless stream.
const READ_AT_MOST: u64 = 1 << 20;

/// What a program is given on a piped stdin.
#[derive(Debug)]
pub(crate) enum Input<'a> {
    Bytes { bytes: Vec<u8>, fed: usize },
    Replay(&'a mut Replay),
}

#[derive(Debug)]
pub(crate) struct Pipes<'a> {
    stdin: Option<(ChildStdin, Input<'a>)>,
    pub(crate) stdout: Output,
    pub(crate) stderr: Output,
}

/// A program's stdout or stderr.
#[derive(Debug)]
pub(crate) struct Output {
    pipe: Option<File>,
    pub(crate) relay: Option<Relay>,
    /// What the last [`read`](Self::read) gave.
    pub(crate) fresh: Vec<u8>,
}

/// What to do with a program's output while its relay is full.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhenFull {
    /// Leave it in the pipe, which in time makes the program wait.
    Wait,
    /// Read it all the same, and queue it: the program has ended, so there is little.
    Queue,
    /// Read it, and do not relay it: the program is being stopped, and must not hang on a write.
    Skip,
}

impl<'a> Pipes<'a> {
    pub(crate) fn of(
        child: &mut Child,
        input: Option<Input<'a>>,
        stdout_to: Option<OwnedFd>,
        stderr_to: Option<OwnedFd>,
    ) -> io::Result<Self> {
        Ok(Self {
            stdin: nonblocking(child.stdin.take())?.zip(input),
            stdout: Output::new(child.stdout.take().map(OwnedFd::from), stdout_to)?,
            stderr: Output::new(child.stderr.take().map(OwnedFd::from), stderr_to)?,
        })
    }

    pub(crate) fn to_poll(&self, when_full: WhenFull) -> impl Iterator<Item = PollFd<'_>> {
        let stdin = self.stdin.iter().map(|(stdin, input)| match input {
            Input::Bytes { .. } => PollFd::new(stdin, PollFlags::OUT),
            Input::Replay(replay) => replay.to_poll(stdin),
        });
        stdin.chain(self.stdout.to_poll(when_full)).chain(self.stderr.to_poll(when_full))
    }

    /// Moves whatever can be moved now.
    pub(crate) fn pump(&mut self, when_full: WhenFull) -> io::Result<()> {
        if !self.feed() {
            self.close_stdin();
        }
        self.stdout.read(when_full)?;
        self.stderr.read(when_full)?;
        // Closing the pipe tells the program what it would have learnt by writing there itself.
        // Nobody reading our stderr, on the other hand, is no reason to fail the program.
        if self.stdout.relay.as_ref().is_some_and(|relay| relay.error().is_some()) {
            self.stdout.pipe = None;
        }
        Ok(())
    }

    /// Lets go of the program, and keeps the relays.
    pub(crate) fn close(&mut self) {
        self.close_stdin();
        self.stdout.pipe = None;
        self.stderr.pipe = None;
    }

    /// Returns whether there is more to feed.
    fn feed(&mut self) -> bool {
        match &mut self.stdin {
            None => false,
            Some((stdin, Input::Replay(replay))) => replay.feed(stdin),
            Some((stdin, Input::Bytes { bytes, fed })) => match stdin.write(&bytes[*fed..]) {
                Ok(written) => {
                    *fed += written;
                    *fed < bytes.len()
                }
                // Any other error means that the program has closed its stdin, as it may.
                Err(cause) => is_transient(&cause),
            },
        }
    }

    fn close_stdin(&mut self) {
        if let Some((stdin, Input::Replay(replay))) = self.stdin.take() {
            replay.take_what_was_read(&stdin);
        }
    }
}

impl Output {
    fn new(pipe: Option<OwnedFd>, relay_to: Option<OwnedFd>) -> io::Result<Self> {
        let pipe = nonblocking(pipe.map(File::from))?;
        Ok(Self { pipe, relay: relay_to.map(Relay::to), fresh: Vec::new() })
    }

    pub(crate) fn is_open(&self) -> bool {
        self.pipe.is_some()
    }

    /// Returns whether all that was read has been relayed, or never will be.
    pub(crate) fn flush(&mut self) -> bool {
        self.relay.as_mut().is_none_or(Relay::close)
    }

    fn is_full(&self) -> bool {
        self.relay.as_ref().is_some_and(Relay::is_full)
    }

    fn to_poll(&self, when_full: WhenFull) -> impl Iterator<Item = PollFd<'_>> {
        let is_paused = self.is_full() && when_full == WhenFull::Wait;
        let pipe = self.pipe.iter().filter(move |_| !is_paused);
        let relay = self.relay.iter().filter_map(Relay::to_poll);
        pipe.map(|pipe| PollFd::new(pipe, PollFlags::IN)).chain(relay)
    }

    fn read(&mut self, when_full: WhenFull) -> io::Result<()> {
        self.fresh.clear();
        if let Some(relay) = &mut self.relay {
            relay.join_if_ended();
            relay.send(&[]);
        }
        let is_full = self.is_full();
        let Some(pipe) = &mut self.pipe else { return Ok(()) };
        if is_full && when_full == WhenFull::Wait {
            return Ok(());
        }
        match pipe.take(READ_AT_MOST).read_to_end(&mut self.fresh) {
            Ok(read) if (read as u64) < READ_AT_MOST => self.pipe = None,
            Err(cause) if cause.kind() != ErrorKind::WouldBlock => return Err(cause),
            _ => {}
        }
        if let Some(relay) = &mut self.relay
            && !(is_full && when_full == WhenFull::Skip)
        {
            relay.send(&self.fresh);
        }
        Ok(())
    }
}

fn nonblocking<T: AsFd>(pipe: Option<T>) -> io::Result<Option<T>> {
    if let Some(pipe) = &pipe {
        rustix::io::ioctl_fionbio(pipe, true)?;
    }
    Ok(pipe)
}
