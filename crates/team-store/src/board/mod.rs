//! Tasks and their dependencies.

mod cycle;
mod editing;
mod folder;
#[cfg(test)]
mod interruptions;
mod listing;
mod plan;
mod progress;
mod repair;
mod task;

pub use editing::{Edit, NewTask};
pub use listing::{Card, Listing};
pub use progress::{Completion, Next, NextClaim};
pub use repair::{Finding, Repair};
pub use task::Task;

use state_file::Reader;

use folder::Folder;
use plan::Plan;
use progress::IfBlocked;

use crate::{AgentId, Damage, Error, Refusal, Status, TaskId, Team, Timestamp, Topology};

/// A team's tasks.
///
/// Wherever a task is named, the start or the end of its id will do if it fits no other. Only a
/// whole id spares listing the directory.
#[derive(Clone, Copy, Debug)]
pub struct Board<'a> {
    pub(crate) team: &'a Team,
}

impl Team {
    /// Its tasks.
    pub fn board(&self) -> Board<'_> {
        Board { team: self }
    }
}

impl<'a> Board<'a> {
    /// Every task with its readiness, and the files that cannot be read.
    pub fn list(&self) -> Result<Listing, Error> {
        self.look(Folder::list)
    }

    /// One task with its readiness.
    pub fn get(&self, id: &TaskId) -> Result<Card, Error> {
        self.look(|folder| Ok(folder.card(folder.find(id)?)))
    }

    /// Adds a task. A taken id, a missing dependency and a cycle are refused.
    pub fn add(&self, new: NewTask) -> Result<Task, Error> {
        self.change(|folder, now| editing::add(folder, new, now))
    }

    /// Edits a task. A missing dependency and a cycle are refused.
    pub fn update(&self, id: &TaskId, edit: Edit) -> Result<Task, Error> {
        self.change(|folder, now| editing::update(folder, id, edit, now))
    }

    /// Deletes a task that no other depends on, and returns it; `None` if this only finished an
    /// interrupted delete.
    pub fn delete(&self, id: &TaskId) -> Result<Option<Task>, Error> {
        self.change(|folder, _| editing::delete(folder, id))
    }

    /// Claims a ready task. Of racing callers one wins, and the others learn who from
    /// [`Refusal::Unavailable`].
    pub fn claim(&self, id: &TaskId, agent: &AgentId) -> Result<Task, Error> {
        self.claim_one(id, agent, IfBlocked::Refuse)
    }

    /// Claims a pending task even if it is blocked, which sets its [`warning`](Task::warning).
    pub fn force_claim(&self, id: &TaskId, agent: &AgentId) -> Result<Task, Error> {
        self.claim_one(id, agent, IfBlocked::Warn)
    }

    /// Claims the ready task of the highest priority; of those, the oldest.
    pub fn claim_next(&self, agent: &AgentId) -> Result<NextClaim, Error> {
        self.require_right_to_claim(agent)?;
        self.change(|folder, now| progress::claim_next(folder, agent, now))
    }

    /// Completes a task that `owner` has claimed, and takes it out of its dependents' lists. On a
    /// completed task anyone may call this, to finish that cascade.
    pub fn complete(&self, id: &TaskId, owner: &AgentId) -> Result<Completion, Error> {
        self.change(|folder, now| progress::complete(folder, id, Some(owner), now))
    }

    /// Completes a task whoever has it, or if nobody does.
    pub fn force_complete(&self, id: &TaskId) -> Result<Completion, Error> {
        self.change(|folder, now| progress::complete(folder, id, None, now))
    }

    /// Makes a claimed task pending again, whoever has it.
    pub fn release(&self, id: &TaskId) -> Result<Task, Error> {
        self.change(|folder, now| {
            let mut task = folder.find(id)?;
            if task.status != Status::InProgress {
                return Err(task.unavailable().into());
            }
            progress::release(&mut task, now);
            Ok((Plan::default().replace(folder, [&task])?, task))
        })
    }

    /// Releases everything that an agent has claimed, and lists those tasks.
    pub fn release_all(&self, owner: &AgentId) -> Result<Listing, Error> {
        self.change(|folder, now| {
            let mut listing = folder.list()?;
            listing.cards.retain(|card| progress::is_held_by(&card.task, owner));
            listing.cards.iter_mut().for_each(|card| progress::release(&mut card.task, now));
            Ok((Plan::default().replace(folder, listing.tasks())?, listing))
        })
    }

    /// Finishes cascades, rebuilds [`Task::blocks`], removes temporary files, and reports what
    /// else is wrong.
    pub fn repair(&self) -> Result<Repair, Error> {
        self.change(|folder, _| repair::repair(folder))
    }

    /// What [`repair`](Self::repair) would report. Changes nothing.
    pub fn check(&self) -> Result<Repair, Error> {
        self.look(|folder| repair::repair(folder).map(|(_, report)| report))
    }

    pub(crate) fn folder(&self) -> Folder<'a> {
        Folder(&self.team.tasks_dir)
    }

    fn look<T>(&self, read: impl FnOnce(Folder<'a>) -> Result<T, Error>) -> Result<T, Error> {
        let _lock = self.team.lock_to_read(&self.team.tasks_dir)?;
        read(self.folder())
    }

    fn change<T>(
        &self,
        decide: impl FnOnce(Folder<'a>, Timestamp) -> Result<(Plan, T), Error>,
    ) -> Result<T, Error> {
        let _lock = self.team.lock_to_write(&self.team.tasks_dir)?;
        let (plan, outcome) = decide(self.folder(), self.team.store.now())?;
        plan.apply(self.folder()).map(|()| outcome)
    }

    fn claim_one(&self, id: &TaskId, agent: &AgentId, blocked: IfBlocked) -> Result<Task, Error> {
        self.require_right_to_claim(agent)?;
        self.change(|folder, now| {
            progress::claim(folder, folder.card(folder.find(id)?), agent, blocked, now)
        })
    }

    fn require_right_to_claim(&self, agent: &AgentId) -> Result<(), Error> {
        let config = self.team.config()?;
        if config.topology != Some(Topology::Hierarchical) || config.leader == agent.as_str() {
            return Ok(());
        }
        let path = self.team.store.root().join(format!("agents/{agent}.json"));
        let profile = Reader::record().refuse_links().json::<serde_json::Value>(&path);
        let profile = profile.map_err(|error| Damage::of(&path, error))?.unwrap_or_default();
        match profile["role"].as_str() {
            Some("leader" | "task-manager") => Ok(()),
            _ => Err(Refusal::MayNotClaim(agent.clone()).into()),
        }
    }
}
