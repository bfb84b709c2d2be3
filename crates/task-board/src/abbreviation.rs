//! Which task the start or the end of an id stands for.
//!
//! A generated id is too long to type, so any part from either end will do. An id that someone
//! chose is different: once `t1` is gone, `t1` is far more likely a mistake than short for `t12`.

use std::collections::BTreeSet;

use crate::folder::Folder;
use crate::{Error, Refusal, TaskId};

/// The id that `part` stands for, among the files and `others`.
pub(crate) fn resolve(
    folder: Folder<'_>,
    part: &TaskId,
    others: &[TaskId],
) -> Result<TaskId, Error> {
    let id = only_fit(folder, part, others)?;
    if id == *part || id.is_generated() {
        return Ok(id);
    }
    folder.warn(format_args!("there is no task {part}, so it was taken to mean {id}"));
    Ok(id)
}

/// As [`resolve`], but a chosen id must be given whole.
pub(crate) fn resolve_to_delete(
    folder: Folder<'_>,
    part: &TaskId,
    others: &[TaskId],
) -> Result<TaskId, Error> {
    let id = only_fit(folder, part, others)?;
    if id == *part || id.is_generated() {
        return Ok(id);
    }
    Err(Refusal::NotWholeId { part: part.clone(), fits: id }.into())
}

fn only_fit(folder: Folder<'_>, part: &TaskId, others: &[TaskId]) -> Result<TaskId, Error> {
    if others.contains(part) || folder.holds(part)? {
        return Ok(part.clone());
    }
    let stored = folder.stems()?.into_iter().filter_map(|stem| stem.try_into().ok());
    let fits = |id: &TaskId| {
        id.as_str().starts_with(part.as_str()) || id.as_str().ends_with(part.as_str())
    };
    let fits: BTreeSet<_> = stored.chain(others.iter().cloned()).filter(fits).collect();
    let is_cut = |id: &TaskId| !id.is_generated() && cuts_a_number(id.as_str(), part.as_str());
    if fits.iter().all(is_cut) {
        return Err(Refusal::NoSuchTask(part.clone()).into());
    }
    match <[TaskId; 1]>::try_from(Vec::from_iter(fits)) {
        Ok([id]) => Ok(id),
        Err(fits) => Err(Error::AmbiguousTask { part: part.clone(), fits }),
    }
}

/// Whether `part`, which is one end of `id`, can only be had by cutting `12` or `1.2`.
fn cuts_a_number(id: &str, part: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let joins_digits = |left: &str, right: &str| {
        left.trim_end_matches('.').ends_with(is_digit)
            && right.trim_start_matches('.').starts_with(is_digit)
    };
    id.strip_prefix(part).is_none_or(|rest| joins_digits(part, rest))
        && id.strip_suffix(part).is_none_or(|rest| joins_digits(rest, part))
}
