use std::fs::Metadata;
use std::path::PathBuf;
use std::time::Duration;

use until::Until;

use crate::cache::is_cache;
use crate::pattern::Pattern;
use crate::place::{Place, WRITER, is_ours, metadata_at};
use crate::{Error, Tmp};

/// The markers that the Clavain hooks leave behind, a few for each session.
pub const SWEPT_MARKERS: &[&str] =
    &["clavain-stop-*", "clavain-compound-last-*", "clavain-drift-last-*"];

/// Whether a sweep removes what it finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// The files are removed.
    Remove,
    /// The files are only reported.
    DryRun,
}

/// What a sweep did.
#[derive(Debug, Default)]
pub struct Swept {
    /// The files that went, or in a dry run would have.
    pub removed: Vec<PathBuf>,
    /// One error for each file that should have gone and could not.
    pub problems: Vec<Error>,
}

impl Tmp {
    /// Removes the caller's own regular files directly in the shared directory that match one of
    /// `patterns` and were last changed at least `older_than` ago.
    ///
    /// # Errors
    ///
    /// If a pattern is not valid or leads elsewhere, or the directory cannot be listed. A file that
    /// cannot be removed is one of [`Swept::problems`].
    pub fn sweep(
        &self,
        patterns: &[impl AsRef<str>],
        older_than: Duration,
        removal: Removal,
    ) -> Result<Swept, Error> {
        let mut places = Vec::new();
        for text in patterns.iter().map(AsRef::as_ref) {
            let pattern = Pattern::parse(self, text)?;
            if !pattern.is_directly_in(self.dir()) {
                let why = format!("a sweep stays directly in {}", self.dir().display());
                return Err(Error::name(text, why));
            }
            places.extend(find_disposable(&pattern)?);
        }
        let is_old = |found: &Metadata| {
            let Ok(modified) = found.modified() else { return false };
            self.clock.now().duration_since(modified).is_ok_and(|age| age >= older_than)
        };
        Ok(remove_each(places, |place, found| {
            if !is_old(found) {
                return Ok(false);
            }
            if removal == Removal::DryRun {
                return Ok(true);
            }
            // A throttle stamps its file under this lock. If the file were removed just after that,
            // the next caller would find none and pass too.
            match place.lock_file(&Until::after(Duration::ZERO)) {
                Ok(Some((_guard, found))) if is_old(&found) => Ok(WRITER.remove(&place.path)?),
                Err(error) if !error.is_timeout() => Err(error),
                _ => Ok(false),
            }
        }))
    }

    /// Removes the caller's own caches that match `pattern`, whatever their age.
    ///
    /// # Errors
    ///
    /// If the pattern is not valid, or a directory cannot be listed. A file that matches and is no
    /// cache is one of [`Swept::problems`].
    pub fn clear_caches(&self, pattern: &str) -> Result<Swept, Error> {
        let is_outside = self.place(pattern)?.is_outside;
        let parsed = Pattern::parse(self, pattern)?;
        let mut places = if is_outside { parsed.find()? } else { find_disposable(&parsed)? };
        places.iter_mut().for_each(|place| place.is_outside = is_outside);
        Ok(remove_each(places, |place, _| {
            if !is_cache(place) {
                return Err(Error::NotCache(place.path.clone()));
            }
            Ok(WRITER.remove(&place.path)?)
        }))
    }
}

/// A pattern such as `*` or `*.md` would match whatever else the user keeps in the shared
/// directory, so it takes only what is plainly a marker or a cache.
fn find_disposable(pattern: &Pattern) -> Result<Vec<Place>, Error> {
    let mut places = pattern.find()?;
    if pattern.starts_with_wildcard() {
        places.retain(|place| {
            let is_empty = place.path.symlink_metadata().is_ok_and(|found| found.len() == 0);
            is_empty || place.has_cache_name()
        });
    }
    Ok(places)
}

/// Calls `remove` for each of the caller's own regular files. It returns whether the file went.
fn remove_each(
    mut places: Vec<Place>,
    remove: impl Fn(&Place, &Metadata) -> Result<bool, Error>,
) -> Swept {
    places.sort_by(|a, b| a.path.cmp(&b.path));
    places.dedup_by(|a, b| a.path == b.path);
    let mut swept = Swept::default();
    for place in places {
        let removed = metadata_at(&place.path).and_then(|found| match found {
            Some(found) if found.is_file() && is_ours(&found) => remove(&place, &found),
            _ => Ok(false),
        });
        match removed {
            Ok(true) => swept.removed.push(place.path),
            Ok(false) => {}
            Err(problem) => swept.problems.push(problem),
        }
    }
    swept
}
