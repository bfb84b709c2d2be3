use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;

/// Collects what calls want their user to know although they went on: a file that was passed over,
/// an abbreviation that was expanded, a dependency that was bypassed.
/// Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct Warnings(Arc<Mutex<IndexSet<String>>>);

impl Warnings {
    /// Empties the list. Each warning is a sentence, and comes once however often it was given.
    pub(crate) fn take(&self) -> Vec<String> {
        self.list().drain(..).collect()
    }

    /// Adds a sentence.
    pub fn add(&self, warning: impl Display) {
        self.list().insert(warning.to_string());
    }

    fn list(&self) -> MutexGuard<'_, IndexSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
