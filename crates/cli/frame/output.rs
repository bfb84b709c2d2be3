use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Stdout, Write};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use serde::Serialize;
use state_file::{decode, printable};

use super::Failure;

/// How many lines of a list are shown without `--all`.
const MAX_LISTED: usize = 20;

/// How long a command that follows something may outlive its reader.
const READER_CHECK: Duration = Duration::from_secs(1);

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
        match serde_json::to_string(value) {
            Ok(json) => self.text(&json),
            Err(cause) => self.error = Some(cause.into()),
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

    /// For loops that never end: flushes, fails if the reader has gone, and gives the deadline
    /// for the next wait. Without it `… | head -1` would last until there is more to print.
    pub(crate) fn keep_following(&mut self) -> Result<Instant, Failure> {
        self.flush()?;
        let mut stdout = [PollFd::new(self.stdout.get_ref(), PollFlags::OUT)];
        let polled = rustix::event::poll(&mut stdout, Some(&Timespec::default()));
        if polled.is_ok() && stdout[0].revents().intersects(PollFlags::ERR | PollFlags::HUP) {
            return Err(Failure::ClosedPipe);
        }
        Ok(Instant::now() + READER_CHECK)
    }
}
