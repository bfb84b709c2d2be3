//! Putting a plan on the board, or bringing the board up to date with it.

mod draft;
mod journal;
mod matching;
mod source;

use std::fmt;

use plan_parser::{Rule, State};
use serde::Serialize;
use team_store::Timestamp;

use self::draft::Draft;
pub(crate) use self::journal::{is_unfinished, resume};
use self::matching::{Matches, Stored, StoredTask};
use self::source::KnownBy;
pub use self::source::PlanSource;
use crate::folder::Folder;
use crate::notes::Notes;
use crate::writes::Writes;
use crate::{Error, Task, TaskId};

/// A plan gets no more warnings than this, and then a count of the rest.
const MAX_WARNINGS: usize = 10;

/// The outcome of [`Board::import`](crate::Board::import).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Imported {
    /// The new tasks, in the order of the plan.
    pub added: Vec<Task>,
    /// The plan's tasks that were on the board already.
    pub existing: Vec<TaskId>,
    /// Those of them whose text or dependencies have changed.
    pub updated: Vec<TaskId>,
    /// Those of them that are now completed, because the plan says that they are done.
    pub completed: Vec<TaskId>,
    /// The tasks that are deleted, because the plan has cancelled them or no longer has them.
    pub dropped: Vec<TaskId>,
    /// The rule that ordered the plan.
    pub order: Rule,
    /// How many of its tasks can run at once.
    pub width: usize,
}

impl fmt::Display for Imported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} new, {} already on the board", self.added.len(), self.existing.len())?;
        let changes = [
            ("updated", &self.updated),
            ("completed", &self.completed),
            ("dropped", &self.dropped),
        ];
        for (change, ids) in changes.into_iter().filter(|(_, ids)| !ids.is_empty()) {
            write!(f, "; {change} {}", team_store::files::some_of(ids))?;
        }
        Ok(())
    }
}

pub(crate) fn import(
    folder: Folder<'_>,
    source: PlanSource,
    now: Timestamp,
) -> Result<(Writes, Imported), Error> {
    let PlanSource { name, known_by, mut plan, order } = source;
    let stored = read_board(folder)?;
    let mut matches = Matches::of(&name, &plan.tasks, &stored);
    matches.settle_uncertain_matches(folder, &plan.tasks, known_by)?;
    matches.adopt(&plan.tasks, &stored);
    for (planned, found) in plan.tasks.iter_mut().zip(&matches.found) {
        // A group is done for as long as its parts are.
        if !planned.is_group && found.is_some_and(|it| it.task.is_completed()) {
            planned.state = State::Done;
        }
    }
    let mut warnings = std::mem::take(&mut plan.warnings);
    let graph = plan.into_graph(order)?;
    matches.add_groups(&graph.tasks);
    let ids = matches.ids(folder, &graph.tasks)?;

    let mut draft = Draft::new(folder, &name, &graph, &ids, &stored, now);
    for (position, found) in matches.found.iter().enumerate() {
        draft.add_planned(position, *found)?;
    }
    // Text without a path may be only an addition to the plan.
    if known_by == KnownBy::Path {
        matches.gone.iter().for_each(|task| draft.drop_unplanned(task, matches.is_rewritten));
    }
    let (journal, mut imported, sweep) = draft.finish(&mut warnings)?;
    for (place, warning) in warnings.iter().take(MAX_WARNINGS) {
        folder.warn(format_args!("{place}: {warning}"));
    }
    if warnings.len() > MAX_WARNINGS {
        folder
            .warn(format_args!("the plan has {} more such places", warnings.len() - MAX_WARNINGS));
    }
    drop((graph, stored));
    let (writes, added) = journal.into_writes(folder)?;
    imported.added = added;
    Ok((writes.followed_by(sweep), imported))
}

/// Notes that cannot be read fail the import, since they may say that their task is the plan's.
fn read_board(folder: Folder<'_>) -> Result<Stored, Error> {
    let mut stored = Stored::new();
    for task in folder.list()?.cards.into_iter().map(|card| card.task) {
        let notes = Notes::read(folder, &task)?;
        stored.insert(task.id.clone(), StoredTask { task, notes });
    }
    stored.sort_by(|_, a, _, b| a.task.created_at.cmp(&b.task.created_at));
    Ok(stored)
}
