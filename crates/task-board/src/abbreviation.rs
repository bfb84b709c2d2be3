//! Which task the start or the end of an id stands for.
//!
//! A generated id is too long to type, so a part from either end will do. An id that someone chose
//! is never abbreviated: `deploy` is more likely a mistake than short for `deploy-prod`.

use std::collections::BTreeSet;

use crate::folder::Folder;
use crate::{Authority, Error, Refusal, Task, TaskId};

/// Anything shorter, such as `1`, is more likely the id of a task that has gone.
const MIN_ABBREVIATION: usize = 4;

impl Folder<'_> {
    /// The task with this id, or the one that it abbreviates.
    pub(crate) fn find(self, part: &TaskId) -> Result<Task, Error> {
        let task = match self.read(part)? {
            None => self.read(&self.whole_id(part, &[])?)?,
            exact => exact,
        };
        Ok(task.ok_or_else(|| Refusal::NoSuchTask(part.clone()))?)
    }

    /// As [`find`](Self::find), but a claim is on one task, and never on another whose id is longer.
    pub(crate) fn find_for(self, id: &TaskId, by: &Authority) -> Result<Task, Error> {
        if !matches!(by, Authority::Claim(_)) {
            return self.find(id);
        }
        Ok(self.read(id)?.ok_or_else(|| Refusal::ClaimEnded(id.clone()))?)
    }

    /// The id that `part` stands for, among the files and `others`.
    pub(crate) fn whole_id(self, part: &TaskId, others: &[TaskId]) -> Result<TaskId, Error> {
        if others.contains(part) || self.has_file(part)? {
            return Ok(part.clone());
        }
        let stored = self.stems()?.into_iter().filter_map(|stem| stem.try_into().ok());
        let fits = |id: &TaskId| {
            let (id, part) = (id.as_str(), part.as_str());
            part.len() >= MIN_ABBREVIATION && (id.starts_with(part) || id.ends_with(part))
        };
        let fits: BTreeSet<_> = stored.chain(others.iter().cloned()).filter(fits).collect();
        let part = part.clone();
        match Vec::from_iter(fits).as_slice() {
            [] => Err(Refusal::NoSuchTask(part).into()),
            [id] if id.is_generated() => Ok(id.clone()),
            fits if fits.iter().any(TaskId::is_generated) => {
                Err(Error::AmbiguousTask { part, fits: fits.to_vec() })
            }
            fits => Err(Refusal::NotWholeId { part, fits: fits.to_vec() }.into()),
        }
    }
}
