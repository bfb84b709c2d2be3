use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;

/// Collects what calls want their user to know although they went on: a file that was passed over,
/// an abbreviation that was expanded, a dependency that was bypassed.
///
/// Give it to [`Store::warn_to`](crate::Store::warn_to), make a call, and show what
/// [`take`](Self::take) returns, whether or not the call succeeded. Clones share one list.
#[derive(Clone, Debug, Default)]
pub struct Warnings(Arc<Mutex<IndexSet<String>>>);

impl Warnings {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Empties the list. Each warning is a sentence, and comes once however often it was given.
    pub fn take(&self) -> Vec<String> {
        self.list().drain(..).collect()
    }

    pub(crate) fn add(&self, warning: impl Display) {
        self.list().insert(warning.to_string());
    }

    fn list(&self) -> MutexGuard<'_, IndexSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
