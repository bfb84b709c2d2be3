use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use child_run::Ending;
use chrono::{SecondsFormat, Utc};
use rustix::fs::{Mode, OFlags};
use state_file::{Reader, Writer};

use crate::Error;

/// How much of the start of a command's output is logged, as it comes.
const HEAD_BYTES: usize = 3 << 20;

/// How much of the end of it is added once the command has ended.
const TAIL_BYTES: usize = 1 << 20;

/// A job's log: the stdout and stderr of each attempt in turn, between lines that start with `---`.
///
/// Of a command that prints over 4 MiB, it has the first 3 MiB and the last 1 MiB. A command that
/// succeeds and prints nothing is not mentioned, so such a job has no log file. Only the holder of
/// the job's [`Slot`](crate::Slot) should write to it.
#[derive(Clone, Debug)]
pub struct Log {
    path: PathBuf,
}

/// The part of a log that one command writes.
#[derive(Debug)]
pub(crate) struct Section<'a> {
    log: &'a Log,
    heading: String,
    /// `None` until there is something to write.
    file: Option<io::Result<File>>,
    total: usize,
    /// The latest bytes past the head.
    tail: Vec<u8>,
    ends_in_newline: bool,
}

impl Log {
    /// The log in this file. It and its directory are made when there is something to write.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds a line of the caller's own, such as why an attempt that exited 0 was rejected.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn note(&self, text: &str) -> Result<(), Error> {
        let writer = Writer::unsynced().create_parents(0o777);
        Ok(writer.append_line(&self.path, &format!("--- {text}"))?)
    }

    /// Up to 1 MiB of it, from the byte at `offset`. That is empty at its end, and if it is absent.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn read_from(&self, offset: u64) -> Result<Vec<u8>, Error> {
        let Some((file, found)) = Reader::bulk().open(&self.path)? else { return Ok(Vec::new()) };
        let mut bytes = vec![0; found.len().saturating_sub(offset).min(1 << 20) as usize];
        let read = file.read_at(&mut bytes, offset);
        bytes.truncate(read.map_err(|cause| state_file::Error::io("read", &self.path, cause))?);
        Ok(bytes)
    }

    pub(crate) fn section(&self, title: String) -> Section<'_> {
        let now = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
        let heading = format!("--- {title}, {now}, on {}\n", liveness::host_name());
        Section {
            log: self,
            heading,
            file: None,
            total: 0,
            tail: Vec::new(),
            ends_in_newline: true,
        }
    }

    fn open(&self) -> io::Result<File> {
        // Non-blocking, so that a FIFO in the log's place is an error and not a hang.
        let flags = OFlags::WRONLY | OFlags::APPEND | OFlags::CREATE | OFlags::NOFOLLOW;
        let flags = flags | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let open =
            || Ok(File::from(rustix::fs::open(&self.path, flags, Mode::from_raw_mode(0o666))?));
        open().or_else(|cause: io::Error| match self.path.parent() {
            Some(dir) if cause.kind() == ErrorKind::NotFound => {
                std::fs::create_dir_all(dir).and_then(|()| open())
            }
            _ => Err(cause),
        })
    }
}

impl Section<'_> {
    pub(crate) fn write(&mut self, bytes: &[u8]) {
        let room = HEAD_BYTES.saturating_sub(self.total);
        let (head, rest) = bytes.split_at(room.min(bytes.len()));
        self.total += bytes.len();
        self.append(head);
        self.tail.extend_from_slice(rest);
        if self.tail.len() > 2 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - TAIL_BYTES);
        }
    }

    /// Returns the first error that the section met.
    pub(crate) fn close(mut self, ending: Ending) -> Result<(), state_file::Error> {
        if self.total == 0 && ending.is_success() {
            return Ok(());
        }
        let left_out = self.total.saturating_sub(HEAD_BYTES + TAIL_BYTES);
        if left_out > 0 {
            self.remark(&format!("{left_out} bytes left out"));
        }
        let tail = std::mem::take(&mut self.tail);
        self.append(&tail[tail.len().saturating_sub(TAIL_BYTES)..]);
        self.remark(&ending.to_string());
        match self.file {
            Some(Err(cause)) => Err(state_file::Error::io("write", &self.log.path, cause)),
            _ => Ok(()),
        }
    }

    fn remark(&mut self, text: &str) {
        let fresh_line = if self.ends_in_newline { "" } else { "\n" };
        self.append(format!("{fresh_line}--- {text}\n").as_bytes());
    }

    fn append(&mut self, bytes: &[u8]) {
        let Some(last) = bytes.last() else { return };
        self.ends_in_newline = *last == b'\n';
        let file = self.file.take().unwrap_or_else(|| {
            let mut file = self.log.open()?;
            file.write_all(self.heading.as_bytes()).map(|()| file)
        });
        self.file = Some(file.and_then(|mut file| file.write_all(bytes).map(|()| file)));
    }
}
