//! Names with wildcards.

use std::path::{Path, PathBuf};

use state_file::{Name, list_dir};

use crate::place::Place;
use crate::{Error, Tmp};

/// A name whose parts may hold `*`, `?`, `[a-z]` and `{a,b}`. In a path, only the last part may.
pub(crate) struct Pattern<'a> {
    tmp: &'a Tmp,
    base: PathBuf,
    parts: Vec<Name>,
}

impl<'a> Pattern<'a> {
    pub(crate) fn parse(tmp: &'a Tmp, pattern: &str) -> Result<Self, Error> {
        let (base, parts) = tmp.split(pattern)?;
        for part in &parts {
            fast_glob::validate(part.as_str()).map_err(|cause| Error::name(pattern, cause))?;
        }
        Ok(Self { tmp, base, parts })
    }

    pub(crate) fn is_directly_in(&self, dir: &Path) -> bool {
        self.base == dir && self.parts.len() == 1
    }

    /// Whether any of its parts spells out nothing of a name's start, other than dots.
    pub(crate) fn starts_with_wildcard(&self) -> bool {
        let mut starts = self.parts.iter().map(|part| part.as_str().trim_start_matches('.'));
        starts.any(|start| start.starts_with(['*', '?', '[', '{']))
    }

    /// All that matches, sorted. Directories that cannot be trusted are not entered.
    pub(crate) fn find(&self) -> Result<Vec<Place>, Error> {
        let mut found = Vec::new();
        self.descend(&mut Vec::new(), &mut found)?;
        Ok(found)
    }

    /// Adds what lies below `matched`, the names that have matched the first parts.
    fn descend(&self, matched: &mut Vec<Name>, found: &mut Vec<Place>) -> Result<(), Error> {
        let place = Place::new(self.base.clone(), matched, self.tmp.clock);
        let Some(part) = self.parts.get(matched.len()) else {
            found.push(place);
            return Ok(());
        };
        if !matched.is_empty() && !place.can_be_entered() {
            return Ok(());
        }
        let names = list_dir(&place.path)?.into_iter().flat_map(|e| e.file_name().into_string());
        for name in names.filter(|name| matches(part.as_str(), name)).flat_map(Name::parse) {
            matched.push(name);
            self.descend(matched, found)?;
            matched.pop();
        }
        Ok(())
    }
}

fn matches(glob: &str, name: &str) -> bool {
    // As in a shell, no wildcard matches a leading dot, and a leading `!` negates nothing.
    let literal_start = if glob.starts_with('!') { "\\" } else { "" };
    (glob.starts_with('.') || !name.starts_with('.'))
        && fast_glob::glob_match([literal_start, glob].concat(), name)
}
