//! Plans that move tasks between pending, in progress and completed.

use indexmap::IndexSet;

use super::folder::Folder;
use super::plan::Plan;
use crate::{AgentId, Card, Damage, Error, Listing, Refusal, Status, Task, TaskId, Timestamp};

/// The outcome of [`Board::claim_next`](crate::Board::claim_next).
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct NextClaim {
    /// The task, or why there is none.
    pub next: Next,
    /// The files that were passed over.
    pub damaged: Vec<Damage>,
}

/// What there is for a worker to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    /// This task is now the caller's.
    Claimed(Box<Task>),
    /// Every unfinished task is claimed or blocked.
    NoneReady,
    /// No readable task is unfinished.
    AllCompleted,
}

/// The outcome of [`Board::complete`](crate::Board::complete).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completion {
    /// The completed task.
    pub task: Task,
    /// The dependents that now wait for nothing.
    pub now_ready: Vec<TaskId>,
    /// The dependents that could not be read.
    pub damaged: Vec<Damage>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfBlocked {
    Refuse,
    Warn,
}

pub(super) fn claim(
    folder: Folder<'_>,
    Card { mut task, waiting_for }: Card,
    agent: &AgentId,
    if_blocked: IfBlocked,
    now: Timestamp,
) -> Result<(Plan, Task), Error> {
    if task.status != Status::Pending {
        return Err(task.unavailable().into());
    }
    if !waiting_for.is_empty() {
        if if_blocked == IfBlocked::Refuse {
            return Err(Refusal::Blocked { task: task.id, waiting_for }.into());
        }
        task.warn_of_dependencies();
    }
    task.status = Status::InProgress;
    task.owner = Some(agent.to_string());
    (task.claimed_at, task.updated_at) = (Some(now), Some(now));
    Ok((Plan::default().replace(folder, [&task])?, task))
}

pub(super) fn claim_next(
    folder: Folder<'_>,
    agent: &AgentId,
    now: Timestamp,
) -> Result<(Plan, NextClaim), Error> {
    let Listing { cards, damaged } = folder.list()?;
    // Of equals, `min_by_key` takes the first, which is the oldest.
    let best = cards.iter().filter(|card| card.is_ready()).min_by_key(|card| card.task.priority);
    let (plan, next) = match best {
        Some(card) => {
            let (plan, task) = claim(folder, card.clone(), agent, IfBlocked::Refuse, now)?;
            (plan, Next::Claimed(Box::new(task)))
        }
        None if cards.iter().all(|card| card.task.is_completed()) => {
            (Plan::default(), Next::AllCompleted)
        }
        None => (Plan::default(), Next::NoneReady),
    };
    Ok((plan, NextClaim { next, damaged }))
}

pub(super) fn release(task: &mut Task, now: Timestamp) {
    task.status = Status::Pending;
    (task.owner, task.claimed_at, task.updated_at) = (None, None, Some(now));
}

/// Completes a task for `owner` or, with none, by force.
///
/// The task is written before its dependents: the other way round, a kill would leave them ready
/// too early.
pub(super) fn complete(
    folder: Folder<'_>,
    id: &TaskId,
    owner: Option<&AgentId>,
    now: Timestamp,
) -> Result<(Plan, Completion), Error> {
    let mut task = folder.find(id)?;
    let mut plan = Plan::default();
    if !task.is_completed() {
        if owner.is_some_and(|agent| !is_held_by(&task, agent)) {
            return Err(task.unavailable().into());
        }
        if task.status == Status::Pending && !waits_for_nothing(folder, &task) {
            task.warn_of_dependencies();
        }
        task.status = Status::Completed;
        (task.completed_at, task.updated_at) = (Some(now), Some(now));
        plan = plan.replace(folder, [&task])?;
    }

    let (mut dependents, mut damaged) = (Vec::new(), Vec::new());
    for id in task.blocks.iter().filter(|id| **id != task.id).collect::<IndexSet<_>>() {
        match folder.read(id) {
            Ok(found) => dependents.extend(found),
            Err(damage) => damaged.push(damage),
        }
    }
    dependents.retain_mut(|dependent| dependent.stop_waiting(|id| *id == task.id));
    let now_ready = (dependents.iter())
        .filter(|it| it.status == Status::Pending && waits_for_nothing(folder, it))
        .map(|it| it.id.clone())
        .collect();
    Ok((plan.replace(folder, &dependents)?, Completion { task, now_ready, damaged }))
}

pub(super) fn is_held_by(task: &Task, agent: &AgentId) -> bool {
    task.status == Status::InProgress && task.owner.as_deref() == Some(agent.as_str())
}

fn waits_for_nothing(folder: Folder<'_>, task: &Task) -> bool {
    task.dependencies.iter().all(|id| folder.is_completed(id))
}
