//! Choosing and claiming the next task.

use team_store::{Damage, Timestamp};

use crate::folder::Folder;
use crate::progress::{self, Claimant, IfBlocked};
use crate::queue::{Freshness, Queue};
use crate::writes::Writes;
use crate::{Card, Error, Refusal, Stuck, Task, groups};

/// The outcome of [`Board::claim_next`](crate::Board::claim_next).
#[derive(Clone, Debug)]
#[must_use]
#[non_exhaustive]
pub struct NextClaim {
    /// The task, or why there is none.
    pub next: Next,
    /// The files that were passed over.
    pub damaged: Vec<Damage>,
    /// With [`Next::NoneReady`]: the unfinished tasks, if none of them is being worked on.
    pub stuck: Option<Stuck>,
}

/// What there is for a worker to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    /// This task is now the caller's.
    Claimed(Box<Task>),
    /// Every unfinished task is claimed, blocked or failed.
    NoneReady,
    /// No readable task is unfinished.
    AllCompleted,
}

impl NextClaim {
    /// The claimed task, or the verdict on why there is none.
    ///
    /// # Errors
    /// [`Error::Damaged`] if all that is left to do may be in a file that was passed over, or if
    /// an outage hid a file. Otherwise [`Refusal::NoneLeft`], [`Refusal::Stuck`] if a task has failed and nothing is being worked
    /// on, or [`Refusal::NoneReady`] if there is a point in waiting.
    pub fn into_task(self) -> Result<Task, Error> {
        let outage = || self.damaged.iter().find(|it| it.is_outage).cloned().map(Error::from);
        match (self.dead_end().or_else(outage), self.next) {
            (_, Next::Claimed(task)) => Ok(*task),
            (Some(error), _) => Err(error),
            (None, _) => Err(Refusal::NoneReady.into()),
        }
    }

    /// Whether no task is ready or being worked on, so that only a person can change anything.
    pub(crate) fn is_at_rest(&self) -> bool {
        self.next == Next::AllCompleted || self.stuck.is_some()
    }

    /// Why there is no point in waiting for a task, if that is so. Tasks that only wait for a
    /// missing one are no such reason, because it may yet be added.
    pub(crate) fn dead_end(&self) -> Option<Error> {
        if let Some(damage) = self.damaged.first().filter(|_| self.is_at_rest()) {
            return Some(only_damage_is_left(damage));
        }
        match &self.stuck {
            Some(stuck) if !stuck.failed.is_empty() => Some(Refusal::Stuck(stuck.clone()).into()),
            _ => (self.next == Next::AllCompleted).then(|| Refusal::NoneLeft.into()),
        }
    }
}

/// Claims the first ready task that `may_take` accepts. Tasks that it turns down count as being
/// worked on. If it meets a group, it completes that instead and gives `None`: ask again.
pub(crate) fn claim_next(
    folder: Folder<'_>,
    claimant: Claimant<'_>,
    may_take: &mut dyn FnMut(&Task) -> Result<bool, Error>,
    freshness: Freshness,
    now: Timestamp,
) -> Result<(Writes, Option<NextClaim>), Error> {
    let mut queue = Queue::find(folder, freshness)?;
    let (mut writes, mut outcome) = claim_from(&queue, folder, claimant, may_take, now)?;
    let is_empty_handed = outcome.as_ref().is_some_and(|it| !matches!(it.next, Next::Claimed(_)));
    let hint_was_no_help = is_empty_handed && queue.has_ready();
    if hint_was_no_help && !queue.is_scan() {
        queue = Queue::scan(folder)?;
        (writes, outcome) = claim_from(&queue, folder, claimant, may_take, now)?;
    }
    writes.queue = Some(queue);
    Ok((writes, outcome))
}

pub(crate) fn only_damage_is_left(damage: &Damage) -> Error {
    Damage::of(&damage.path, format_args!("no other task can be done: {damage}")).into()
}

/// What a claim says if it takes none of the ready tasks.
pub(crate) fn nothing_claimed(queue: &Queue, damaged: Vec<Damage>) -> NextClaim {
    let stuck = queue.standstill().cloned();
    if stuck.as_ref().is_some_and(Stuck::is_empty) && !queue.has_ready() {
        return NextClaim { next: Next::AllCompleted, damaged, stuck: None };
    }
    NextClaim { next: Next::NoneReady, damaged, stuck }
}

fn claim_from(
    queue: &Queue,
    folder: Folder<'_>,
    claimant: Claimant<'_>,
    may_take: &mut dyn FnMut(&Task) -> Result<bool, Error>,
    now: Timestamp,
) -> Result<(Writes, Option<NextClaim>), Error> {
    let mut damaged = queue.damaged.clone();
    let mut is_worth_another_look = false;
    for id in queue.ready() {
        let card = match folder.read(id) {
            Err(damage) if damage.is_outage => return Err(damage.into()),
            read => read.unwrap_or(None).map(|task| folder.card(task)),
        };
        let Some(card) = card.filter(Card::is_ready) else {
            // The file was edited in place, so the rest of the queue is in doubt too.
            is_worth_another_look = true;
            break;
        };
        if groups::is_group(folder, &card.task) {
            let (writes, _) = groups::complete_ready(folder, vec![id.clone()], [], now)?;
            return Ok((writes, None));
        }
        let claimed = match may_take(&card.task) {
            Ok(true) => progress::claim(folder, card, claimant, IfBlocked::Refuse, now),
            Ok(false) => {
                is_worth_another_look = true;
                continue;
            }
            Err(error) => Err(error),
        };
        match claimed {
            Ok((writes, task)) => {
                let next = Next::Claimed(Box::new(task));
                return Ok((writes, Some(NextClaim { next, damaged, stuck: None })));
            }
            Err(error @ (Error::TooLarge { .. } | Error::Damaged(_))) => {
                damaged.push(progress::passed_over(folder, id, &error));
            }
            Err(error) => return Err(error),
        }
    }
    let mut outcome = nothing_claimed(queue, damaged);
    outcome.stuck.take_if(|_| is_worth_another_look);
    Ok((Writes::default(), Some(outcome)))
}
