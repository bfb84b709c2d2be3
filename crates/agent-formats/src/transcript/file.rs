use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use state_file::{MAX_RECORD_BYTES, Reader};

use super::bytes::Bytes;
use super::cue::{Cue, Subject};
use super::replay_start::replay_start;
use super::scan::{FoundCue, scan};
use super::{Classifier, Details};
use crate::{Error, Status};

/// A transcript, as long as it was when it was opened.
///
/// A last line without its newline counts if it is a whole record, and is passed over if it is the
/// start of one.
#[derive(Debug)]
pub struct Transcript {
    path: PathBuf,
    pub(super) bytes: Bytes,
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

impl Reading {
    /// A warning of the skipped lines of the transcript at `path`, if there were any.
    pub fn warning(&self, path: &Path) -> Option<String> {
        let (path, skipped) = (path.display(), self.skipped);
        (skipped > 0).then(|| {
            format!("{path}: lines skipped as not JSON records, or over 64 MiB: {skipped}")
        })
    }
}

/// A file's inode, length and modification time, which differ after any write or replacement.
pub(super) type Stamp = (u64, u64, SystemTime);

impl Transcript {
    /// Opens the file; `None` if there is none.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if it cannot be opened, or is not a regular file.
    pub fn open(path: &Path) -> Result<Option<Self>, Error> {
        let opened = Reader::bulk().open(path)?;
        Ok(opened.map(|(file, metadata)| Self {
            path: path.to_owned(),
            bytes: Bytes { file, size: metadata.len() },
            metadata,
        }))
    }

    /// The status that [`trace`](Self::trace) ends with. It parses the last turn at most.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if a read fails.
    pub fn latest(&self) -> Result<Reading, Error> {
        let subject = self.subject()?;
        self.replay(subject, self.replay_start(subject, self.size())?, |_, _| {})
    }

    /// Reads everything, and passes on each change of state or reason with its line number. A
    /// large file is parsed on several threads.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if a read fails.
    pub fn trace(&self, on_change: impl FnMut(u64, Status)) -> Result<Reading, Error> {
        self.replay(self.subject()?, 0, on_change)
    }

    /// When it was last written to.
    pub fn modified(&self) -> SystemTime {
        self.metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
    }

    /// The path by which it was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.metadata.len()
    }

    /// The record that starts at `offset`. One that is too large or unreadable has no details.
    pub fn details(&self, offset: u64) -> Details {
        let end = self.size().min(offset + MAX_RECORD_BYTES as u64);
        self.bytes.with_first_line(offset.min(end)..end, Details::parse).unwrap_or_default()
    }

    /// Whether a prompt was recorded at or after `offset`.
    ///
    /// # Errors
    ///
    /// [`Error::File`] if a read fails.
    pub fn has_prompt_after(&self, offset: u64) -> Result<bool, Error> {
        let mut has_prompt = false;
        let scanned = scan(&self.bytes, Subject::Main, offset.min(self.size()), |piece| {
            has_prompt |= piece.cues.iter().any(|found| found.cue == Cue::Prompt);
        });
        scanned.map_err(|cause| self.read_error(cause))?;
        Ok(has_prompt)
    }

    pub(super) fn stamp(&self) -> Stamp {
        (self.metadata.ino(), self.size(), self.modified())
    }

    pub(super) fn subject(&self) -> Result<Subject, Error> {
        let end = self.size().min(MAX_RECORD_BYTES as u64);
        self.bytes
            .with_first_line(0..end, Subject::of_first_line)
            .map_err(|cause| self.read_error(cause))
    }

    /// A place before `end` from which a new classifier reaches the right state at `end`.
    pub(super) fn replay_start(&self, subject: Subject, end: u64) -> Result<u64, Error> {
        replay_start(&self.bytes, subject, end).map_err(|cause| self.read_error(cause))
    }

    pub(super) fn read_error(&self, cause: io::Error) -> Error {
        state_file::Error::io("read", &self.path, cause).into()
    }

    fn replay(
        &self,
        subject: Subject,
        start: u64,
        mut on_change: impl FnMut(u64, Status),
    ) -> Result<Reading, Error> {
        let mut classifier = Classifier::new();
        let mut lines_before = 0;
        let mut skipped = 0;
        let scanned = scan(&self.bytes, subject, start, |piece| {
            for FoundCue { cue, line, offset } in piece.cues {
                let before = classifier.status();
                if let Some(status) = classifier.apply(cue, offset)
                    && status.is_change_from(&before)
                {
                    on_change(lines_before + line, status);
                }
            }
            lines_before += piece.lines;
            skipped += piece.skipped;
        });
        scanned.map_err(|cause| self.read_error(cause))?;
        Ok(Reading { status: classifier.status(), skipped })
    }
}
