use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The longest [`Name`], which leaves room for an extension within any filesystem's 255 bytes.
pub const MAX_NAME_BYTES: usize = 200;

/// One path component that cannot step out of its directory.
///
/// Deserialising checks it too, so a name read from disk is as safe as one typed in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    /// Refuses empty text, `.`, `..`, a `/`, control characters and over [`MAX_NAME_BYTES`].
    pub fn parse(text: impl Into<String>) -> Result<Self, Error> {
        let name = text.into();
        let why = match name.as_str() {
            "" => "it is empty (is a variable unset?)",
            "." | ".." => "it would leave its directory",
            _ if name.contains('/') => "it contains \"/\"",
            _ if name.len() > MAX_NAME_BYTES => "it is over the limit of 200 bytes",
            _ if name.contains(char::is_control) => "it contains a control character",
            _ => return Ok(Self(name)),
        };
        Err(Error::Name { name, why })
    }

    /// As [`parse`](Self::parse), for directories whose dot-files are not records.
    pub fn parse_visible(text: impl Into<String>) -> Result<Self, Error> {
        let Self(name) = Self::parse(text)?;
        if name.starts_with('.') {
            let why = "it starts with a dot";
            return Err(Error::Name { name, why });
        }
        Ok(Self(name))
    }

    /// Whether this and `other` are different names that would be one file in `dir`, as `api` and
    /// `API` are on macOS. `dir` need not exist yet.
    pub fn clashes_with(&self, other: &Self, dir: &Path) -> bool {
        self != other && self.0.to_lowercase() == other.0.to_lowercase() && ignores_case(dir)
    }

    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Turns each character outside `A-Z a-z 0-9 . _ -` into one `_`.
///
/// ```
/// assert_eq!(state_file::file_safe("a/b c?日本"), "a_b_c___");
/// ```
pub fn file_safe(text: &str) -> String {
    let keep = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    text.chars().map(|c| if keep(c) { c } else { '_' }).collect()
}

/// Looks up the nearest directory that exists and has a letter in its name, in the other case.
fn ignores_case(dir: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    let answer = dir.ancestors().find_map(|dir| {
        let name = dir.file_name()?;
        let spellings = [name.to_ascii_uppercase(), name.to_ascii_lowercase()];
        let other = spellings.into_iter().find(|spelling| spelling != name)?;
        Some(identity(&dir.with_file_name(other)) == Some(identity(dir)?))
    });
    answer.unwrap_or(false)
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl AsRef<Path> for Name {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
