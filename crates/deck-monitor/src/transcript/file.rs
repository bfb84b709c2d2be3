use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use state_file::{Lines, LinesFromEnd, MAX_BULK_BYTES, Reader};

use super::Classifier;
use super::cue::Cue;
use crate::{Error, Status};

/// A transcript, as long as it was when it was opened.
///
/// A last line without its newline counts if it is a whole record, and is passed over if it is the
/// start of one.
#[derive(Debug)]
pub struct Transcript {
    pub(crate) path: PathBuf,
    pub(super) file: File,
    metadata: Metadata,
}

/// The outcome of reading a transcript.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// The status at its end.
    pub status: Status,
    /// How many of the lines that were read were not JSON records, or were over 64 MiB.
    pub skipped: u64,
}

/// Differs after any write or replacement.
pub(super) type Stamp = (u64, u64, SystemTime);

impl Transcript {
    /// Opens the file; `None` if there is none.
    pub fn open(path: &Path) -> Result<Option<Self>, Error> {
        let opened = Reader::bulk().open(path)?;
        Ok(opened.map(|(file, metadata)| Self { path: path.to_owned(), file, metadata }))
    }

    /// The same status as [`trace`](Self::trace) ends with, at the cost of the last turn alone.
    pub fn latest(&self) -> Result<Reading, Error> {
        self.replay(self.last_turn_before(self.len())?, |_, _| {})
    }

    /// Reads everything, and passes on each change of state or reason with its line number. A
    /// large file is parsed on several threads.
    pub fn trace(&self, on_change: impl FnMut(u64, Status)) -> Result<Reading, Error> {
        self.replay(0, on_change)
    }

    /// When it was last written to.
    pub fn modified(&self) -> SystemTime {
        self.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
    }

    pub(crate) fn len(&self) -> u64 {
        self.metadata.len()
    }

    pub(super) fn stamp(&self) -> Stamp {
        (self.metadata.ino(), self.len(), self.modified())
    }

    /// The last place before `end` from which a new classifier reaches the right state.
    pub(super) fn last_turn_before(&self, end: u64) -> Result<u64, Error> {
        let mut lines = LinesFromEnd::new(&self.file, 0..end, MAX_BULK_BYTES);
        while let Some(line) = lines.next_line().map_err(|cause| self.failed(cause))? {
            if matches!(Cue::of_line(line), Ok(Some(cue)) if cue.forgets_the_past()) {
                return Ok(line.offset);
            }
        }
        Ok(0)
    }

    pub(super) fn lines(&self, range: Range<u64>) -> Lines<impl BufRead> {
        let start = range.start;
        let source = BufReader::with_capacity(64 << 10, Section { file: &self.file, range });
        Lines::new(source, MAX_BULK_BYTES).starting_at(start)
    }

    pub(super) fn failed(&self, cause: io::Error) -> Error {
        state_file::Error::io("read", &self.path, cause).into()
    }

    fn replay(&self, start: u64, mut on_change: impl FnMut(u64, Status)) -> Result<Reading, Error> {
        let mut classifier = Classifier::new();
        let (mut lines, mut skipped) = (0, 0);
        self.scan(start, |piece| {
            for (cue, line, offset) in piece.cues {
                let before = classifier.status();
                let status = classifier.apply(cue, offset);
                if let Some(status) = status.filter(|status| status.is_change_from(&before)) {
                    on_change(lines + line, status);
                }
            }
            lines += piece.lines;
            skipped += piece.skipped;
        })?;
        Ok(Reading { status: classifier.status(), skipped })
    }
}

/// Reads part of a file without moving its cursor, so that threads can share the file.
struct Section<'a> {
    file: &'a File,
    range: Range<u64>,
}

impl Read for Section<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.range.end - self.range.start).min(buffer.len() as u64);
        let read = self.file.read_at(&mut buffer[..wanted as usize], self.range.start)?;
        self.range.start += read as u64;
        Ok(read)
    }
}
