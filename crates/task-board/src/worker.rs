//! Claims for a worker, which runs a command for each task.
//!
//! Such a claim ends with its worker, and only the worker completes it. What the command says of
//! its own task is [handed in](HandedIn).

use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use job_slot::Hold;
use liveness::Process;
use team_store::{AgentId, Team};
use until::Until;

use crate::folder::Folder;
use crate::holds::{self, ClaimHolder, HandedIn, HolderKind};
use crate::notes::Notes;
use crate::progress::{self, Claimant};
use crate::queue::Freshness;
use crate::transaction::change;
use crate::writes::Writes;
use crate::{
    Authority, Card, Completion, Error, Next, NextClaim, Stuck, Task, claiming, slots, waiting,
};

/// Claims tasks for the threads of one worker.
#[derive(Debug)]
pub struct WorkerClaims<'a> {
    team: &'a Team,
    agent: AgentId,
    holder: ClaimHolder,
    /// Held by the one thread that waits for a task. It keeps the answer that ended the search.
    search: Mutex<Option<NextClaim>>,
}

/// A task that a worker has claimed. Each call that changes the board is given the team, so that
/// the caller can say how long to wait for its lock.
#[derive(Debug)]
pub struct WorkerClaim {
    task: Task,
}

impl<'a> WorkerClaims<'a> {
    /// A task whose worker is killed has failed if that was the last of its `max_attempts`.
    ///
    /// # Errors
    /// Refuses an agent whom the team's topology keeps from claiming.
    pub fn new(team: &'a Team, agent: AgentId, max_attempts: u32) -> Result<Self, Error> {
        claiming::require_right_to_claim(team, &agent)?;
        let kind = HolderKind::Worker { max_attempts };
        let holder = ClaimHolder { process: Process::current(), kind };
        Ok(Self { team, agent, holder, search: Mutex::default() })
    }

    /// Waits for a ready task, and claims it along with its slot. `None` means that no task is ready
    /// or being worked on. `reclaimed` is told of each task whose holder is found to have gone.
    ///
    /// # Errors
    /// [`Error::Cancelled`], after which nothing has been claimed.
    pub fn next(
        &self,
        until: &Until,
        mut reclaimed: impl FnMut(Task),
    ) -> Result<Option<(WorkerClaim, Hold)>, Error> {
        let mut slot = None;
        let mut claim_once = |team: &Team, freshness| {
            claiming::reclaim(team)?.into_iter().for_each(&mut reclaimed);
            self.claim_once(team, freshness, &mut slot)
        };
        // A thread that has just completed a task often finds the next at once, and wakes nobody.
        let recent = Freshness::SinceOrRecent(SystemTime::now());
        let mut answer = claim_once(&self.team.until(until), recent)?;
        if !matches!(answer.next, Next::Claimed(_)) {
            let mut last_answer = self.search.lock().unwrap_or_else(PoisonError::into_inner);
            if last_answer.is_some() {
                return Ok(None);
            }
            answer = waiting::wait_for_next(self.team, until, claim_once, NextClaim::is_at_rest)?;
            *last_answer = answer.is_at_rest().then(|| answer.clone());
        }
        match answer.next {
            Next::Claimed(task) => Ok(slot.map(|slot| (WorkerClaim { task: *task }, slot))),
            Next::NoneReady | Next::AllCompleted => Ok(None),
        }
    }

    /// Frees the tasks of killed workers if a thread is waiting for one, and returns them. A death
    /// changes no file, so that thread would be slow to notice.
    ///
    /// # Errors
    /// If the board cannot be changed within `until`.
    pub fn reclaim_for_waiter(&self, until: &Until) -> Result<Vec<Task>, Error> {
        if self.search.try_lock().is_ok() {
            return Ok(Vec::new());
        }
        claiming::reclaim(&self.team.until(until))
    }

    /// What is left on the board, unless every task is completed.
    ///
    /// # Errors
    /// If all that is left may be in a damaged file. [`Error::Cancelled`] if no thread has searched
    /// to the end.
    pub fn into_stuck(self) -> Result<Option<Stuck>, Error> {
        let answer = self.search.into_inner().unwrap_or_else(PoisonError::into_inner);
        let answer = answer.ok_or(Error::Cancelled)?;
        match answer.dead_end() {
            Some(error @ Error::Damaged(_)) => Err(error),
            _ => Ok(answer.stuck),
        }
    }

    /// If this claims a task, it leaves that task's slot in `slot`.
    fn claim_once(
        &self,
        team: &Team,
        freshness: Freshness,
        slot: &mut Option<Hold>,
    ) -> Result<NextClaim, Error> {
        // If the files of an unused slot stay, the next worker takes it all the same.
        let free = |slot: &mut Option<Hold>| drop(slot.take().map(Hold::release));
        let mut take_slot = |task: &Task| {
            free(slot);
            // With damaged notes, neither a result nor a failure could be stored.
            Notes::read(Folder::of(team), task)?;
            *slot = slots::take(Folder::of(team), &task.id)?;
            Ok(slot.is_some())
        };
        let claimant = Claimant { agent: &self.agent, holder: Some(&self.holder) };
        let answer = claiming::claim_next(team, claimant, &mut take_slot, freshness);
        if !answer.as_ref().is_ok_and(|answer| matches!(answer.next, Next::Claimed(_))) {
            free(slot);
        }
        answer
    }
}

impl WorkerClaim {
    /// The task, as it was claimed.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// What gives the task's command the right to hand in a result: see [`Authority::Claim`].
    pub fn token(&self) -> String {
        self.task.claim_token().unwrap_or_default()
    }

    /// How many attempts at the task have failed since it was added or retried.
    pub fn failed_attempts(&self, team: &Team) -> u32 {
        Notes::read(Folder::of(team), &self.task).map_or(0, |notes| notes.attempts())
    }

    /// Whether the claim is known to have ended, as by a release. This takes no lock.
    pub fn has_ended(&self, team: &Team) -> bool {
        Folder::of(team)
            .read(&self.task.id)
            .is_ok_and(|task| !task.is_some_and(|it| self.is_on(&it)))
    }

    /// What the command has handed in since the last call.
    ///
    /// # Errors
    /// If the board cannot be read or changed.
    pub fn take_handed_in(&self, team: &Team) -> Result<Option<HandedIn>, Error> {
        let Some(handed_in) = holds::handed_in(Folder::of(team), &self.task)? else {
            return Ok(None);
        };
        change(team, |folder, _| Ok((holds::hand_in(folder, &self.task, None)?, Some(handed_in))))
    }

    /// Records a failed attempt, and keeps the task for another.
    ///
    /// # Errors
    /// Refuses if the claim has ended.
    pub fn count_failed_attempt(&self, team: &Team, reason: &str) -> Result<(), Error> {
        let by = Authority::Claim(self.token());
        change(team, |folder, _| {
            progress::count_attempt(folder, &folder.find_for(&self.task.id, &by)?, &by, reason)
        })
    }

    /// Completes the task.
    ///
    /// # Errors
    /// Refuses if the claim has ended in any other way.
    pub fn complete(&self, team: &Team, result: &str) -> Result<Completion, Error> {
        let by = Authority::Claim(self.token());
        change(team, |folder, now| {
            progress::complete(folder, folder.find_for(&self.task.id, &by)?, &by, Some(result), now)
        })
    }

    /// Marks the task as failed.
    ///
    /// # Errors
    /// Refuses if the claim has ended in any other way.
    pub fn fail(&self, team: &Team, reason: &str) -> Result<Card, Error> {
        let by = Authority::Claim(self.token());
        change(team, |folder, now| {
            progress::fail(folder, folder.find_for(&self.task.id, &by)?, &by, reason, now)
        })
    }

    /// Makes the task pending again, and returns whether the claim still stood.
    ///
    /// # Errors
    /// If the board cannot be changed.
    pub fn release(&self, team: &Team) -> Result<bool, Error> {
        change(team, |folder, now| match folder.read(&self.task.id)? {
            Some(task) if self.is_on(&task) => Ok((progress::release(folder, task, now)?.0, true)),
            _ => Ok((Writes::default(), false)),
        })
    }

    fn is_on(&self, task: &Task) -> bool {
        task.is_claimed() && task.claim_token() == self.task.claim_token()
    }
}
