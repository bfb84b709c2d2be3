//! A job's records: a file with a line of JSON for each.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use state_file::{Error, Reader, Writer};

use crate::{AttemptOutcome, AttemptRecord};

/// The file of one job's records. It and its folder are made when there is something to write.
#[derive(Clone, Debug)]
pub struct History {
    path: PathBuf,
}

/// All that a [`History`] holds.
#[derive(Clone, Debug, Default)]
pub struct Past {
    /// Every attempt, the oldest first.
    pub attempts: Vec<AttemptRecord>,
    /// How many of them were made before the job was last reopened.
    before_reopening: usize,
    /// What people have said when they reopened it, since it was last done.
    notes: Vec<String>,
}

/// One line. A later format would have other names for these, and so be passed over.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Entry<R> {
    Attempt(R),
    Reopened { note: Option<String> },
}

impl History {
    /// The history in this file.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds a record, in place of an earlier one of the same attempt.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn append(&self, record: &AttemptRecord) -> Result<(), Error> {
        self.write(Writer::unsynced(), &Entry::Attempt(record))
    }

    /// Records that the job is to be done again, with a person's `note` for the next attempt.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn reopen(&self, note: Option<&str>) -> Result<(), Error> {
        self.write(Writer::synced(), &Entry::Reopened { note: note.map(str::to_owned) })?;
        // An attempt may have made the file, and those do not sync its name.
        Writer::synced().sync(&self.path)
    }

    /// Reads it. A job that has no file has no past.
    ///
    /// # Errors
    ///
    /// If the file cannot be read.
    pub fn read(&self) -> Result<Past, Error> {
        let Some(file) = Reader::bulk().read(&self.path)? else { return Ok(Past::default()) };
        let mut past = Past::default();
        for line in file.bytes.split(|byte| *byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Entry::Attempt(record)) => past.add(record),
                Ok(Entry::Reopened { note }) => {
                    past.before_reopening = past.attempts.len();
                    past.notes.extend(note.filter(|note| past.notes.last() != Some(note)));
                }
                // A kill has torn it.
                Err(_) => {}
            }
        }
        Ok(past)
    }

    fn write(&self, writer: Writer, entry: &Entry<&AttemptRecord>) -> Result<(), Error> {
        let line = serde_json::to_string(entry).map_err(|e| Error::io("write", &self.path, e))?;
        writer.private().create_parents(0o700).append_line(&self.path, &line)
    }
}

impl Past {
    /// Adds a record, as [`History::append`] does on disk.
    pub fn add(&mut self, record: AttemptRecord) {
        if record.outcome == AttemptOutcome::Done {
            self.notes.clear();
        }
        self.attempts.pop_if(|last| last.id == record.id);
        self.attempts.push(record);
    }

    /// The latest attempt, unless the job was reopened after it.
    pub fn last_since_reopening(&self) -> Option<&AttemptRecord> {
        self.attempts.get(self.before_reopening..)?.last()
    }

    /// Whether the last attempt had finished its work, and its worker may have been stopped before
    /// the job was on record as done.
    pub fn has_finished_work(&self) -> bool {
        let is_open = |last: &&AttemptRecord| {
            last.outcome != AttemptOutcome::Done || self.last_since_reopening().is_some()
        };
        self.attempts.last().filter(is_open).is_some_and(|last| last.result.is_some())
    }

    /// The commit that the job landed, if its latest attempt is done.
    pub fn commit(&self) -> Option<&str> {
        self.last_since_reopening()?.commit.as_deref()
    }

    /// The commit that keeps its latest work, if that has not landed.
    pub fn saved(&self) -> Option<&str> {
        self.since_done().find_map(|attempt| attempt.saved.as_deref())
    }

    /// The attempts since the job was last done, the latest first.
    pub fn since_done(&self) -> impl Iterator<Item = &AttemptRecord> {
        self.attempts.iter().rev().take_while(|attempt| attempt.outcome != AttemptOutcome::Done)
    }

    /// The latest attempt that went wrong by its own doing, unless the job was done after it.
    fn last_setback(&self) -> Option<&AttemptRecord> {
        use AttemptOutcome::{Blocked, Conflict, Failed};
        self.since_done().find(|attempt| matches!(attempt.outcome, Failed | Conflict | Blocked))
    }

    /// What the next attempt should know: why the last went wrong, and what people have said.
    /// Their words are quoted line by line, so that none can pass for a part of the job.
    pub fn feedback(&self) -> Option<String> {
        let mut parts = Vec::new();
        if let Some(attempt) = self.last_setback() {
            let heading = match attempt.outcome {
                AttemptOutcome::Conflict => "The last attempt could not land:",
                AttemptOutcome::Blocked => "The last attempt was blocked:",
                _ => "The last attempt failed:",
            };
            let reason = attempt.reason.as_deref().unwrap_or_default();
            let check = attempt.check.as_ref().filter(|check| !check.passed);
            let output = check.map(|check| &check.output).or(attempt.output.as_ref());
            let further_output = output.filter(|output| !reason.contains(output.as_str()));
            // After its first line, a check's reason is only a shorter excerpt of that output.
            let is_repeated = check.is_some() && further_output.is_some();
            let first_line = reason.lines().next().filter(|_| is_repeated);
            parts.push(quoted(heading, first_line.unwrap_or(reason)));
            parts.extend(further_output.map(|output| quoted("From its output:", output)));
        }
        parts.extend(self.notes.iter().map(|note| quoted("A person added this note:", note)));
        (!parts.is_empty()).then(|| parts.join("\n"))
    }
}

fn quoted(heading: &str, text: &str) -> String {
    let mut quoted = format!("{heading}\n\n");
    for line in text.lines() {
        let _ = writeln!(quoted, "> {line}");
    }
    quoted
}
