use std::fmt;
use std::path::Path;

use agent_formats::Client;
use serde::Serialize;

/// What a set-up, or its undoing, has done.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The project's team. `None` after undoing.
    pub team: Option<String>,
    /// The clients that it was for.
    pub clients: Vec<Client>,
    /// Each change, made or, in a dry run, left unmade.
    pub changes: Vec<Change>,
    /// What is left for the person, as sentences.
    pub left_to_do: Vec<String>,
    /// Whether nothing was really changed.
    pub dry_run: bool,
}

/// One change. Displays as `added the status line to PATH`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Whether something was taken out, rather than put in.
    pub removed: bool,
    /// What it is, as in `the status line`.
    pub what: String,
    /// The file or folder that has it, or had it.
    pub path: String,
}

impl Change {
    pub(crate) fn added(what: impl Into<String>, path: &Path) -> Self {
        Self { removed: false, what: what.into(), path: path.to_string_lossy().into_owned() }
    }

    pub(crate) fn removed(what: impl Into<String>, path: &Path) -> Self {
        Self { removed: true, ..Self::added(what, path) }
    }

    /// The change as one that is yet to be made: `would add the status line to PATH`.
    pub fn as_planned(&self) -> impl fmt::Display {
        let (verb, preposition) = if self.removed { ("remove", "from") } else { ("add", "to") };
        format!("would {verb} {} {preposition} {}", self.what, self.path)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, preposition) = if self.removed { ("removed", "from") } else { ("added", "to") };
        write!(f, "{verb} {} {preposition} {}", self.what, self.path)
    }
}
