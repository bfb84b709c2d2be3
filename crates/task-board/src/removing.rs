//! The calls that take something away: a claim, a task, a member or the whole team.

use liveness::Life;
use team_store::AgentId;

use crate::folder::Folder;
use crate::holds::{self, Hold};
use crate::transaction::{change, look};
use crate::writes::Writes;
use crate::{Authority, Board, Error, Listing, Refusal, Task, TaskId, claiming, editing, progress};

impl Board<'_> {
    /// Makes a claimed task pending again. What a killed worker's command left
    /// running is ended first.
    ///
    /// # Errors
    /// Refuses a task that is pending, failed or completed, one on which someone other than `by` is
    /// at work, and a worker's command its own task.
    pub fn release(&self, id: &TaskId, by: &Authority) -> Result<Task, Error> {
        let reclaimed = claiming::reclaim(self.team)?;
        change(self.team, |folder, now| match folder.find(id)? {
            task if reclaimed.contains(&task) && !task.has_failed() => {
                Ok((Writes::default(), task))
            }
            task => {
                self.require_right_to_take(&task, by)?;
                progress::release(folder, task, now)
            }
        })
    }

    /// Releases everything that an agent has claimed, or nothing, and lists those tasks.
    pub fn release_all(&self, owner: &AgentId, by: &Authority) -> Result<Listing, Error> {
        // This ends what the commands of killed workers have left running.
        holds::find_ended(self.team)?;
        change(self.team, |folder, now| {
            let mut listing = folder.list()?;
            self.team.store().warn_each(&listing.damaged);
            listing.cards.retain(|card| card.task.is_claimed_by(owner));
            listing.tasks().try_for_each(|task| self.require_right_to_take(task, by))?;
            listing.cards.iter_mut().for_each(|card| card.task.mark_pending(now));
            let writes = Writes::default().replace(folder, listing.tasks())?;
            let holds = listing.tasks().map(|task| holds::discard(folder, &task.id));
            Ok((holds.fold(writes, Writes::then), listing))
        })
    }

    /// Deletes a task, and returns it; `None` if this only finished an interrupted delete.
    ///
    /// # Errors
    /// Refuses a task that another waits for. Unless forced, it also refuses one on which someone
    /// other than `by` is at work, and one whose result another has yet to use.
    pub fn delete(&self, id: &TaskId, by: &Authority) -> Result<Option<Task>, Error> {
        change(self.team, |folder, _| {
            let (writes, task) = editing::delete(folder, id, by)?;
            task.iter().try_for_each(|task| self.require_right_to_take(task, by))?;
            Ok((writes, task))
        })
    }

    /// Takes those of `agents` off the roster who have no claim, unless `has_mail` says that they
    /// must stay, and returns them. No claim can slip in between the decision and the change.
    pub fn remove_idle_members(
        &self,
        agents: &[AgentId],
        has_mail: impl Fn(&AgentId) -> bool,
    ) -> Result<Vec<AgentId>, Error> {
        look(self.team, |folder| {
            let listing = folder.list()?;
            let has_claim = |agent: &AgentId| listing.tasks().any(|task| task.is_claimed_by(agent));
            Ok(self.team.remove_members(agents, |agent| !has_claim(agent) && !has_mail(agent))?)
        })
    }

    /// Deletes the whole team.
    ///
    /// # Errors
    /// Refuses while a task is unfinished or unreadable.
    pub fn delete_team(self) -> Result<(), Error> {
        let lock = self.team.lock_to_write(self.team.tasks_dir())?;
        let unfinished = Folder::of(self.team).list()?.unfinished();
        if !unfinished.is_empty() {
            return Err(Refusal::Unfinished(unfinished).into());
        }
        Ok(self.team.delete_locked(&lock)?)
    }

    /// Anyone may take a task from a name that a script gave itself, since nothing shows whether
    /// that script still runs.
    fn require_right_to_take(&self, task: &Task, by: &Authority) -> Result<(), Error> {
        self.refuse_own_task(task)?;
        let Some(owner) = task.owner.clone().filter(|_| task.is_claimed() && !by.covers(task))
        else {
            return Ok(());
        };
        let is_at_work = match Hold::of(Folder::of(self.team), task)? {
            Some(hold) => !hold.has_lost_holder(self.team, &task.id),
            None => {
                self.team.store().life_of(&owner) == Life::Alive
                    && !self.team.has_left_since(&owner, task.claimed_at)
            }
        };
        if is_at_work {
            return Err(Refusal::InUse { task: task.id.clone(), owner }.into());
        }
        Ok(())
    }
}
