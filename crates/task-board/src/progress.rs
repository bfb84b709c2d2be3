//! The writes that move one task between pending, in progress, failed and completed.

use indexmap::IndexSet;
use state_file::{MAX_RECORD_BYTES, shorten};
use team_store::{AgentId, Damage, Timestamp};

use crate::folder::Folder;
use crate::holds::{self, ClaimHolder};
use crate::notes::Notes;
use crate::writes::{Step, Writes};
use crate::{Authority, Card, Error, Refusal, Status, Task, TaskId, groups};

/// How many characters of the reason for a failure are kept.
const MAX_REASON: usize = 4000;

/// The outcome of [`Board::complete`](crate::Board::complete). Its JSON is that of the task, with
/// its `result` if it has one.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Completion {
    /// The completed task. It is still in progress if its result was only handed in to its worker.
    #[serde(flatten)]
    pub task: Task,
    /// Its result, which an earlier call may have given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// The dependents that now wait for nothing.
    #[serde(skip)]
    pub now_ready: Vec<TaskId>,
    /// The dependents that could not be read or rewritten.
    #[serde(skip)]
    pub damaged: Vec<Damage>,
}

/// Who claims a task, and what that claim ends with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Claimant<'a> {
    pub(crate) agent: &'a AgentId,
    /// `None` for a claim that stands until it is released.
    pub(crate) holder: Option<&'a ClaimHolder>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfBlocked {
    Refuse,
    Warn,
}

impl std::fmt::Display for Completion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let id = &self.task.id;
        if !self.task.is_completed() {
            return write!(f, "handed in {id}; its worker completes it if this attempt succeeds");
        }
        write!(f, "completed {id}")?;
        match self.now_ready.as_slice() {
            [] => Ok(()),
            ids => write!(f, "; now ready: {}", ids.join(", ")),
        }
    }
}

pub(crate) fn claim(
    folder: Folder<'_>,
    Card { mut task, waiting_for, .. }: Card,
    claimant: Claimant<'_>,
    if_blocked: IfBlocked,
    now: Timestamp,
) -> Result<(Writes, Task), Error> {
    if task.status != Status::Pending {
        return Err(task.unavailable().into());
    }
    if !waiting_for.is_empty() {
        if if_blocked == IfBlocked::Refuse {
            return Err(Refusal::Blocked { task: task.id, waiting_for }.into());
        }
        task.warn_of_dependencies();
    }
    task.mark_claimed(claimant.agent, now);
    // A task that has no room to be marked as completed would stay claimed for good.
    let mut completed = task.clone();
    completed.mark_completed(now);
    completed.encode()?;

    let writes = match claimant.holder {
        Some(holder) => holds::record(folder, &task, holder)?,
        None => Writes::default(),
    };
    Ok((writes.replace(folder, [&task])?, task))
}

pub(crate) fn release(
    folder: Folder<'_>,
    mut task: Task,
    now: Timestamp,
) -> Result<(Writes, Task), Error> {
    if !task.is_claimed() {
        return Err(task.unavailable().into());
    }
    task.mark_pending(now);
    let writes = Writes::default().replace(folder, [&task])?;
    Ok((writes.then(holds::discard(folder, &task.id)), task))
}

/// Completes a task, and takes it out of its dependents' lists. On a task that is completed
/// already, this finishes whatever an earlier call left undone.
///
/// The result is written before the task, and the task before its dependents. In any other order a
/// kill could leave a dependent ready too early, or ready without its input.
pub(crate) fn complete(
    folder: Folder<'_>,
    mut task: Task,
    by: &Authority,
    result: Option<&str>,
    now: Timestamp,
) -> Result<(Writes, Completion), Error> {
    let is_repeat = task.is_completed();
    if !is_repeat {
        by.require(&task)?;
        require_dependencies(folder, &mut task, by)?;
        task.mark_completed(now);
    } else if matches!(by, Authority::Claim(_)) && !by.covers(&task) {
        return Err(Refusal::ClaimEnded(task.id).into());
    }
    let (dependents, mut damaged) = unblocked_dependents(folder, &task);

    let mut notes = Vec::new();
    let mut kept_result = None;
    if let Some(text) = result.filter(|text| !text.is_empty()) {
        let own = notes_with_result(folder, &task, by, text)?;
        kept_result = own.result(&task).map(str::to_owned);
        notes.push(own);
        // A dependent that another program added has no record yet that it had this dependency.
        for dependent in &dependents {
            match Notes::read(folder, dependent) {
                Ok(mut theirs) => {
                    theirs.add_input(&task.id);
                    notes.push(theirs);
                }
                Err(damage) => damaged.push(damage),
            }
        }
    }

    let mut writes = Writes::default().note(folder, &notes)?;
    if is_repeat {
        writes = writes.then(Step::Sync(folder.path(&task.id)));
    } else {
        writes = writes.replace(folder, [&task])?;
    }
    writes = writes.replace(folder, &dependents)?.then(holds::discard(folder, &task.id));

    let is_met = |id: &TaskId| *id == task.id || folder.is_completed(id);
    let now_ready =
        dependents.iter().filter(|it| it.is_ready(is_met)).map(|it| it.id.clone()).collect();
    let rewritten = dependents.into_iter().chain([task.clone()]);
    let (groups, now_ready) = groups::complete_ready(folder, now_ready, rewritten, now)?;
    damaged.iter().for_each(|damage| folder.warn(damage));
    Ok((writes.followed_by(groups), Completion { task, result: kept_result, now_ready, damaged }))
}

pub(crate) fn fail(
    folder: Folder<'_>,
    mut task: Task,
    by: &Authority,
    reason: &str,
    now: Timestamp,
) -> Result<(Writes, Card), Error> {
    if task.is_completed() {
        return Err(task.unavailable().into());
    }
    let mut notes = Notes::read(folder, &task)?;
    let writes = if task.has_failed() && by.covers(&task) {
        Writes::default().then(Step::Sync(folder.path(&task.id)))
    } else {
        by.require(&task)?;
        notes.count_failed_attempt(&shorten(reason, MAX_REASON));
        task.mark_failed(now);
        Writes::default().note(folder, [&notes])?.replace(folder, [&task])?
    };
    let writes = writes.then(holds::discard(folder, &task.id));
    let mut card = folder.card(task);
    card.add_notes(&notes);
    Ok((writes, card))
}

/// Records a failed attempt at a task that stays claimed, because its worker will try again.
#[cfg(feature = "watch")]
pub(crate) fn count_attempt(
    folder: Folder<'_>,
    task: &Task,
    by: &Authority,
    reason: &str,
) -> Result<(Writes, ()), Error> {
    by.require(task)?;
    let mut notes = Notes::read(folder, task)?;
    notes.count_failed_attempt(&shorten(reason, MAX_REASON));
    Ok((Writes::default().note(folder, [&notes])?, ()))
}

/// What follows a task must not become ready before all that it waits for is done, unless someone
/// has forced the claim or forces this. A worker's task cannot be given a dependency while it runs.
fn require_dependencies(
    folder: Folder<'_>,
    task: &mut Task,
    by: &Authority,
) -> Result<(), Refusal> {
    let waiting_for = folder.card(task.clone()).waiting_for;
    if waiting_for.is_empty() {
        return Ok(());
    }
    if matches!(by, Authority::Owner(_)) && task.warning.is_none() {
        return Err(Refusal::Blocked { task: task.id.clone(), waiting_for });
    }
    task.warn_of_dependencies();
    Ok(())
}

pub(crate) fn check_result(text: &str) -> Result<&str, Error> {
    if text.len() > MAX_RECORD_BYTES {
        return Err(Error::TooLarge { what: "result", limit: MAX_RECORD_BYTES });
    }
    Ok(text)
}

/// The first result stands, because dependents may have been given it.
fn notes_with_result(
    folder: Folder<'_>,
    task: &Task,
    by: &Authority,
    text: &str,
) -> Result<Notes, Error> {
    check_result(text)?;
    let mut notes = Notes::read(folder, task)?;
    match notes.result(task) {
        None if by.covers(task) => notes.set_result(task, text),
        Some(stored) if stored == text => {}
        _ => return Err(Refusal::ResultStands(task.id.clone()).into()),
    }
    Ok(notes)
}

/// The tasks that list `task` as a dependency, with it taken out, and those that must stay as they
/// are. A completed task that lingers in a list blocks nothing.
fn unblocked_dependents(folder: Folder<'_>, task: &Task) -> (Vec<Task>, Vec<Damage>) {
    let mut dependents = Vec::new();
    let mut damaged = Vec::new();
    for id in task.blocks.iter().filter(|id| **id != task.id).collect::<IndexSet<_>>() {
        match folder.read(id) {
            Ok(Some(mut dependent)) => {
                if dependent.stop_waiting(|id| *id == task.id) {
                    match dependent.encode() {
                        Ok(_) => dependents.push(dependent),
                        Err(error) => damaged.push(passed_over(folder, id, &error)),
                    }
                }
            }
            Ok(None) => {}
            Err(damage) => damaged.push(damage),
        }
    }
    (dependents, damaged)
}

/// Says that a task was left alone because it could not be rewritten.
pub(crate) fn passed_over(folder: Folder<'_>, id: &TaskId, cause: &Error) -> Damage {
    let path = folder.path(id);
    Damage::of(&path, format_args!("passed over {}: {cause}", path.display()))
}
