use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use serde::Serialize;
use state_file::{decode, printable};

use super::Failure;

/// How many lines of a list are shown without `--all`.
const MAX_LISTED: usize = 20;

/// How long a command that follows something may outlive its reader.
const READER_POLL_INTERVAL: Duration = Duration::from_secs(1);

static STDOUT_WAS_CLOSED: AtomicBool = AtomicBool::new(false);

/// Before `main`, Rust opens `/dev/null` in the place of a closed stdout. From then on that cannot be
/// told from a caller who wants the output thrown away, so the loader runs this first.
#[used]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_os = "macos"), unsafe(link_section = ".init_array"))]
#[expect(unsafe_code, reason = "nothing else runs before Rust's own start-up code")]
static NOTE_CLOSED_STDOUT: extern "C" fn() = {
    extern "C" fn note() {
        // SAFETY: this only asks for a descriptor's flags, and fails if there is no such descriptor.
        let flags = unsafe { libc::fcntl(libc::STDOUT_FILENO, libc::F_GETFD) };
        STDOUT_WAS_CLOSED.store(flags == -1, Ordering::Relaxed);
    }
    note
};

/// Buffered stdout. Printing cannot fail: the first error is kept for [`flush`](Self::flush).
pub(crate) struct Output {
    stdout: BufWriter<Stdout>,
    error: Option<io::Error>,
}

impl Output {
    pub(super) fn new() -> Self {
        Self { stdout: BufWriter::new(io::stdout()), error: None }
    }

    /// One line, with its control characters neutralised.
    pub(crate) fn line(&mut self, line: impl Display) {
        self.raw(printable(&line.to_string()).as_bytes());
        self.raw(b"\n");
    }

    /// The first lines of a list and a count of the rest, or with `all` the whole of it.
    pub(crate) fn list(&mut self, lines: impl IntoIterator<Item = impl Display>, all: bool) {
        self.first(if all { usize::MAX } else { MAX_LISTED }, lines);
    }

    /// So many lines of a list, and a count of the rest.
    pub(crate) fn first(&mut self, shown: usize, lines: impl IntoIterator<Item = impl Display>) {
        let mut lines = lines.into_iter();
        lines.by_ref().take(shown).for_each(|line| self.line(line));
        match lines.count() {
            0 => {}
            rest => self.line(format_args!("… and {rest} more (--all shows them)")),
        }
    }

    /// Stored text and a newline: exact for a script, neutralised line by line for a terminal.
    pub(crate) fn text(&mut self, text: &str) {
        if self.is_terminal() {
            text.split('\n').for_each(|line| self.line(line));
        } else {
            self.raw(text.as_bytes());
            self.raw(b"\n");
        }
    }

    /// A stored file: byte for byte for a script, neutralised line by line for a terminal.
    pub(crate) fn file(&mut self, bytes: &[u8]) {
        if self.is_terminal() {
            decode(bytes).lines().for_each(|line| self.line(line));
        } else {
            self.raw(bytes);
        }
    }

    /// One line of compact JSON.
    pub(crate) fn json(&mut self, value: &impl Serialize) {
        if self.is_terminal() {
            match serde_json::to_string(value) {
                Ok(json) => self.line(json),
                Err(cause) => self.error = Some(cause.into()),
            }
        } else if self.error.is_none() {
            // A whole inbox may be in it, so it is not first copied into a string.
            self.error = serde_json::to_writer(&mut self.stdout, value).err().map(Into::into);
            self.raw(b"\n");
        }
    }

    /// Bytes as they are.
    pub(crate) fn raw(&mut self, bytes: &[u8]) {
        if self.error.is_none() {
            self.error = self.stdout.write_all(bytes).err();
        }
    }

    pub(crate) fn is_terminal(&self) -> bool {
        self.stdout.get_ref().is_terminal()
    }

    /// Succeeds if all that was printed has been written.
    pub(crate) fn flush(&mut self) -> Result<(), Failure> {
        if self.error.is_none() {
            self.error = self.stdout.flush().err();
        }
        match &self.error {
            None => Ok(()),
            Some(cause) if cause.kind() == ErrorKind::BrokenPipe => Err(Failure::ClosedPipe),
            Some(cause) => Err(Failure::new(format!("cannot write to stdout: {cause}"))),
        }
    }

    /// As [`flush`](Self::flush), for output that is taken out of a store once it has been printed.
    /// This also fails if stdout was closed when the program started, as by `>&-`.
    pub(crate) fn deliver(&mut self) -> Result<(), Failure> {
        if STDOUT_WAS_CLOSED.load(Ordering::Relaxed) {
            return Err(Failure::new("cannot write to stdout: it is closed"));
        }
        self.flush()
    }

    /// For loops that never end: flushes, fails if the reader has gone, and gives the deadline
    /// for the next wait. Without it `… | head -1` would last until there is more to print.
    pub(crate) fn keep_following(&mut self) -> Result<Instant, Failure> {
        self.flush()?;
        let mut stdout = [PollFd::new(self.stdout.get_ref(), PollFlags::OUT)];
        let polled = rustix::event::poll(&mut stdout, Some(&Timespec::default()));
        if polled.is_ok() && stdout[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            return Err(Failure::ClosedPipe);
        }
        Ok(Instant::now() + READER_POLL_INTERVAL)
    }
}
