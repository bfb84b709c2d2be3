use std::fs::{File, Metadata};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Take};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use state_file::{Lines, LinesFromEnd, MAX_BULK_BYTES, Reader};

use super::Classifier;
use super::cue::Cue;
use crate::{Error, Status};

/// A transcript, as long as it was when it was opened.
///
/// A last line without its newline counts if it is a whole record, and is passed over if not.
#[derive(Debug)]
pub struct Transcript {
    path: PathBuf,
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

    /// Reads everything, and passes on each change of state or reason with its line number.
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
            if matches!(line.bytes.map(Cue::of), Some(Ok(Some(cue))) if cue.forgets_the_past()) {
                return Ok(line.offset);
            }
        }
        Ok(0)
    }

    pub(super) fn lines(&self, range: Range<u64>) -> Result<Lines<BufReader<Take<&File>>>, Error> {
        let mut file = &self.file;
        file.seek(SeekFrom::Start(range.start)).map_err(|cause| self.failed(cause))?;
        let source = BufReader::with_capacity(64 << 10, file.take(range.end - range.start));
        Ok(Lines::new(source, MAX_BULK_BYTES).starting_at(range.start))
    }

    pub(super) fn failed(&self, cause: io::Error) -> Error {
        state_file::Error::io("read", &self.path, cause).into()
    }

    fn replay(&self, start: u64, mut on_change: impl FnMut(u64, Status)) -> Result<Reading, Error> {
        let mut classifier = Classifier::new();
        let mut number = 0;
        let mut feed = |line: state_file::Line<'_>| {
            number += 1;
            let before = classifier.status();
            let set = classifier.feed_line(line);
            if classifier.status().is_change_from(&before) {
                on_change(number, classifier.status());
            }
            set.is_ok()
        };
        let mut skipped = 0;
        let mut lines = self.lines(start..self.len())?;
        while let Some(line) = lines.next_line().map_err(|cause| self.failed(cause))? {
            skipped += u64::from(!feed(line));
        }
        if let Some(line) = lines.unfinished() {
            feed(line);
        }
        Ok(Reading { status: classifier.status(), skipped })
    }
}
