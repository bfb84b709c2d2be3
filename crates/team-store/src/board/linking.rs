//! Giving the items of a plan their ids, and finding out which waits for which.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use state_file::Name;

use super::cycle;
use super::folder::Folder;
use crate::outline::references::{References, Target};
use crate::outline::{Item, limit_dependencies};
use crate::{Error, Refusal, Task, TaskId};

/// How many bytes of a title go into the id that is made from it.
const SLUG_BYTES: usize = 40;

/// The readable tasks on the board.
pub(super) type Stored<'a> = HashMap<&'a TaskId, &'a Task>;

/// For each item of the plan, by id: what it waits for, with the place that says so.
pub(super) type Edges<'a> = IndexMap<&'a TaskId, IndexMap<TaskId, &'a str>>;

/// An id for each item. One that the plan does not give is made from the title, and is the same at
/// the next import for as long as the title is.
pub(super) fn assign_ids(
    folder: Folder<'_>,
    items: &[Item],
    stored: &Stored<'_>,
) -> Result<Vec<TaskId>, Error> {
    let mut taken = HashMap::<String, (&TaskId, &str)>::new();
    let mut given = HashSet::new();
    for (item, id) in items.iter().filter_map(|item| Some((item, item.id.as_ref()?))) {
        let is_repeat = !given.insert(id.clone());
        if let Some((other, place)) = taken.insert(id.as_str().to_lowercase(), (id, &item.place))
            && (is_repeat
                || Name::parse(id.as_str())?.clashes_with(&other.as_str().parse()?, folder.dir))
        {
            return Err(unsound(
                &item.place,
                format_args!("the id {other} is used at {place} too"),
            ));
        }
        if !stored.contains_key(id) {
            // This fails if the id is that of a file which cannot be read.
            folder.read(id)?;
        }
    }

    // For each slug, the number that its next id is to have.
    let mut counts = HashMap::<String, usize>::new();
    let mut make_id = |title: &str| -> Result<TaskId, Error> {
        let slug = slug(title);
        let count = counts.entry(slug.clone()).or_default();
        loop {
            *count += 1;
            let id: TaskId =
                if *count == 1 { slug.parse()? } else { format!("{slug}-{count}").parse()? };
            let is_free = match stored.get(&id) {
                Some(task) => task.title == title,
                None => !folder.holds(&id)?,
            };
            if is_free && !taken.contains_key(id.as_str()) && given.insert(id.clone()) {
                return Ok(id);
            }
        }
    };
    items.iter().map(|item| item.id.clone().map_or_else(|| make_id(&item.title), Ok)).collect()
}

/// The first words of a title, in small letters and joined by dashes.
fn slug(title: &str) -> String {
    let title = title.to_lowercase();
    let mut words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let first = words.next().unwrap_or("task");
    let mut slug = first[..first.floor_char_boundary(SLUG_BYTES)].to_owned();
    for word in words {
        if slug.len() + 1 + word.len() > SLUG_BYTES {
            break;
        }
        slug.extend(["-", word]);
    }
    slug
}

/// An item waits for what it names and for its parts. A part also waits for whatever outside the
/// whole that whole waits for.
pub(super) fn find_edges<'a>(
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

pub(super) fn refuse_cycle(edges: &Edges<'_>, stored: &Stored<'_>) -> Result<(), Error> {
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

fn unsound(place: &str, problem: impl ToString) -> Error {
    Refusal::UnsoundPlan { place: place.to_owned(), problem: problem.to_string() }.into()
}
