//! Why a plan is refused, and where.

use std::fmt;
use std::sync::Arc;

/// Why a plan is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It is no plan, is over a limit, or could be read in more than one way.
    #[error("{0}: {1}")]
    Unreadable(Place, String),
    /// It was understood, but cannot be carried out: it has a cycle, say, or uses an id twice.
    #[error("{0}: {1}")]
    Unsound(Place, String),
}

/// A file, or a line of it. It displays as `plan.md:12`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    file: Arc<str>,
    line: Option<usize>,
}

impl Place {
    pub(crate) fn of_file(name: &str) -> Self {
        Self { file: name.into(), line: None }
    }

    pub(crate) fn unreadable(&self, problem: impl ToString) -> Error {
        Error::Unreadable(self.clone(), problem.to_string())
    }

    pub(crate) fn unsound(&self, problem: impl ToString) -> Error {
        Error::Unsound(self.clone(), problem.to_string())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => f.write_str(&self.file),
        }
    }
}

/// A file's text, which knows the place of each of its parts.
pub(crate) struct Source<'a> {
    pub(crate) text: &'a str,
    pub(crate) file: Place,
    line_ends: Vec<usize>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(file: &Place, text: &'a str) -> Self {
        let line_ends = text.match_indices('\n').map(|(offset, _)| offset).collect();
        Self { text, file: file.clone(), line_ends }
    }

    pub(crate) fn place_at(&self, offset: usize) -> Place {
        self.line(self.line_ends.partition_point(|end| *end < offset) + 1)
    }

    /// `part` must be a slice of the text.
    pub(crate) fn place_of(&self, part: &str) -> Place {
        self.place_at(part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()))
    }

    pub(crate) fn line(&self, number: usize) -> Place {
        Place { line: Some(number), ..self.file.clone() }
    }

    /// The offset at which the line that holds `offset` begins.
    pub(crate) fn line_start(&self, offset: usize) -> usize {
        let lines_before = self.line_ends.partition_point(|end| *end < offset);
        lines_before.checked_sub(1).map_or(0, |line| self.line_ends[line] + 1)
    }

    /// The offset at which that line ends.
    pub(crate) fn line_end(&self, offset: usize) -> usize {
        let line = self.line_ends.partition_point(|end| *end < offset);
        self.line_ends.get(line).copied().unwrap_or(self.text.len())
    }
}
