//! Claims whose owner will never finish them.

use std::fmt;

use liveness::Life;
use team_store::Team;

use crate::folder::Folder;
use crate::holds::{Hold, HolderKind};
use crate::{Task, TaskId};

/// A claim whose owner has gone. It displays as one sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AbandonedClaim {
    /// The claimed task.
    pub task: TaskId,
    /// Who claimed it.
    pub owner: String,
    why: String,
}

impl fmt::Display for AbandonedClaim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "task {} is claimed by {}, {}", self.task, self.owner, self.why)
    }
}

/// Says why the task's claim is abandoned, if that is known for certain. A name that no agent session
/// has, such as one that a script gave itself, is never known to have ended.
pub(crate) fn find(team: &Team, task: &Task) -> Option<AbandonedClaim> {
    let owner = task.owner.as_ref().filter(|_| task.is_claimed())?;
    let why = match Hold::of(Folder::of(team), task).ok()? {
        Some(hold) if !hold.has_lost_holder(team, &task.id) => return None,
        Some(hold) if matches!(hold.holder.kind, HolderKind::Client { agent: Some(_) }) => {
            "who has gone".to_owned()
        }
        Some(hold) => format!("whose process ({}) has ended", hold.holder.process),
        None if team.store().life_of(owner) == Life::Dead => "who has gone".to_owned(),
        None if team.has_left_since(owner, task.claimed_at) => "who has left the team".to_owned(),
        None => return None,
    };
    Some(AbandonedClaim { task: task.id.clone(), owner: owner.clone(), why })
}
