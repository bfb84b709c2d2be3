//! Putting a whole plan on the board, or none of it.
//!
//! Many files cannot change in one step. So all that is to be done is first written to one file,
//! the *journal*, and from then on the import counts as made. If it is killed after that, the next
//! call on the board finds the journal and finishes the work before it does its own.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};
use team_store::{Timestamp, record};

use crate::folder::Folder;
use crate::linking::{Edges, Stored, find_edges, refuse_cycle};
use crate::naming::assign_ids;
use crate::notes::Notes;
use crate::outline::Item;
use crate::outline::references::References;
use crate::plan::Plan;
use crate::{Error, Outline, Refusal, Status, Task, TaskId};

const JOURNAL: &str = "import";

/// A plan gets no more warnings than this, and then a count of the rest.
const MAX_WARNINGS: usize = 20;

/// The outcome of [`Board::import`](crate::Board::import).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// The new tasks, in the order of the plan.
    pub added: Vec<Task>,
    /// The plan's tasks that were on the board already.
    pub existing: Vec<TaskId>,
}

#[derive(Default, Serialize, Deserialize)]
struct Journal {
    /// The new tasks, as yet without dependencies.
    tasks: Vec<Task>,
    /// Pairs of a task and one that it waits for.
    edges: Vec<(TaskId, TaskId)>,
    /// What the new tasks are under in their plan.
    #[serde(default)]
    sections: BTreeMap<TaskId, String>,
}

impl fmt::Display for Imported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} new, {} already on the board", self.added.len(), self.existing.len())
    }
}

pub(crate) fn import(
    folder: Folder<'_>,
    outline: &Outline,
    now: Timestamp,
) -> Result<(Plan, Imported), Error> {
    let listing = folder.list()?;
    let stored: Stored<'_> = listing.tasks().map(|task| (&task.id, task)).collect();
    let items = outline.items.as_slice();
    let ids = assign_ids(folder, items, &stored)?;
    refuse_other_titles(items, &ids, &stored)?;
    let edges = find_edges(items, &ids, &stored)?;
    refuse_cycle(&edges, &stored)?;
    warn_of_doubts(folder, outline, &ids, &edges, &stored);

    // Tasks are taken oldest first, so each is dated a millisecond after the one before it.
    let earliest = now.plus_millis(-(items.len() as i64));
    let latest_stored =
        listing.tasks().map(|task| task.created_at).filter(|time| *time <= now).max();
    let mut created_at = latest_stored.map_or(earliest, |time| time.max(earliest));
    let mut journal = Journal::default();
    let mut existing = Vec::new();
    for (item, (id, dependencies)) in items.iter().zip(edges).filter(|(it, _)| !it.is_dropped) {
        let takes_dependencies = match stored.get(id) {
            None => {
                created_at = created_at.plus_millis(1);
                journal.tasks.push(new_task(item, id, created_at)?);
                journal.sections.extend(item.section.clone().map(|it| (id.clone(), it)));
                !item.is_done
            }
            Some(task) => {
                existing.push(id.clone());
                task.status == Status::Pending
            }
        };
        if takes_dependencies {
            journal.edges.extend(dependencies.into_keys().map(|other| (id.clone(), other)));
        }
    }

    let path = folder.ours(JOURNAL);
    let bytes = record::encode_versioned("plan", &journal)?;
    let (writes, added) = carry_out(folder, journal)?;
    let mut plan = Plan::default();
    if !writes.steps.is_empty() {
        plan = plan.write(vec![(path.clone(), bytes)]).followed_by(writes).remove(path);
    }
    Ok((plan, Imported { added, existing }))
}

pub(crate) fn is_unfinished(folder: Folder<'_>) -> Result<bool, Error> {
    Ok(state_file::probe(&folder.ours(JOURNAL))?.is_some())
}

pub(crate) fn resume(folder: Folder<'_>) -> Result<Plan, Error> {
    let path = folder.ours(JOURNAL);
    let Some(journal) = record::read_versioned(&path)? else { return Ok(Plan::default()) };
    Ok(carry_out(folder, journal)?.0.remove(path))
}

/// Plans whatever of `journal` is not on the board yet, and returns the tasks that this adds. Other
/// programs may have changed the board since it was written, and their changes stand.
fn carry_out(folder: Folder<'_>, journal: Journal) -> Result<(Plan, Vec<Task>), Error> {
    let mut tasks = IndexMap::new();
    for task in journal.tasks {
        if !folder.holds(&task.id)? {
            tasks.insert(task.id.clone(), task);
        }
    }
    let new_count = tasks.len();
    let mut notes = IndexMap::new();
    for (id, task) in &tasks {
        let mut own = Notes::blank(folder, task)?;
        if let Some(section) = journal.sections.get(id) {
            own.set_section(section);
        }
        notes.insert(id.clone(), own);
    }
    for id in journal.edges.iter().flat_map(|(dependent, dependency)| [dependent, dependency]) {
        if !tasks.contains_key(id)
            && let Some(task) = folder.read(id)?
        {
            notes.insert(id.clone(), Notes::read(folder, &task)?);
            tasks.insert(id.clone(), task);
        }
    }

    let mut changed = IndexSet::new();
    for (dependent, dependency) in &journal.edges {
        if dependent == dependency
            || !tasks.contains_key(dependent)
            || !tasks.contains_key(dependency)
        {
            continue;
        }
        notes[dependent].add_input(dependency);
        if tasks[dependency].is_completed() {
            continue;
        }
        if !tasks[dependency].blocks.contains(dependent) {
            tasks[dependency].blocks.push(dependent.clone());
            changed.insert(dependency);
        }
        if !tasks[dependent].dependencies.contains(dependency) {
            tasks[dependent].dependencies.push(dependency.clone());
            changed.insert(dependent);
        }
    }
    let old = tasks.split_off(new_count);
    let added: Vec<_> = tasks.into_values().collect();
    let old = old.values().filter(|task| changed.contains(&task.id));
    let plan = Plan::default().note(folder, notes.values())?.replace(folder, old)?;
    Ok((plan.replace(folder, &added)?, added))
}

fn new_task(item: &Item, id: &TaskId, created_at: Timestamp) -> Result<Task, Error> {
    let mut task = Task::new(id.clone(), created_at);
    task.title.clone_from(&item.title);
    task.description = item.description.clone().filter(|text| !text.is_empty());
    task.priority = item.priority;
    if item.is_done {
        task.mark_completed(created_at);
    }
    let too_large = |cause: Error| Error::UnreadablePlan {
        place: item.place.clone(),
        problem: cause.to_string(),
    };
    crate::plan::encode(&task).map_err(too_large)?;
    Ok(task)
}

/// Many plans have a `T1`. To take a new one for the old would lose it, and would let what waits for
/// it start as soon as the old one is completed.
fn refuse_other_titles(items: &[Item], ids: &[TaskId], stored: &Stored<'_>) -> Result<(), Error> {
    for (item, id) in items.iter().zip(ids).filter(|(item, _)| item.id.is_some()) {
        if let Some(task) = stored.get(id).filter(|task| task.title != item.title) {
            let title = state_file::shorten(&task.title, 60);
            let problem = format!(
                "the board has a task {id} with another title, \"{title}\"; if this is the same \
                 task, make the titles agree (`sidewire task update {id} --title`), else give it \
                 another id or import into another team"
            );
            return Err(Refusal::UnsoundPlan { place: item.place.clone(), problem }.into());
        }
    }
    Ok(())
}

/// Warns of whatever may have been meant as a task or a dependency, and is not becoming one.
fn warn_of_doubts(
    folder: Folder<'_>,
    outline: &Outline,
    ids: &[TaskId],
    edges: &Edges<'_>,
    stored: &Stored<'_>,
) {
    let references = References::of(&outline.items);
    let find = |word: &str| match references.position(word) {
        Some(at) => Some(&ids[at]),
        None => stored.get(&word.parse::<TaskId>().ok()?).map(|task| &task.id),
    };
    let waits =
        |id: &TaskId, other: &TaskId| edges.get(id).is_some_and(|it| it.contains_key(other));
    let mut warnings = IndexSet::<_>::from_iter(outline.warnings.iter().cloned());
    let warned: HashSet<_> = outline.warnings.iter().map(|(place, _)| place).collect();
    for passage in outline.passages.iter().filter(|it| !warned.contains(&it.place)) {
        let owner = passage.owner.map(|at| &ids[at]);
        if let Some(id) = passage.unlinked(owner, find, |a, b| waits(a, b) || waits(b, a)) {
            let advice = "if it is one, write (after: ID) on the task that waits";
            let warning = format!("what this says of {id} is not read as a dependency; {advice}");
            warnings.insert((passage.place.clone(), warning));
        }
    }
    // A title such as "Write tests" may also be one of another section, or of another task's part.
    for (item, id) in outline.items.iter().zip(ids).filter(|(item, _)| item.id.is_none()) {
        let Some(task) = stored.get(id) else { continue };
        let has_new_parent = item.parent.is_some_and(|at| !stored.contains_key(&ids[at]));
        let has_moved = |notes: Notes| notes.section() != item.section.as_deref();
        if has_new_parent || Notes::read(folder, task).is_ok_and(has_moved) {
            let warning =
                format!("taken for the task {id} on the board; if it is new, give it an id");
            warnings.insert((item.place.clone(), warning));
        }
    }
    for (place, warning) in warnings.iter().take(MAX_WARNINGS) {
        folder.warn(format_args!("{place}: {warning}"));
    }
    if warnings.len() > MAX_WARNINGS {
        folder
            .warn(format_args!("the plan has {} more such places", warnings.len() - MAX_WARNINGS));
    }
}
