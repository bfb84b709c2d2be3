//! Finding out which item of a plan waits for which.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::cycle;
use crate::outline::references::{References, Target};
use crate::outline::{Item, limit_dependencies};
use crate::{Error, Refusal, Task, TaskId};

/// The readable tasks on the board.
pub(crate) type Stored<'a> = HashMap<&'a TaskId, &'a Task>;

/// For each item of the plan, by id: what it waits for, with the place that says so.
pub(crate) type Edges<'a> = IndexMap<&'a TaskId, IndexMap<TaskId, &'a str>>;

/// An item waits for what it names and for its parts. A part also waits for whatever outside the
/// whole that whole waits for.
pub(crate) fn find_edges<'a>(
    items: &'a [Item],
    ids: &'a [TaskId],
    stored: &Stored<'_>,
) -> Result<Edges<'a>, Error> {
    let references = References::of(items);
    let positions: HashMap<_, _> = ids.iter().map(TaskId::as_str).zip(0_usize..).collect();
    let by_id = |text: &str| {
        text.parse().ok().filter(|id| stored.contains_key(id) || positions.contains_key(text))
    };
    let is_part_of = |id: &TaskId, whole: usize| {
        let first = positions.get(id.as_str()).copied();
        std::iter::successors(first, |&at| items[at].parent).any(|at| at == whole)
    };

    let mut edges = Edges::new();
    let mut count = 0;
    for (item, id) in items.iter().zip(ids) {
        let mut dependencies = IndexMap::new();
        if let Some(whole) = item.parent {
            let inherited = edges[whole].iter().filter(|(other, _)| !is_part_of(other, whole));
            dependencies.extend(inherited.map(|(other, place)| (other.clone(), *place)));
        }
        count += dependencies.len();
        limit_dependencies(count, &item.place)?;
        for (text, place) in &item.after {
            for target in references.resolve(text, &by_id).map_err(|why| unsound(place, why))? {
                count += 1;
                limit_dependencies(count, place)?;
                let other = match target {
                    Target::Item(at) => ids[at].clone(),
                    Target::Outside(other) => other,
                };
                dependencies.insert(other, place.as_str());
            }
        }
        edges.insert(id, dependencies);
    }
    for (item, id) in items.iter().zip(ids) {
        if let Some(whole) = item.parent {
            edges[whole].insert(id.clone(), &item.place);
        }
    }
    Ok(edges)
}

pub(crate) fn refuse_cycle(edges: &Edges<'_>, stored: &Stored<'_>) -> Result<(), Error> {
    let dependencies_of = |id: &TaskId| {
        let planned = edges.get(id).into_iter().flat_map(IndexMap::keys);
        planned
            .chain(stored.get(id).into_iter().flat_map(|task| &task.dependencies))
            .cloned()
            .collect()
    };
    let Some(path) = cycle::find(edges.keys().copied().cloned(), dependencies_of) else {
        return Ok(());
    };
    let place = path.windows(2).find_map(|pair| edges.get(&pair[0])?.get(&pair[1]).copied());
    Err(unsound(place.unwrap_or("the board"), Refusal::Cycle(path)))
}

pub(crate) fn unsound(place: &str, problem: impl ToString) -> Error {
    Refusal::UnsoundPlan { place: place.to_owned(), problem: problem.to_string() }.into()
}
