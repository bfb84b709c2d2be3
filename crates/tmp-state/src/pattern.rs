//! Names with wildcards.

use std::path::{Path, PathBuf};

use globset::{Glob, GlobMatcher};
use state_file::{Name, list_dir};

use crate::place::Place;
use crate::{Error, Tmp};

/// A name whose parts may hold `*`, `?`, `[a-z]` and `{a,b}`. In a path, only the last part may.
pub(crate) struct Pattern<'a> {
    tmp: &'a Tmp,
    base: PathBuf,
    parts: Vec<Part>,
}

struct Part {
    text: Name,
    /// `None` for plain text and for text with one `*`, the usual cases, which need no regex.
    matcher: Option<GlobMatcher>,
}

impl<'a> Pattern<'a> {
    pub(crate) fn parse(tmp: &'a Tmp, pattern: &str) -> Result<Self, Error> {
        let (base, parts) = tmp.split(pattern, globset::escape)?;
        let parts = parts.into_iter().map(Part::parse).collect::<Result<_, _>>();
        Ok(Self { tmp, base, parts: parts.map_err(|e| Error::name(pattern, e.kind()))? })
    }

    pub(crate) fn is_directly_in(&self, dir: &Path) -> bool {
        self.base == dir && self.parts.len() == 1
    }

    /// All that matches, sorted. Directories that cannot be trusted are not entered.
    pub(crate) fn find(&self) -> Result<Vec<Place>, Error> {
        let mut found = Vec::new();
        self.descend(&mut Vec::new(), &mut found)?;
        Ok(found)
    }

    fn descend(&self, above: &mut Vec<Name>, found: &mut Vec<Place>) -> Result<(), Error> {
        let place = |parts: &[Name]| Place::new(self.base.clone(), parts, self.tmp.clock);
        let Some(part) = self.parts.get(above.len()) else {
            found.push(place(above));
            return Ok(());
        };
        let dir = place(above);
        if !above.is_empty() && !dir.can_be_entered() {
            return Ok(());
        }
        let names = list_dir(&dir.path)?.into_iter().flat_map(|e| e.file_name().into_string());
        for name in names.filter(|name| part.matches(name)).flat_map(Name::parse) {
            above.push(name);
            self.descend(above, found)?;
            above.pop();
        }
        Ok(())
    }
}

impl Part {
    fn parse(text: Name) -> Result<Self, globset::Error> {
        let glob = text.as_str();
        let is_simple = !glob.contains(['?', '[', '{', '\\']) && glob.matches('*').count() <= 1;
        let matcher = if is_simple { None } else { Some(Glob::new(glob)?.compile_matcher()) };
        Ok(Self { text, matcher })
    }

    fn matches(&self, name: &str) -> bool {
        let glob = self.text.as_str();
        // As in a shell, no wildcard matches a leading dot.
        if name.starts_with('.') && !glob.starts_with('.') {
            return false;
        }
        match (&self.matcher, glob.split_once('*')) {
            (Some(matcher), _) => matcher.is_match(name),
            (None, Some((start, end))) => {
                name.strip_prefix(start).is_some_and(|n| n.ends_with(end))
            }
            (None, None) => name == glob,
        }
    }
}
