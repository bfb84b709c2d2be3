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

    pub(crate) fn at_line(&self, number: usize) -> Self {
        Self { line: Some(number), ..self.clone() }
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
