use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use state_file::{Name, shorten};

use super::places::{Place, Places};
use crate::Warning;
use crate::signal::RunFacts;

const MAX_ERROR_CHARS: usize = 300;

/// What one worker says of itself, unchecked.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(crate) name: Name,
    pub(crate) place: Arc<Place>,
    pub(crate) is_fail_file: bool,
    pub(crate) verdict: Verdict,
    pub(crate) output: Option<String>,
    /// Only if the signal has an exact one.
    pub(crate) stated_size: Option<u64>,
    pub(crate) error: Option<String>,
    /// Where a relative output is, if a `run` of the first release said so.
    pub(crate) workdir: Option<Box<str>>,
    /// Set if `run` or `map` wrote the signal.
    pub(crate) run: Option<Box<RunFacts>>,
    /// Whether it has a path or a status, which an unrelated `build.done` would not.
    pub(crate) has_fields: bool,
    /// Whether it was written after the swarm's `.trace`, and names another trace.
    pub(crate) is_of_another_trace: bool,
    /// Whether it has a `path`, even an empty one, or a field of the worker's own making.
    pub(crate) may_name_output: bool,
    pub(crate) created_at: Option<SystemTime>,
    pub(crate) modified: SystemTime,
    /// Whether more may be on its way: it lacks a status or its last newline, or does not parse.
    pub(crate) looks_unfinished: bool,
    pub(crate) warnings: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Completed,
    Failed,
    /// The signal says neither, or cannot be read. The claim's `error` says why.
    Unclear,
}

impl Claim {
    /// The signal file.
    pub(crate) fn file(&self) -> PathBuf {
        let ending = if self.is_fail_file { ".fail" } else { ".done" };
        self.place.dir.join([self.name.as_str(), ending].concat())
    }

    /// The path of its output, as it gave it.
    pub(crate) fn output(&self) -> Option<&str> {
        self.output.as_deref()
    }

    /// Finds its output. If a `run` recorded where the command ran, it is there or nowhere.
    pub(crate) fn stat_output(&self, places: &Places) -> Option<Metadata> {
        let output = self.output()?;
        if let Some(run) = &self.run
            && let Some(dir) = &run.dir
        {
            let output = run.exact_path.as_deref().unwrap_or(output.as_ref());
            return fs::metadata(places.session.dir().join(dir).join(output)).ok();
        }
        let in_workdir = |dir: &str| fs::metadata(Path::new(dir).join(output)).ok();
        self.workdir.as_deref().and_then(in_workdir).or_else(|| places.outputs.search(output))
    }

    /// When it was made. A model may type any date, so none after the file's own is believed.
    pub(super) fn made_at(&self) -> SystemTime {
        self.created_at.map_or(self.modified, |stated| stated.min(self.modified))
    }

    /// Its error in at most 300 characters, or `unknown`. Of a traceback, the last line is kept.
    pub(crate) fn error_line(&self) -> String {
        let lines = self.error.as_deref().unwrap_or_default().lines().map(str::trim);
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        let starts_traceback = |line: &&str| line.contains("Traceback (most recent call last)");
        let is_long = lines.iter().map(|line| line.len() + 1).sum::<usize>() > MAX_ERROR_CHARS;
        let line = match lines.as_slice() {
            [] => "unknown".to_owned(),
            [first, .., last] if starts_traceback(first) => (*last).to_owned(),
            [first, between @ .., last] if is_long || between.iter().any(starts_traceback) => {
                format!("{} … {last}", shorten(first, MAX_ERROR_CHARS / 2))
            }
            _ => lines.join(" "),
        };
        shorten(&line, MAX_ERROR_CHARS).into_owned()
    }

    /// A claim of which nothing has been read yet.
    pub(super) fn unreadable(name: Name, place: Arc<Place>, is_fail_file: bool) -> Self {
        Self {
            name,
            place,
            is_fail_file,
            verdict: Verdict::Unclear,
            output: None,
            stated_size: None,
            error: None,
            workdir: None,
            run: None,
            has_fields: false,
            is_of_another_trace: false,
            may_name_output: false,
            created_at: None,
            modified: SystemTime::UNIX_EPOCH,
            looks_unfinished: false,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn warn(&mut self, cause: impl std::fmt::Display) {
        self.warnings.push(Warning::about(&self.file(), cause));
    }
}
