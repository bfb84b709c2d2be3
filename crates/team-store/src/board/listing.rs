use std::collections::HashSet;

use crate::{Damage, Status, Task, TaskId};

/// A task, with what it still waits for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Card {
    /// The task as stored.
    pub task: Task,
    /// Its dependencies that are unfinished, missing or unreadable.
    pub waiting_for: Vec<TaskId>,
}

/// A whole board at one moment.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The readable tasks, oldest first.
    pub cards: Vec<Card>,
    /// The files that are not.
    pub damaged: Vec<Damage>,
}

impl Card {
    /// Whether the task is pending and waits for nothing.
    pub fn is_ready(&self) -> bool {
        self.task.status == Status::Pending && self.waiting_for.is_empty()
    }

    pub(super) fn new(task: Task, is_completed: impl Fn(&TaskId) -> bool) -> Self {
        let waiting_for =
            task.dependencies.iter().filter(|id| !is_completed(id)).cloned().collect();
        Self { task, waiting_for }
    }
}

impl Listing {
    /// The tasks of the cards.
    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.cards.iter().map(|card| &card.task)
    }

    /// The tasks that are not known to be completed, the unreadable ones included.
    pub fn unfinished(&self) -> Vec<TaskId> {
        let open = self.tasks().filter(|task| !task.is_completed());
        open.map(|task| task.id.clone()).chain(self.damaged_ids()).collect()
    }

    pub(super) fn new(mut tasks: Vec<Task>, damaged: Vec<Damage>) -> Self {
        let completed = tasks.iter().filter(|task| task.is_completed());
        let completed: HashSet<_> = completed.map(|task| task.id.clone()).collect();
        tasks.sort_by_cached_key(|task| (task.created_at, task.id.clone()));
        let cards = tasks.into_iter().map(|task| Card::new(task, |id| completed.contains(id)));
        Self { cards: cards.collect(), damaged }
    }

    pub(super) fn damaged_ids(&self) -> impl Iterator<Item = TaskId> {
        self.damaged.iter().filter_map(|damage| damage.path.file_stem()?.to_str()?.parse().ok())
    }
}
