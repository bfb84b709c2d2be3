use std::fs::File;
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use chrono::{SecondsFormat, Utc};
use state_file::{Error, Reader, Writer};

const WRITER: Writer = Writer::unsynced().private().create_parents(0o700);

/// How much of the start of a command's output is logged, as it comes.
const HEAD_BYTES: usize = 3 << 20;

/// How much of the end of it is added once the command has ended.
const TAIL_BYTES: usize = 1 << 20;

/// A job's log: the stdout and stderr of each attempt in turn, between lines that start with `---`.
///
/// Of a command that prints over 4 MiB, it has the first 3 MiB and the last 1 MiB. A command that
/// succeeds and prints nothing is not mentioned, so such a job has no log file. Only the holder of
/// the job's slot should write to it.
#[derive(Clone, Debug)]
pub struct Log {
    path: PathBuf,
}

/// The part of a log that one command writes.
#[derive(Debug)]
pub struct LogSection<'a> {
    log: &'a Log,
    heading: String,
    /// `None` until there is something to write.
    file: Option<Result<File, Error>>,
    total: usize,
    /// The latest bytes past the head.
    tail: Vec<u8>,
    ends_in_newline: bool,
}

/// Reads a log from its start, and can follow it while it grows.
#[derive(Debug)]
pub struct LogReader {
    log: Log,
    offset: u64,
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
        WRITER.append_line(&self.path, &format!("--- {text}"))
    }

    /// Up to 1 MiB of it, from the byte at `offset`. That is empty at its end, and if it is absent.
    fn read_from(&self, offset: u64) -> Result<Vec<u8>, Error> {
        let Some((file, found)) = Reader::bulk().open(&self.path)? else { return Ok(Vec::new()) };
        let mut bytes = vec![0; found.len().saturating_sub(offset).min(1 << 20) as usize];
        let read = file.read_at(&mut bytes, offset);
        bytes.truncate(read.map_err(|cause| Error::io("read", &self.path, cause))?);
        Ok(bytes)
    }

    /// Begins the part for one command, whose heading starts with `title`. A part that is dropped
    /// while it is empty leaves no trace.
    pub fn section(&self, title: &str) -> LogSection<'_> {
        let now = Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true);
        let heading = format!("--- {title}, {now}, on {}\n", liveness::host_name());
        LogSection {
            log: self,
            heading,
            file: None,
            total: 0,
            tail: Vec::new(),
            ends_in_newline: true,
        }
    }
}

impl LogReader {
    /// Starts at the first byte of `log`, which need not exist yet.
    pub fn new(log: Log) -> Self {
        Self { log, offset: 0 }
    }

    /// The next lines, up to 1 MiB. A line that has yet to end is left, unless it is very long.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn whole_lines(&mut self) -> Result<Vec<u8>, Error> {
        let mut bytes = self.log.read_from(self.offset)?;
        match bytes.iter().rposition(|byte| *byte == b'\n') {
            Some(newline) => bytes.truncate(newline + 1),
            None if bytes.len() > 1 << 16 => {}
            None => bytes.clear(),
        }
        self.offset += bytes.len() as u64;
        Ok(bytes)
    }

    /// What is left once there are no more [whole lines](Self::whole_lines).
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn rest(self) -> Result<Vec<u8>, Error> {
        self.log.read_from(self.offset)
    }
}

impl LogSection<'_> {
    /// Adds some of the command's output. An error is kept for [`close`](Self::close).
    pub fn write(&mut self, bytes: &[u8]) {
        let room = HEAD_BYTES.saturating_sub(self.total);
        let (head, rest) = bytes.split_at(room.min(bytes.len()));
        self.total += bytes.len();
        self.append(head);
        self.tail.extend_from_slice(rest);
        if self.tail.len() > 2 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - TAIL_BYTES);
        }
    }

    /// Whether the command has printed nothing.
    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    /// Ends the part with a line that says how the command ended.
    ///
    /// # Errors
    ///
    /// The first one that the part met.
    pub fn close(mut self, ending: &str) -> Result<(), Error> {
        let left_out = self.total.saturating_sub(HEAD_BYTES + TAIL_BYTES);
        if left_out > 0 {
            self.remark(&format!("{left_out} bytes left out"));
        }
        let tail = std::mem::take(&mut self.tail);
        self.append(&tail[tail.len().saturating_sub(TAIL_BYTES)..]);
        self.remark(ending);
        self.file.transpose().map(drop)
    }

    fn remark(&mut self, text: &str) {
        let fresh_line = if self.ends_in_newline { "" } else { "\n" };
        self.append(format!("{fresh_line}--- {text}\n").as_bytes());
    }

    fn append(&mut self, bytes: &[u8]) {
        let Some(last) = bytes.last() else { return };
        self.ends_in_newline = *last == b'\n';
        let path = &self.log.path;
        let add = |mut file: File, bytes: &[u8]| match file.write_all(bytes) {
            Ok(()) => Ok(file),
            Err(cause) => Err(Error::io("write", path, cause)),
        };
        let begin = || add(WRITER.open_log(path)?, self.heading.as_bytes());
        self.file = Some(self.file.take().unwrap_or_else(begin).and_then(|file| add(file, bytes)));
    }
}
