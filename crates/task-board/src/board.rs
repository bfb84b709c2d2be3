//! The calls that a [`Board`] offers.

use std::path::PathBuf;
use std::time::SystemTime;

use job_history::History;
use liveness::{Life, Process};
use team_store::{AgentId, Team};

use crate::authority::workers_claim;
use crate::claiming::{self, require_right_to_claim};
use crate::folder::{Folder, LOGS};
use crate::holds::{self, ClaimHolder, HandedIn, Hold, HolderKind};
use crate::progress::{self, Claimant, IfBlocked};
use crate::queue::Freshness;
use crate::transaction::{change, look};
use crate::writes::Writes;
use crate::{
    Authority, Briefing, Card, Completion, Edit, Error, Finding, Imported, Listing, NewTask,
    NextClaim, PlanSource, Refusal, Repair, Retry, Task, TaskFilter, TaskId,
};
use crate::{abandoned, briefing, cards, editing, importing, repair, retrying};

/// A team's tasks.
///
/// Wherever a task is named, four or more characters from either end of a generated id will do, if
/// they fit no other. Only a whole id spares listing the directory.
///
/// # Errors
///
/// Besides what each call lists, any may be [refused](Error::Refused) because the team or the named
/// task does not exist, and any fails if the lock cannot be had or a file that it needs is damaged.
#[derive(Clone, Copy, Debug)]
pub struct Board<'a> {
    pub(crate) team: &'a Team,
    process: Option<&'a Process>,
}

impl<'a> Board<'a> {
    /// The board of `team`.
    pub fn of(team: &'a Team) -> Self {
        Self { team, process: None }
    }

    /// The same board, on which a claim ends by itself when `process` does, or the session of the
    /// agent that claims. The next caller of [`claim_next`](Self::claim_next) that can see that it
    /// has ended then gets the task.
    #[must_use]
    pub fn claims_ending_with(self, process: impl Into<Option<&'a Process>>) -> Self {
        Self { process: process.into(), ..self }
    }

    /// Every task with its readiness, and the files that cannot be read.
    pub fn list(&self) -> Result<Listing, Error> {
        look(self.team, cards::list)
    }

    /// As [`list`](Self::list), with only the tasks that `filter` selects.
    pub fn select(&self, filter: &TaskFilter) -> Result<Listing, Error> {
        let mut listing = self.list()?;
        listing.cards.retain(|card| filter.admits(card));
        Ok(listing)
    }

    /// One task with its readiness and its result.
    pub fn get(&self, id: &TaskId) -> Result<Card, Error> {
        look(self.team, |folder| {
            let mut card = folder.card(folder.find(id)?);
            cards::fill_in(folder, &mut card);
            let past = folder.history(&card.task.id).read().map_err(|problem| folder.warn(problem));
            let past = past.unwrap_or_default();
            card.commit = past.commit().map(str::to_owned);
            card.saved = past.saved().map(str::to_owned);
            Ok(card)
        })
    }

    /// One task with the results of its dependencies.
    pub fn briefing(&self, id: &TaskId) -> Result<Briefing, Error> {
        look(self.team, |folder| briefing::read(folder, folder.find(id)?))
    }

    /// Where a worker logs what it runs for this task. The file need not exist.
    pub fn log_path(&self, id: &TaskId) -> PathBuf {
        Folder::of(self.team).extra_for(LOGS, id)
    }

    /// The record of each attempt that a worker has made at this task.
    pub fn history(&self, id: &TaskId) -> History {
        Folder::of(self.team).history(id)
    }

    /// Adds a task.
    ///
    /// # Errors
    /// Refuses a taken id, a missing dependency and a cycle.
    pub fn add(&self, new: NewTask) -> Result<Task, Error> {
        change(self.team, |folder, now| editing::add(folder, new, now))
    }

    /// Adds a plan's new tasks, and updates, completes or drops those that no one has begun since an
    /// earlier import of the same plan. It makes all of these changes, or none.
    ///
    /// # Errors
    /// Refuses a cycle and an unknown dependency, each with its line.
    pub fn import(&self, plan: PlanSource) -> Result<Imported, Error> {
        change(self.team, |folder, now| importing::import(folder, plan, now))
    }

    /// What [`import`](Self::import) would answer. Changes nothing.
    pub fn preview_import(&self, plan: PlanSource) -> Result<Imported, Error> {
        let now = self.team.store().now();
        look(self.team, |folder| Ok(importing::import(folder, plan, now)?.1))
    }

    /// Edits a task.
    ///
    /// # Errors
    /// Refuses a missing dependency, a cycle, and a new wait for a task that is completed or that a
    /// worker runs.
    pub fn update(&self, id: &TaskId, edit: Edit) -> Result<Task, Error> {
        change(self.team, |folder, now| editing::update(folder, id, edit, now))
    }

    /// Claims a ready task. Of racing callers one wins.
    ///
    /// # Errors
    /// The others learn who did from [`Refusal::Unavailable`].
    pub fn claim(&self, id: &TaskId, agent: &AgentId) -> Result<Task, Error> {
        self.claim_one(id, agent, IfBlocked::Refuse)
    }

    /// Claims a pending task even if it is blocked, which sets its [`warning`](Task::warning).
    pub fn force_claim(&self, id: &TaskId, agent: &AgentId) -> Result<Task, Error> {
        self.claim_one(id, agent, IfBlocked::Warn)
    }

    /// Claims the ready task of the highest priority; of those, the oldest.
    pub fn claim_next(&self, agent: &AgentId) -> Result<NextClaim, Error> {
        let freshness = Freshness::Since(SystemTime::now());
        require_right_to_claim(self.team, agent)?;
        let claim = self.claim_once(self.team, agent, freshness)?;
        self.team.store().warn_each(&claim.damaged);
        Ok(claim)
    }

    /// As [`claim_next`](Self::claim_next), but waits while a task may yet become ready. If
    /// [`NextClaim::into_task`] then says that none is ready, the deadline has passed.
    ///
    /// # Errors
    /// [`Error::Cancelled`], after which nothing has been claimed.
    #[cfg(feature = "watch")]
    pub fn wait_for_next(&self, agent: &AgentId, until: &until::Until) -> Result<NextClaim, Error> {
        let mut has_right = false;
        let claim_once = |team: &Team, freshness| {
            if !has_right {
                require_right_to_claim(team, agent)?;
                has_right = true;
            }
            self.claim_once(team, agent, freshness)
        };
        let is_final = |claim: &NextClaim| claim.dead_end().is_some();
        crate::waiting::wait_for_next(self.team, until, claim_once, is_final)
    }

    /// Waits until each of these tasks, or with none given every task, is completed or cannot be.
    /// `None` means that the deadline passed.
    ///
    /// # Errors
    /// [`Error::Cancelled`].
    #[cfg(feature = "watch")]
    pub fn wait_for(
        &self,
        ids: &[TaskId],
        until: &until::Until,
    ) -> Result<Option<crate::Awaited>, Error> {
        crate::waiting::wait_for_tasks(self.team, ids, until)
    }

    /// Completes a task, takes it out of its dependents' lists, and keeps a result for their
    /// [briefings](Self::briefing). A task's first result stands. On a completed task anyone may
    /// call this, to finish that cascade.
    ///
    /// While a worker runs the task, this only hands the result in, unless someone else forces it.
    ///
    /// # Errors
    /// Refuses a task that `by` does not cover, one that is blocked, and a second result. Fails
    /// if the result is over 1 MiB.
    pub fn complete(
        &self,
        id: &TaskId,
        by: &Authority,
        result: Option<&str>,
    ) -> Result<Completion, Error> {
        change(self.team, |folder, now| {
            let task = folder.find_for(id, by)?;
            if !self.is_for_its_worker(&task, by)? {
                return progress::complete(folder, task, by, result, now);
            }
            let result = result.map(progress::check_result).transpose()?.map(str::to_owned);
            let writes = holds::hand_in(folder, &task, Some(HandedIn::Result(result.clone())))?;
            Ok((writes, Completion { task, result, now_ready: Vec::new(), damaged: Vec::new() }))
        })
    }

    /// Marks a task as failed. Nobody can claim it until it is [retried](Self::retry). While a worker
    /// runs the task, that happens when its command ends, unless someone else forces it.
    ///
    /// # Errors
    /// Refuses a completed task, and one that `by` does not cover.
    pub fn fail(&self, id: &TaskId, by: &Authority, reason: &str) -> Result<Card, Error> {
        if reason.trim().is_empty() {
            return Err(Error::invalid("reason", reason, "a few words"));
        }
        change(self.team, |folder, now| {
            let task = folder.find_for(id, by)?;
            if !self.is_for_its_worker(&task, by)? {
                return progress::fail(folder, task, by, reason, now);
            }
            let writes = holds::hand_in(folder, &task, Some(HandedIn::Failure(reason.to_owned())))?;
            Ok((writes, folder.card(task)))
        })
    }

    /// Makes failed tasks pending again, with all their attempts to come: all of them, or none.
    ///
    /// # Errors
    /// Refuses a task that has not failed, and a worker's command its own task.
    pub fn retry(&self, ids: &[TaskId], how: &Retry) -> Result<Vec<Task>, Error> {
        change(self.team, |folder, now| {
            let mut tasks: Vec<Task> = Vec::new();
            for id in ids {
                let task = folder.find(id)?;
                self.refuse_own_task(&task)?;
                if tasks.iter().all(|other| other.id != task.id) {
                    tasks.push(task);
                }
            }
            retrying::retry(folder, tasks, how, now)
        })
    }

    /// Finishes cascades, rebuilds [`Task::blocks`], removes temporary files, and reports what
    /// else is wrong.
    pub fn repair(&self) -> Result<Repair, Error> {
        change(self.team, |folder, _| self.prepare_repair(&folder.list()?))
    }

    /// What [`repair`](Self::repair) would report. Changes nothing.
    pub fn check(&self) -> Result<Repair, Error> {
        look(self.team, |folder| Ok(self.prepare_repair(&folder.list()?)?.1))
    }

    /// [`list`](Self::list) and [`check`](Self::check), from one reading of the files.
    pub fn list_and_check(&self) -> Result<(Listing, Repair), Error> {
        look(self.team, |folder| {
            let listing = cards::list(folder)?;
            let (_, report) = self.prepare_repair(&listing)?;
            Ok((listing, report))
        })
    }

    /// [Repairs](Self::repair) the board, and ends every claim whose owner has gone.
    pub fn fix(&self) -> Result<(), Error> {
        claiming::reclaim(self.team)?;
        for found in self.repair()?.remaining {
            if let Finding::OwnerGone(claim) = found {
                claiming::release_abandoned(self.team, &claim.task)?;
            }
        }
        Ok(())
    }

    fn prepare_repair(&self, listing: &Listing) -> Result<(Writes, Repair), Error> {
        let (writes, mut report) = repair::repair(Folder::of(self.team), listing)?;
        let abandoned = listing.tasks().filter_map(|task| abandoned::find(self.team, task));
        report.remaining.extend(abandoned.map(Finding::OwnerGone));
        Ok((writes, report))
    }

    /// Whether the caller speaks from within an attempt that a worker has yet to judge.
    fn is_for_its_worker(&self, task: &Task, by: &Authority) -> Result<bool, Error> {
        let hold = Hold::of(Folder::of(self.team), task)?;
        let Some(hold) = hold.filter(Hold::is_of_a_worker) else { return Ok(false) };
        Ok(match by {
            Authority::Claim(_) | Authority::Anonymous => by.covers(task),
            Authority::Owner(_) => by.covers(task) && !hold.has_lost_holder(self.team, &task.id),
            Authority::Force => self.refuse_own_task(task).is_err(),
        })
    }

    /// A command that made its own task pending would be run again at once, with no attempt counted,
    /// and so without end.
    pub(crate) fn refuse_own_task(&self, task: &Task) -> Result<(), Refusal> {
        match workers_claim(self.team.store().env()) {
            Some((id, token))
                if id == task.id.as_str() && task.claim_token().as_ref() == Some(&token) =>
            {
                Err(Refusal::OwnTask(task.id.clone()))
            }
            _ => Ok(()),
        }
    }

    fn claim_one(&self, id: &TaskId, agent: &AgentId, blocked: IfBlocked) -> Result<Task, Error> {
        require_right_to_claim(self.team, agent)?;
        claiming::reclaim(self.team)?;
        let holder = self.holder(agent);
        let claimant = Claimant { agent, holder: holder.as_ref() };
        change(self.team, |folder, now| {
            progress::claim(folder, folder.card(folder.find(id)?), claimant, blocked, now)
        })
    }

    /// `team` is this board's team, with the limits that the call has.
    fn claim_once(
        &self,
        team: &Team,
        agent: &AgentId,
        freshness: Freshness,
    ) -> Result<NextClaim, Error> {
        claiming::reclaim(team)?;
        let holder = self.holder(agent);
        let claimant = Claimant { agent, holder: holder.as_ref() };
        claiming::claim_next(team, claimant, &mut |_| Ok(true), freshness)
    }

    fn holder(&self, agent: &AgentId) -> Option<ClaimHolder> {
        let process = self.process?.clone();
        // A caller that uses the name of an agent that has gone would lose its claim at once.
        let is_in_session = self.team.store().life_of(agent.as_str()) == Life::Alive;
        let kind = HolderKind::Client { agent: is_in_session.then(|| agent.to_string()) };
        Some(ClaimHolder { process, kind })
    }
}
