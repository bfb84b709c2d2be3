//! The writes that fix what killed writers leave.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use indexmap::IndexSet;
use team_store::Damage;

use crate::cycle;
use crate::folder::Folder;
use crate::writes::Writes;
use crate::{AbandonedClaim, Error, Listing, Task, TaskId};

/// What [`Board::repair`](crate::Board::repair) did, or [`Board::check`](crate::Board::check)
/// found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// What a repair puts right.
    pub mendable: Vec<Finding>,
    /// What only a person can decide about.
    pub remaining: Vec<Finding>,
}

/// Something wrong with a board. It displays as one sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// This task still lists a completed dependency.
    UnfinishedCascade(TaskId),
    /// This task's `blocks` does not match who waits for it.
    WrongIndex(TaskId),
    /// A killed writer left this temporary file.
    Leftover(PathBuf),
    /// A task file cannot be read.
    Damaged(Damage),
    /// A task waits for one that does not exist.
    #[non_exhaustive]
    MissingDependency {
        /// The one that waits.
        task: TaskId,
        /// The one that is missing.
        dependency: TaskId,
    },
    /// Each of these tasks waits for the next. Only one cycle is reported at a time.
    Cycle(Vec<TaskId>),
    /// A task is claimed by an agent that has gone.
    OwnerGone(AbandonedClaim),
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnfinishedCascade(id) => write!(f, "task {id} lists a completed dependency"),
            Self::WrongIndex(id) => write!(f, "task {id} has a wrong list of tasks that it blocks"),
            Self::Leftover(path) => write!(f, "{} was left by a killed writer", path.display()),
            Self::Damaged(damage) => damage.fmt(f),
            Self::MissingDependency { task, dependency } => {
                write!(f, "task {task} waits for {dependency}, which does not exist")
            }
            Self::OwnerGone(claim) => {
                write!(f, "{claim}; `sidewire task release {}` frees it", claim.task)
            }
            Self::Cycle(path) => write!(f, "dependencies form a cycle: {}", path.join(" -> ")),
        }
    }
}

pub(crate) fn repair(folder: Folder<'_>, listing: &Listing) -> Result<(Writes, Repair), Error> {
    let cards: HashMap<_, _> = listing.cards.iter().map(|card| (&card.task.id, card)).collect();
    let unreadable: HashSet<_> = listing.damaged_ids().collect();
    let exists = |id: &TaskId| cards.contains_key(id) || unreadable.contains(id);
    let mut report = Repair::default();
    report.remaining.extend(listing.damaged.iter().cloned().map(Finding::Damaged));

    let mut dependents: HashMap<&TaskId, IndexSet<&TaskId>> = HashMap::new();
    for card in &listing.cards {
        for id in &card.waiting_for {
            dependents.entry(id).or_default().insert(&card.task.id);
            if !exists(id) {
                let task = card.task.id.clone();
                let dependency = id.clone();
                report.remaining.push(Finding::MissingDependency { task, dependency });
            }
        }
    }
    let waiting_for = |id: &TaskId| cards.get(id).map_or(Vec::new(), |it| it.waiting_for.clone());
    let cycle = cycle::find(listing.tasks().map(|task| task.id.clone()), waiting_for);
    report.remaining.extend(cycle.map(Finding::Cycle));

    let mut fixed = Vec::new();
    for stored in listing.tasks() {
        let mut task = stored.clone();
        if task.stop_waiting(|id| cards.get(id).is_some_and(|it| was_left_in(stored, &it.task))) {
            report.mendable.push(Finding::UnfinishedCascade(task.id.clone()));
        }
        // A completed task keeps its history, and an unreadable one may well be waiting.
        let may_stay = |id: &TaskId| unreadable.contains(id) || stored.is_completed() && exists(id);
        task.blocks =
            corrected_blocks(stored, dependents.remove(&stored.id).unwrap_or_default(), may_stay);
        if task.blocks != stored.blocks {
            report.mendable.push(Finding::WrongIndex(task.id.clone()));
        }
        if task != *stored {
            fixed.push(task);
        }
    }

    let leftovers = folder.leftovers()?;
    report.mendable.extend(leftovers.iter().cloned().map(Finding::Leftover));
    let writes = Writes::default().replace(folder, &fixed)?;
    Ok((leftovers.into_iter().fold(writes, Writes::remove), report))
}

/// Whether `task` lists `dependency` only because a cascade was cut short. opencode-teams also lets
/// a task depend on one that was completed before, and there is nothing wrong with that.
fn was_left_in(task: &Task, dependency: &Task) -> bool {
    let last_edit = task.updated_at.unwrap_or(task.created_at);
    dependency.is_completed() && dependency.completed_at.is_none_or(|done| done >= last_edit)
}

/// What `blocks` should be, in the order that it has as far as that goes.
fn corrected_blocks(
    task: &Task,
    dependents: IndexSet<&TaskId>,
    may_stay: impl Fn(&TaskId) -> bool,
) -> Vec<TaskId> {
    let kept = task.blocks.iter().filter(|id| dependents.contains(id) || may_stay(id));
    let all: IndexSet<_> = kept.chain(dependents.iter().copied()).collect();
    all.into_iter().cloned().collect()
}
