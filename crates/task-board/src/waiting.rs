//! Waiting for a task to become ready, and for tasks to be completed.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use team_store::Team;
use team_store::files::{look_until, some_of};
use until::Until;

use crate::folder::Folder;
use crate::queue::{Freshness, Queue};
use crate::transaction::look;
use crate::{Error, Next, NextClaim, Refusal, State, Status, TaskId};
use crate::{claiming, next};

/// An editor that saves in place leaves a file empty for a moment. A waiter gives up on a damaged
/// file only if it is still damaged this much later.
const TIME_TO_SAVE: Duration = Duration::from_millis(200);

/// How the tasks that were waited for ended. It displays as one sentence.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Awaited {
    /// Those that are completed.
    pub completed: Vec<TaskId>,
    /// Those that have failed.
    pub failed: Vec<TaskId>,
    /// Those that wait for a task that has failed, is missing, or waits for them.
    pub blocked: Vec<TaskId>,
}

impl Awaited {
    /// Whether every one of them is completed.
    pub fn is_success(&self) -> bool {
        self.failed.is_empty() && self.blocked.is_empty()
    }

    /// Adds a task that has come to rest in `state`.
    fn add(&mut self, id: TaskId, state: State) {
        match state {
            State::Completed => self.completed.push(id),
            State::Failed => self.failed.push(id),
            _ => self.blocked.push(id),
        }
    }
}

impl fmt::Display for Awaited {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} completed", self.completed.len())?;
        for (word, ids) in [("failed", &self.failed), ("blocked", &self.blocked)] {
            if !ids.is_empty() {
                write!(f, ", {} {word} ({})", ids.len(), some_of(ids))?;
            }
        }
        Ok(())
    }
}

/// Repeats `attempt` until it claims a task, `is_final` accepts its answer, or the deadline passes.
///
/// On a large board most looks are answered by the queue, which cannot see a file that was edited in
/// place. So every change that we hear of must be followed by a scan, though not at once, and any
/// waiter's scan serves all the others. An answer that ends the wait is always backed by a scan.
pub(crate) fn wait_for_next(
    team: &Team,
    until: &Until,
    mut attempt: impl FnMut(&Team, Freshness) -> Result<NextClaim, Error>,
    is_final: impl Fn(&NextClaim) -> bool,
) -> Result<NextClaim, Error> {
    let mut last = NextClaim { next: Next::NoneReady, damaged: Vec::new(), stuck: None };
    let mut last_change = SystemTime::now();
    let mut looks = 0;
    look_until(team, team.tasks_dir(), is_task_file, until, Error::kind, |team, has_changed| {
        let started = SystemTime::now();
        looks += 1;
        // No change is heard of before the second look, which is when the watch is in place.
        if has_changed || looks == 2 {
            last_change = started;
        }
        let is_last = until.remaining().is_zero();
        let freshness = if is_last { Freshness::Since } else { Freshness::SinceOrRecent };
        last = attempt(team, freshness(last_change))?;
        if is_final(&last) && !last.damaged.is_empty() {
            let _ = until.sleep(TIME_TO_SAVE);
            last = attempt(team, Freshness::Since(SystemTime::now()))?;
        } else if is_final(&last) && !is_last {
            last = attempt(team, Freshness::Since(started))?;
        }
        Ok((matches!(last.next, Next::Claimed(_)) || is_final(&last)).then_some(()))
    })?;
    team.store().warn_each(&last.damaged);
    Ok(last)
}

pub(crate) fn wait_for_tasks(
    team: &Team,
    ids: &[TaskId],
    until: &Until,
) -> Result<Option<Awaited>, Error> {
    if ids.is_empty() {
        return wait_for_all(team, until);
    }
    let mut whole_ids = None;
    // A completed task is seldom reopened, so those before this position are read only at the end.
    let mut completed_so_far = 0;
    look_until(team, team.tasks_dir(), is_task_file, until, Error::kind, |team, _| {
        claiming::reclaim(team)?;
        look(team, |folder| {
            let ids: &Vec<TaskId> = match &mut whole_ids {
                Some(ids) => ids,
                unresolved => {
                    let found = ids.iter().map(|id| Ok(folder.find(id)?.id));
                    unresolved.insert(found.collect::<Result<_, Error>>()?)
                }
            };
            let rest = ids[completed_so_far..].iter();
            completed_so_far += rest.take_while(|id| folder.is_completed(id)).count();
            if can_any_complete(folder, &ids[completed_so_far..]) || can_any_complete(folder, ids) {
                return Ok(None);
            }
            let mut awaited = Awaited::default();
            for id in ids {
                let task = folder.read(id)?.ok_or_else(|| Refusal::NoSuchTask(id.clone()))?;
                awaited.add(id.clone(), folder.card(task).state());
            }
            Ok(Some(awaited))
        })
    })
}

fn wait_for_all(team: &Team, until: &Until) -> Result<Option<Awaited>, Error> {
    let survey = |team: &Team, freshness| {
        claiming::reclaim(team)?;
        look(team, |folder| {
            let queue = Queue::find(folder, freshness)?;
            let mut claim = next::nothing_claimed(&queue, queue.damaged.clone());
            claim.stuck.take_if(|_| queue.has_ready());
            queue.save(folder);
            Ok(claim)
        })
    };
    while wait_for_next(team, until, survey, NextClaim::is_at_rest)?.is_at_rest() {
        let listing = look(team, |folder| folder.list())?;
        if listing.cards.iter().any(|card| card.is_ready() || card.task.is_claimed()) {
            // A task was added or retried just now.
            continue;
        }
        if let Some(damage) = listing.damaged.first() {
            return Err(next::only_damage_is_left(damage));
        }
        let mut awaited = Awaited::default();
        listing.cards.iter().for_each(|card| awaited.add(card.task.id.clone(), card.state()));
        return Ok(Some(awaited));
    }
    Ok(None)
}

/// Whether one of these tasks is ready or being worked on, or waits only for tasks that can be
/// completed in turn. One dependency that has failed, is missing or is in a cycle rules that out.
fn can_any_complete(folder: Folder<'_>, ids: &[TaskId]) -> bool {
    // Walk down to the tasks that wait for nothing, and count what each of the others waits for.
    let mut to_visit = ids.to_vec();
    let mut unmet = HashMap::new();
    let mut dependents = HashMap::<TaskId, Vec<TaskId>>::new();
    let mut can_complete = Vec::new();
    let mut is_any_moving = false;
    while let Some(id) = to_visit.pop() {
        if unmet.contains_key(&id) {
            continue;
        }
        let mut waiting_for = Vec::new();
        match folder.read(&id).map(|task| task.map(|task| folder.card(task))) {
            Ok(Some(card)) if card.task.is_claimed() || card.is_ready() => {
                if ids.contains(&id) {
                    return true;
                }
                is_any_moving = true;
                can_complete.push(id.clone());
            }
            Ok(Some(card)) if card.task.status == Status::Pending => waiting_for = card.waiting_for,
            Ok(_) => {}
            // An editor may be saving it, so it ends no wait for as long as other tasks move.
            Err(_) => can_complete.push(id.clone()),
        }
        for dependency in &waiting_for {
            dependents.entry(dependency.clone()).or_default().push(id.clone());
        }
        unmet.insert(id, waiting_for.len());
        to_visit.extend(waiting_for);
    }

    // Then work back up: a task can be completed once all that it waits for can be.
    while let Some(id) = can_complete.pop() {
        if ids.contains(&id) {
            return is_any_moving;
        }
        for dependent in dependents.remove(&id).unwrap_or_default() {
            if let Some(left) = unmet.get_mut(&dependent) {
                *left -= 1;
                can_complete.extend((*left == 0).then_some(dependent));
            }
        }
    }
    false
}

fn is_task_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}
