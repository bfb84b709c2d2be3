use std::fs::Metadata;
use std::path::PathBuf;
use std::time::Duration;

use locks::Wait;

use crate::pattern::Pattern;
use crate::place::{Place, WRITER, is_ours, look};
use crate::{Error, Tmp};

/// The markers that the Clavain hooks leave behind, a few for each session.
pub const SWEPT_MARKERS: &[&str] =
    &["clavain-stop-*", "clavain-compound-last-*", "clavain-drift-last-*"];

/// Whether a sweep removes what it finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// It does.
    Remove,
    /// It only reports.
    DryRun,
}

/// What a sweep did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Swept {
    /// The files that went, or in a dry run would have.
    pub removed: Vec<PathBuf>,
    /// One error for each file that should have gone and could not.
    pub problems: Vec<Error>,
}

impl Tmp {
    /// Removes the caller's own regular files directly in the shared directory that match one of
    /// `patterns` and were last changed at least `older_than` ago.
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
            places.extend(pattern.find()?);
        }
        let is_old = |found: &Metadata| {
            let modified = found.modified().ok();
            modified.and_then(|at| (self.clock)().duration_since(at).ok()) >= Some(older_than)
        };
        Ok(remove_each(places, |place, found| match removal {
            _ if !is_old(found) => Ok(false),
            Removal::DryRun => Ok(true),
            // A throttle stamps under this lock. Removing its fresh stamp would admit a second caller.
            Removal::Remove => match place.lock_file(Wait::UpTo(Duration::ZERO)) {
                Ok(Some((_guard, found))) if is_old(&found) => Ok(WRITER.remove(&place.path)?),
                Err(error) if !error.is_timeout() => Err(error),
                _ => Ok(false),
            },
        }))
    }

    /// Removes the caller's own regular files that match `pattern`, whatever their age.
    pub fn clear_caches(&self, pattern: &str) -> Result<Swept, Error> {
        let places = Pattern::parse(self, pattern)?.find()?;
        Ok(remove_each(places, |place, _| Ok(WRITER.remove(&place.path)?)))
    }
}

fn remove_each(
    mut places: Vec<Place>,
    remove: impl Fn(&Place, &Metadata) -> Result<bool, Error>,
) -> Swept {
    places.sort_by(|a, b| a.path.cmp(&b.path));
    places.dedup_by(|a, b| a.path == b.path);
    let mut swept = Swept::default();
    for place in places {
        let removed = look(&place.path).and_then(|found| match found {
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
