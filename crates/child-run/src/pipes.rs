//! Our ends of a program's standard streams. None of them ever blocks.

use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::AsFd;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout};

use rustix::event::{PollFd, PollFlags};

use crate::run::Settings;

/// The most that one call reads from a pipe: all that a pipe can hold, and no endless stream.
const READ_AT_MOST: u64 = 1 << 20;

#[derive(Debug)]
pub(crate) struct Pipes {
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    fed: usize,
    pub(crate) output: Vec<u8>,
    pub(crate) stderr_tail: Vec<u8>,
}

impl Pipes {
    pub(crate) fn of(child: &mut Child) -> io::Result<Self> {
        Ok(Self {
            stdin: nonblocking(child.stdin.take())?,
            stdout: nonblocking(child.stdout.take())?,
            stderr: nonblocking(child.stderr.take())?,
            fed: 0,
            output: Vec::new(),
            stderr_tail: Vec::new(),
        })
    }

    pub(crate) fn to_poll(&self) -> impl Iterator<Item = PollFd<'_>> {
        let stdin = self.stdin.iter().map(|fd| PollFd::new(fd, PollFlags::OUT));
        let stdout = self.stdout.iter().map(|fd| PollFd::new(fd, PollFlags::IN));
        let stderr = self.stderr.iter().map(|fd| PollFd::new(fd, PollFlags::IN));
        stdin.chain(stdout).chain(stderr)
    }

    /// Moves whatever can be moved now.
    pub(crate) fn pump(&mut self, settings: &Settings<'_>) -> io::Result<()> {
        if let Some(stdin) = &mut self.stdin {
            match stdin.write(&settings.input[self.fed..]) {
                Ok(written) => self.fed += written,
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {}
                // The program has closed its stdin, as it may.
                Err(_) => self.fed = settings.input.len(),
            }
            if self.fed == settings.input.len() {
                self.stdin = None;
            }
        }
        read_available(&mut self.stdout, &mut self.output)?;

        let seen = self.stderr_tail.len();
        read_available(&mut self.stderr, &mut self.stderr_tail)?;
        if !settings.mute_stderr {
            // Nobody reading our stderr is no reason to fail the program.
            let _ = io::stderr().write_all(&self.stderr_tail[seen..]);
        }
        let excess = self.stderr_tail.len().saturating_sub(settings.stderr_tail);
        self.stderr_tail.drain(..excess);
        Ok(())
    }
}

fn nonblocking<T: AsFd>(pipe: Option<T>) -> io::Result<Option<T>> {
    if let Some(pipe) = &pipe {
        rustix::io::ioctl_fionbio(pipe, true)?;
    }
    Ok(pipe)
}

fn read_available(pipe: &mut Option<impl Read>, into: &mut Vec<u8>) -> io::Result<()> {
    let Some(open) = pipe else { return Ok(()) };
    match open.take(READ_AT_MOST).read_to_end(into) {
        Ok(read) if (read as u64) < READ_AT_MOST => *pipe = None,
        Err(cause) if cause.kind() != ErrorKind::WouldBlock => return Err(cause),
        _ => {}
    }
    Ok(())
}
