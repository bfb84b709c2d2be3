//! Giving several runs the same input.
//!
//! In `while read x; do sidewire …; done`, our stdin is the loop's too, and what we take out of
//! that pipe is lost to the loop. So on Linux the first bytes are only *lent*: `tee(2)` copies them
//! to the program and leaves them in the pipe, and we take out only those that it has read.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::fd::OwnedFd;
use std::process::{ChildStdin, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec};

use crate::relay::is_transient;

/// Lending goes a page at a time, which is slow. A program that has read this much wants it all.
const MAX_LENT_BYTES: usize = 1 << 16;

/// An input, such as the caller's own stdin, that each [run](crate::Run::input_from) reads from
/// the start.
///
/// A file is rewound. What comes from a pipe is passed on as it arrives, and is kept up to a limit.
/// On Linux only the bytes that a program really reads are taken out of a pipe, so the rest is
/// still there for a shell's `while read` loop, unless it reads over 64 KiB.
/// A terminal gives no input.
#[derive(Debug)]
pub struct Replay {
    source: File,
    kind: Kind,
    limit: usize,
    kept: Vec<u8>,
    is_over_limit: bool,
    /// How much of `kept` the present program was given.
    fed: usize,
    /// How many bytes the present program was shown that are still in `source` too.
    lent: usize,
    /// Whether the program has room for more, and `source` has nothing yet.
    awaits_source: bool,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Terminal,
    File { start: u64 },
    Stream,
}

impl Replay {
    /// Reads from `source`, and keeps at most `limit` bytes of it in memory.
    pub fn new(source: OwnedFd, limit: usize) -> Self {
        let mut source = File::from(source);
        let kind = match source.stream_position() {
            _ if source.is_terminal() => Kind::Terminal,
            Ok(start) => Kind::File { start },
            Err(_) => Kind::Stream,
        };
        let kept = Vec::new();
        Self {
            source,
            kind,
            limit,
            kept,
            is_over_limit: false,
            fed: 0,
            lent: 0,
            awaits_source: false,
        }
    }

    /// Whether another run would get the same input. It would not once the limit was passed.
    pub fn can_repeat(&self) -> bool {
        !self.is_over_limit
    }

    /// Goes back to the start, and returns the stdin for the next program.
    pub(crate) fn rewind(&mut self) -> io::Result<Stdio> {
        self.fed = 0;
        self.lent = 0;
        self.awaits_source = false;
        match self.kind {
            Kind::Terminal => Ok(Stdio::null()),
            Kind::Stream => Ok(Stdio::piped()),
            Kind::File { start } => {
                self.source.seek(SeekFrom::Start(start))?;
                Ok(self.source.try_clone()?.into())
            }
        }
    }

    /// Ready when [`feed`](Self::feed) can go on.
    pub(crate) fn to_poll<'a>(&'a self, stdin: &'a ChildStdin) -> PollFd<'a> {
        if self.awaits_source {
            PollFd::new(&self.source, PollFlags::IN)
        } else {
            PollFd::new(stdin, PollFlags::OUT)
        }
    }

    /// Moves what can be moved now. Returns `false` once the input has ended or is not wanted.
    pub(crate) fn feed(&mut self, stdin: &mut ChildStdin) -> bool {
        self.awaits_source = false;
        if !is_ready(PollFd::new(stdin, PollFlags::OUT)) {
            return true;
        }
        self.take_what_was_read(stdin);
        let moved = if self.fed < self.kept.len() {
            stdin.write(&self.kept[self.fed..]).inspect(|written| self.fed += written)
        } else if is_ready(PollFd::new(&self.source, PollFlags::IN)) {
            let is_known_reader = self.is_over_limit || self.kept.len() >= MAX_LENT_BYTES;
            match lend(&self.source, stdin, is_known_reader) {
                Some(lent) => lent.inspect(|lent| self.lent = *lent),
                None => self.keep(1 << 16),
            }
        } else {
            self.awaits_source = true;
            return true;
        };
        match moved {
            Ok(bytes) => bytes > 0,
            Err(cause) => is_transient(&cause),
        }
    }

    /// Takes out of the source those lent bytes that the program has read.
    pub(crate) fn take_what_was_read(&mut self, stdin: &ChildStdin) {
        if self.lent == 0 {
            return;
        }
        let unread = rustix::io::ioctl_fionread(stdin).unwrap_or(0) as usize;
        let read = std::mem::take(&mut self.lent).saturating_sub(unread);
        // Another reader of the same pipe may have taken them meanwhile.
        if read > 0 && is_ready(PollFd::new(&self.source, PollFlags::IN)) {
            let _ = self.keep(read);
            self.fed = self.kept.len();
        }
    }

    /// Reads up to `bytes` more. All that was kept before has been fed by now.
    fn keep(&mut self, bytes: usize) -> io::Result<usize> {
        if self.is_over_limit {
            self.kept.clear();
            self.fed = 0;
        }
        let before = self.kept.len();
        self.kept.resize(before + bytes, 0);
        let read = self.source.read(&mut self.kept[before..]);
        self.kept.truncate(before + read.as_ref().copied().unwrap_or(0));
        self.is_over_limit |= self.kept.len() > self.limit;
        read
    }
}

fn is_ready(descriptor: PollFd<'_>) -> bool {
    rustix::event::poll(&mut [descriptor], Some(&Timespec::default())) == Ok(1)
}

/// Copies bytes from one pipe to another, and leaves them in the first. `None` if that cannot be
/// done, or need not be because the program `is_known_reader` of its whole input.
///
/// The program's pipe is shrunk to one page first. It then has room again only when the program
/// has read all that was lent, which is how the caller learns of that.
#[cfg(target_os = "linux")]
fn lend(source: &File, stdin: &ChildStdin, is_known_reader: bool) -> Option<io::Result<usize>> {
    use rustix::io::Errno;
    use rustix::pipe::{SpliceFlags, fcntl_getpipe_size, fcntl_setpipe_size, tee};

    if is_known_reader {
        let _ = fcntl_setpipe_size(stdin, MAX_LENT_BYTES);
        return None;
    }
    fcntl_getpipe_size(source).ok()?;
    // Bytes that were kept from an earlier run may still be unread. Then the pipe cannot shrink, or
    // is full once it has, and either way the program does read its input.
    fcntl_setpipe_size(stdin, 1).ok()?;
    match tee(source, stdin, 1 << 16, SpliceFlags::NONBLOCK) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::PERM) => None,
        lent => Some(lent.map_err(io::Error::from)),
    }
}

#[cfg(not(target_os = "linux"))]
fn lend(_: &File, _: &ChildStdin, _: bool) -> Option<io::Result<usize>> {
    None
}
