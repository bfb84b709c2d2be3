//! Finding the tasks that an earlier import of a plan has added, and giving the others their ids.

use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::Hash;

use indexmap::IndexMap;
use plan_parser::{State, Task as Planned};

use super::source::KnownBy;
use crate::folder::Folder;
use crate::notes::Notes;
use crate::{Error, Status, Task, TaskId};

/// How many bytes of a title go into the id that is made from it.
const SLUG_BYTES: usize = 40;

/// The readable tasks on the board, the oldest first.
pub(super) type Stored = IndexMap<TaskId, StoredTask>;

pub(super) struct StoredTask {
    pub(super) task: Task,
    pub(super) notes: Notes,
}

impl StoredTask {
    /// Whether a plan may still change it: nobody is working on it, and it is not completed.
    pub(super) fn is_editable(&self) -> bool {
        self.task.status == Status::Pending || self.task.has_failed()
    }

    pub(super) fn is_from(&self, plan: &str) -> bool {
        self.notes.origin().is_some_and(|origin| origin.plan == plan)
    }

    fn key(&self) -> Option<&str> {
        self.notes.origin()?.key.as_deref()
    }

    fn has_text_of(&self, planned: &Planned) -> bool {
        self.task.description.as_deref().unwrap_or_default() == planned.text
    }
}

/// For each task of a plan, the task on the board that it is.
pub(super) struct Matches<'s> {
    pub(super) found: Vec<Option<&'s StoredTask>>,
    /// The tasks from earlier imports that the plan no longer has.
    pub(super) gone: Vec<&'s StoredTask>,
    /// Whether most of the plan is new, as when a file is used again for another piece of work.
    pub(super) is_rewritten: bool,
}

impl<'s> Matches<'s> {
    /// A title counts for more than an id, since tools renumber their tasks.
    pub(super) fn of(name: &str, planned: &[Planned], stored: &'s Stored) -> Self {
        let earlier: Vec<_> = stored.values().filter(|it| it.is_from(name)).collect();
        let comparable = earlier.len().min(planned.len());
        let mut matches =
            Self { found: vec![None; planned.len()], gone: earlier, is_rewritten: false };
        matches.pair(
            planned,
            |it| Some((&*it.title, it.id.as_deref()?)),
            |it| Some((&*it.task.title, it.key()?)),
        );
        matches.pair(
            planned,
            |it| Some((&*it.title, it.section.as_deref())),
            |it| Some((&*it.task.title, it.notes.section())),
        );
        matches.pair(planned, |it| Some(&*it.title), |it| Some(&*it.task.title));
        matches.is_rewritten = 2 * matches.found.iter().flatten().count() < comparable;
        matches.pair(planned, |it| it.id.as_deref(), StoredTask::key);
        matches
    }

    /// Pairs the tasks that are still free and have the same key, in their order.
    fn pair<'p, K: Eq + Hash>(
        &mut self,
        planned: &'p [Planned],
        key_of_planned: impl Fn(&'p Planned) -> Option<K>,
        key_of_stored: impl Fn(&'p StoredTask) -> Option<K>,
    ) where
        's: 'p,
    {
        let mut candidates = HashMap::<K, VecDeque<_>>::new();
        for &task in &self.gone {
            if let Some(key) = key_of_stored(task) {
                candidates.entry(key).or_default().push_back(task);
            }
        }
        for (task, found) in
            planned.iter().zip(&mut self.found).filter(|(_, found)| found.is_none())
        {
            *found = key_of_planned(task).and_then(|key| candidates.get_mut(&key)?.pop_front());
        }
        let taken: HashSet<_> = self.found.iter().flatten().map(|it| &it.task.id).collect();
        self.gone.retain(|it| !taken.contains(&it.task.id));
    }

    /// Looks again at each match whose title or text differs, because a wrong match loses work.
    ///
    /// If nothing shows that the plan is the same one, the import is refused: it would overwrite
    /// another plan's task. In a rewritten plan, a match with a task that has been begun is undone,
    /// or the new task would never be added.
    pub(super) fn settle_uncertain_matches(
        &mut self,
        folder: Folder<'_>,
        planned: &[Planned],
        known_by: KnownBy,
    ) -> Result<(), Error> {
        for (planned, found) in planned.iter().zip(&mut self.found) {
            let Some(stored) = *found else { continue };
            let id = &stored.task.id;
            let place = &planned.place;
            let has_title = stored.task.title == planned.title;
            if has_title && (planned.id.is_some() || stored.has_text_of(planned)) {
                continue;
            }
            if known_by == KnownBy::Nothing {
                let problem = format!(
                    "the board has a task {id} that differs from this one, and nothing says whether the plan is \
                     the same: import it from a file, or begin it with a heading"
                );
                return Err(Error::unsound_plan(place, problem));
            }
            if stored.is_editable() || planned.state != State::Open {
                continue;
            }
            if self.is_rewritten {
                self.gone.extend(found.take());
            } else if !has_title {
                folder.warn(format_args!("{place}: {id} was begun under another title; if this is new work, give it another id"));
            }
        }
        Ok(())
    }

    /// A task that belongs to no plan was added by hand, or by a release that kept no record of
    /// plans. It is the plan's if it has the title, and the id that the plan would give it.
    pub(super) fn adopt(&mut self, planned: &[Planned], stored: &'s Stored) {
        let mut orphans = HashMap::<&str, Vec<_>>::new();
        for task in stored.values().rev().filter(|it| it.notes.origin().is_none()) {
            orphans.entry(&task.task.title).or_default().push(task);
        }
        for (planned, found) in
            planned.iter().zip(&mut self.found).filter(|(_, found)| found.is_none())
        {
            let Some(candidates) = orphans.get_mut(planned.title.as_str()) else { continue };
            let slug = slug(&planned.title);
            let fits = |it: &&StoredTask| {
                let is_in_place = it.notes.section() == planned.section.as_deref()
                    || it.has_text_of(planned) && it.is_editable();
                planned.id.as_deref() == Some(it.task.id.as_str())
                    || (it.task.id.as_str().starts_with(&slug) && is_in_place)
            };
            *found = candidates.iter().rposition(fits).map(|index| candidates.remove(index));
        }
    }

    /// Matches the groups that ordering has added at the end of `planned`.
    pub(super) fn add_groups(&mut self, planned: &[Planned]) {
        self.found.resize(planned.len(), None);

        self.pair(
            planned,
            |it| it.is_group.then_some(&*it.title),
            |it| it.notes.is_group().then_some(&*it.task.title),
        );
    }

    /// An id for each task: the one that it has on the board, else its author's, else one made from
    /// its title. One that is taken gets a number added.
    pub(super) fn ids(
        &self,
        folder: Folder<'_>,
        planned: &[Planned],
    ) -> Result<Vec<TaskId>, Error> {
        // Some file systems take `api` and `API` for one name.
        let mut taken: HashSet<_> = folder.stems()?.iter().map(|it| it.to_lowercase()).collect();
        let mut counts = HashMap::<String, usize>::new();
        let mut ids: Vec<_> = self.found.iter().map(|it| it.map(|it| it.task.id.clone())).collect();
        let mut new: Vec<_> = (0..planned.len()).filter(|&at| ids[at].is_none()).collect();
        new.sort_by_key(|&at| (planned[at].id.is_none(), planned[at].is_left_out()));
        for at in new {
            let wanted = planned[at].id.clone().unwrap_or_else(|| slug(&planned[at].title));
            let parse_id = |text: &str| {
                text.parse::<TaskId>()
                    .map_err(|cause| Error::unreadable_plan(&planned[at].place, cause))
            };
            // If the file of that name cannot be read, it may be this very task.
            folder.read(&parse_id(&wanted)?)?;
            let count = counts.entry(wanted.to_lowercase()).or_insert(1);
            let mut id = wanted.clone();
            while !taken.insert(id.to_lowercase()) {
                *count += 1;
                id = format!("{wanted}-{count}");
            }
            ids[at] = Some(parse_id(&id)?);
        }
        Ok(ids.into_iter().flatten().collect())
    }
}

/// The first words of a title, in small letters and joined by dashes.
fn slug(title: &str) -> String {
    let title = title.to_lowercase();
    let is_accent = |c| ('\u{300}'..='\u{36f}').contains(&c);
    let mut words = title
        .split(|c: char| !c.is_alphanumeric() && !is_accent(c))
        .filter(|word| !word.is_empty());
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
