use std::collections::HashSet;

use indexmap::IndexMap;

use crate::TaskId;

/// A cycle that can be reached from one of `starts`, as a path that ends where it begins.
///
/// Depth first with a stack of its own, since a chain of tasks can be of any length.
pub(crate) fn find(
    starts: impl IntoIterator<Item = TaskId>,
    dependencies_of: impl Fn(&TaskId) -> Vec<TaskId>,
) -> Option<Vec<TaskId>> {
    let mut starts = starts.into_iter();
    // Each task on the path, with the dependencies that are still to be followed.
    let mut path: IndexMap<TaskId, std::vec::IntoIter<TaskId>> = IndexMap::new();
    let mut seen = HashSet::new();
    loop {
        let next = match path.last_mut() {
            Some((_, to_follow)) => to_follow.next(),
            None => Some(starts.next()?),
        };
        let Some(id) = next else {
            path.pop();
            continue;
        };
        if let Some(first) = path.get_index_of(&id) {
            return Some(path.into_keys().skip(first).chain([id]).collect());
        }
        if seen.insert(id.clone()) {
            let to_follow = dependencies_of(&id).into_iter();
            path.insert(id, to_follow);
        }
    }
}
