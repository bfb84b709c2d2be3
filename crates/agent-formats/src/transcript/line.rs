//! Finding the cue in a line.

use serde::de::IgnoredAny;
use state_file::Line;

use super::cue::{Cue, Subject};
use super::record::{NotARecord, Record};

impl Subject {
    /// The subject of the transcript that starts with this line.
    pub(super) fn of_first_line(line: &[u8]) -> Self {
        let text = state_file::decode(line);
        match Record::parse(&text) {
            Ok(Some(record)) if record.is_sidechain() => Self::Subagent,
            _ => Self::Main,
        }
    }
}

impl Cue {
    /// The cue in a line, if it has one.
    pub(super) fn of(line: &[u8], subject: Subject) -> Result<Option<Self>, NotARecord> {
        let text = state_file::decode(line);
        Ok(Record::parse(&text)?.and_then(|record| record.cue(subject)))
    }

    /// As [`of`](Self::of). A line over the size limit is no record.
    pub(super) fn of_line(line: Line<'_>, subject: Subject) -> Result<Option<Self>, NotARecord> {
        Self::of(line.bytes.ok_or(NotARecord)?, subject)
    }

    /// As [`of_line`](Self::of_line), for a last line that has no newline yet. The first part of a
    /// record is no fault there, since the rest is still being written.
    pub(super) fn of_unfinished(
        line: Line<'_>,
        subject: Subject,
    ) -> Result<Option<Self>, NotARecord> {
        match Self::of_line(line, subject) {
            Err(NotARecord) if line.bytes.is_some_and(is_start_of_record) => Ok(None),
            outcome => outcome,
        }
    }
}

fn is_start_of_record(line: &[u8]) -> bool {
    let text = state_file::decode(line);
    let json = Record::without_padding(&text);
    json.starts_with('{') && serde_json::from_str::<IgnoredAny>(json).is_err_and(|it| it.is_eof())
}
