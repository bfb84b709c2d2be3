//! Patterns over the paths of a repository. Nothing here touches the disk.

mod braces;
mod matching;
mod overlap;
mod syntax;

use std::fmt;
use std::str::FromStr;

pub(crate) use braces::expand_braces;
use syntax::{Glob, Step, is_special};
pub(crate) use syntax::{escape, has_only_brackets, unescape};

use crate::Error;

/// The longest pattern, in bytes.
const MAX_PATTERN_BYTES: usize = 1024;

/// A set of paths, relative to the top of a repository.
///
/// | Syntax | Matches |
/// |---|---|
/// | `?`, `*` | one character, or any number, within a name. A leading dot is not special |
/// | `[a-z_]`, `[!a-z]`, `[^a-z]` | one character that is, or is not, listed. A name with no other syntax also matches itself |
/// | `{a,b}` | either alternative. They may be nested, and may contain `/` |
/// | `**/` | any number of directories, or none |
/// | a final `/**` or `/` | everything below a directory |
/// | `\*` | the character after the backslash |
///
/// ```
/// use reservations::Pattern;
///
/// let sources: Pattern = "src/**".parse()?;
/// assert!(sources.matches("src/a/b.go"));
/// assert_eq!(sources.overlap(&"**/main.{go,rs}".parse()?).as_deref(), Some("src/main.go"));
/// assert_eq!(sources.overlap(&"*.go".parse()?), None);
/// # Ok::<(), reservations::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    /// One for each way to choose among the braces.
    globs: Vec<Glob>,
}

impl Pattern {
    /// The pattern as it is written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether `path`, which has no empty, `.` or `..` parts, is one of this pattern's.
    pub fn matches(&self, path: &str) -> bool {
        let names: Vec<Vec<char>> = path.split('/').map(|name| name.chars().collect()).collect();
        self.globs.iter().any(|glob| matching::matches(glob, &names))
    }

    /// A path that matches both patterns, or `None` if there can be no such path.
    pub fn overlap(&self, other: &Self) -> Option<String> {
        let with_other =
            |ours| other.globs.iter().find_map(|theirs| overlap::common_path(ours, theirs));
        self.globs.iter().find_map(with_other)
    }

    /// The pattern of one path, whatever characters that has.
    pub(crate) fn of_path(path: &str) -> Self {
        let glob = path.split('/').map(|name| Step::One(vec![syntax::literal(name)])).collect();
        Self { text: escape(path), globs: vec![glob] }
    }

    /// A path of one pattern that is below a plain path of the other. That plain path was no
    /// directory when it was typed, but may have become one since.
    pub(crate) fn nested_path(&self, other: &Self) -> Option<String> {
        let nested = |a, b| overlap::path_below(a, b).or_else(|| overlap::path_below(b, a));
        self.globs
            .iter()
            .find_map(|ours| other.globs.iter().find_map(|theirs| nested(ours, theirs)))
    }

    /// Whether releasing this pattern means the reservation of `held`.
    ///
    /// Escapes and a final `/**` are not compared. They record what was on disk when a pattern was
    /// typed, and the file or directory may have been made or removed since.
    pub(crate) fn names(&self, held: &str) -> bool {
        let (ours, theirs) = (self.text.replace('\\', ""), held.replace('\\', ""));
        let directory = ours.strip_suffix("**").filter(|dir| dir.is_empty() || dir.ends_with('/'));
        ours == theirs
            || theirs.starts_with(&format!("{ours}/"))
            || directory.is_some_and(|directory| format!("{theirs}/").starts_with(directory))
            || unescape(held).is_some_and(|path| self.matches(&path))
    }
}

impl FromStr for Pattern {
    type Err = Error;

    /// Refuses bad syntax, control characters, `.` and `..`, and a pattern that is over 1,024
    /// bytes, or over 2,048 with its braces multiplied out.
    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let alternatives = expand_braces(text)?;
            alternatives.iter().map(|alternative| syntax::parse(alternative)).collect()
        };
        match parse() {
            Ok(globs) => Ok(Self { text: text.to_owned(), globs }),
            Err(why) => Err(Error::Pattern { pattern: text.to_owned(), why }),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

/// A pattern for a person to read. One that is just a file or a directory loses its backslashes.
pub(crate) fn readable(pattern: &str) -> String {
    let directory = || Some(unescape(pattern.strip_suffix("/**")?)? + "/**");
    unescape(pattern).or_else(directory).unwrap_or_else(|| pattern.to_owned())
}

/// The text that every path of a pattern starts and ends with.
///
/// Comparing these rules out nearly all of a large store without parsing its patterns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ends<'a> {
    start: &'a [u8],
    end: &'a [u8],
}

impl<'a> Ends<'a> {
    pub(crate) fn of_path(path: &'a str) -> Self {
        Self { start: path.as_bytes(), end: path.as_bytes() }
    }

    pub(crate) fn of_pattern(pattern: &'a str) -> Self {
        // The end stops at a slash, which vanishes with a `**/` that matches no directory.
        let bytes = pattern.as_bytes();
        let start = bytes.split(|&byte| is_special(byte.into())).next().unwrap_or_default();
        let end = bytes.rsplit(|&byte| is_special(byte.into()) || byte == b'/').next();
        // After brackets, braces or an escape a plain path may go on, which `start` does not show.
        let is_start_cut_short = !matches!(bytes.get(start.len()), None | Some(b'*' | b'?'));
        Self { start, end: end.filter(|_| !is_start_cut_short).unwrap_or_default() }
    }

    /// `false` proves that no path has both, and that none is [nested](Pattern::nested_path).
    /// `true` proves nothing.
    pub(crate) fn may_overlap(self, other: Self) -> bool {
        let rest =
            self.start.strip_prefix(other.start).or_else(|| other.start.strip_prefix(self.start));
        rest.is_some_and(|rest| {
            rest.starts_with(b"/") || self.end.ends_with(other.end) || other.end.ends_with(self.end)
        })
    }
}

#[cfg(test)]
mod tests;
