//! Giving the items of a plan their ids, and finding those that an earlier import has added.

use std::collections::{HashMap, HashSet};

use state_file::Name;

use crate::folder::Folder;
use crate::linking::{Stored, unsound};
use crate::notes::Notes;
use crate::outline::Item;
use crate::{Error, Task, TaskId};

/// How many bytes of a title go into the id that is made from it.
const SLUG_BYTES: usize = 40;

/// An id for each item. One that the plan does not give is made from the title, and is the same at
/// the next import for as long as the title is.
pub(crate) fn assign_ids(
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

    let earlier = find_earlier(folder, items, stored, &mut given)?;

    // For each slug, the number that its next id is to have.
    let mut counts = HashMap::<String, usize>::new();
    let mut make_id = |title: &str| -> Result<TaskId, Error> {
        let slug = slug(title);
        let count = counts.entry(slug.clone()).or_default();
        loop {
            *count += 1;
            let id: TaskId =
                if *count == 1 { slug.parse()? } else { format!("{slug}-{count}").parse()? };
            if !folder.holds(&id)? && !taken.contains_key(id.as_str()) && given.insert(id.clone()) {
                return Ok(id);
            }
        }
    };
    let known =
        items.iter().zip(earlier).map(|(item, earlier)| (item, item.id.clone().or(earlier)));
    known.map(|(item, id)| id.map_or_else(|| make_id(&item.title), Ok)).collect()
}

/// For each item without an id, the task on the board that it was imported as, which is added to
/// `given`. Many sections have a "Write tests", so a task of the same section comes first.
fn find_earlier(
    folder: Folder<'_>,
    items: &[Item],
    stored: &Stored<'_>,
    given: &mut HashSet<TaskId>,
) -> Result<Vec<Option<TaskId>>, Error> {
    let nameless = || items.iter().enumerate().filter(|(_, item)| item.id.is_none());
    let titles: HashSet<_> = nameless().map(|(_, item)| item.title.as_str()).collect();
    let mut candidates: Vec<&Task> = stored.values().copied().collect();
    candidates.retain(|task| titles.contains(task.title.as_str()) && has_id_from_title(task));
    // Each list below is used up from its end, and `a-2` comes before `a-10`.
    candidates.sort_by_key(|task| std::cmp::Reverse((task.id.as_str().len(), &task.id)));
    let mut by_section = HashMap::<(&str, Option<String>), Vec<&TaskId>>::new();
    let mut by_title = HashMap::<&str, Vec<&TaskId>>::new();
    for task in candidates {
        let section = Notes::read(folder, task)?.section().map(str::to_owned);
        by_section.entry((&task.title, section)).or_default().push(&task.id);
        by_title.entry(&task.title).or_default().push(&task.id);
    }
    let mut take = |list: Option<&mut Vec<&TaskId>>| {
        let list = list?;
        std::iter::from_fn(|| list.pop()).find(|id| given.insert((*id).clone())).cloned()
    };

    let mut earlier = vec![None; items.len()];
    for (at, item) in nameless() {
        earlier[at] = take(by_section.get_mut(&(item.title.as_str(), item.section.clone())))
            .or_else(|| take(Some(&mut Vec::from_iter(named_by_label(item, stored)))));
    }
    // The heading of the others may only have been reworded.
    for (at, item) in nameless() {
        if earlier[at].is_none() {
            earlier[at] = take(by_title.get_mut(item.title.as_str()));
        }
    }
    Ok(earlier)
}

fn has_id_from_title(task: &Task) -> bool {
    let number = |rest: &str| rest.strip_prefix('-')?.parse::<usize>().ok();
    let rest = task.id.as_str().strip_prefix(&slug(&task.title));
    rest.is_some_and(|rest| rest.is_empty() || number(rest).is_some())
}

/// `fix: the login` got the id `fix` while no other line of its plan began so.
fn named_by_label<'a>(item: &Item, stored: &Stored<'a>) -> Option<&'a TaskId> {
    let (label, title) = item.title.split_once(':')?;
    let task = stored.get(&label.parse::<TaskId>().ok()?)?;
    (task.title == title.trim()).then_some(&task.id)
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
