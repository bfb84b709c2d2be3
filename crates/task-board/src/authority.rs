use team_store::{AgentId, Env, Scope};

use crate::{Error, Refusal, Task, TaskId};

/// Gives a worker's command the id of its task.
pub const TASK_VARIABLE: &str = "SIDEWIRE_TASK";

/// Gives a worker's command the token of the claim on its task.
pub const CLAIM_VARIABLE: &str = "SIDEWIRE_CLAIM";

/// By what right a caller finishes a task, or takes it out of the hands that have it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Authority {
    /// This agent has claimed it.
    Owner(AgentId),
    /// The caller works under the one claim that this token names, as `$SIDEWIRE_CLAIM` does. A
    /// later claim is another claim, even if its owner has the same name.
    Claim(String),
    /// A person who has given no name, and so has claimed nothing.
    Anonymous,
    /// None is needed.
    Force,
}

/// If the caller is a worker's command: the id of its task, and the token of the claim on it.
pub(crate) fn workers_claim(env: &Env) -> Option<(String, String)> {
    env.text(TASK_VARIABLE).zip(env.text(CLAIM_VARIABLE))
}

impl Authority {
    /// The caller in `scope`, who need not have a name.
    ///
    /// # Errors
    /// If its name cannot be looked up.
    pub fn of_anyone(scope: &Scope) -> Result<Self, Error> {
        match scope.caller() {
            Err(team_store::Error::NoCaller) => Ok(Self::Anonymous),
            caller => Ok(Self::Owner(caller?)),
        }
    }

    /// The right of the caller in `scope` to finish `task`. A command that a worker runs for that
    /// task has the worker's claim, whatever its own name is.
    ///
    /// # Errors
    /// If nothing says who the caller is.
    pub fn of(scope: &Scope, task: &TaskId) -> Result<Self, Error> {
        match workers_claim(scope.store().env()) {
            Some((id, token)) if id == task.as_str() => Ok(Self::Claim(token)),
            _ => Ok(Self::Owner(scope.caller()?)),
        }
    }

    pub(crate) fn covers(&self, task: &Task) -> bool {
        match self {
            Self::Owner(agent) => task.agent() == Some(agent.as_str()),
            Self::Claim(token) => task.claim_token().as_ref() == Some(token),
            Self::Anonymous => false,
            Self::Force => true,
        }
    }

    /// Refuses a task that is not in the caller's hands.
    pub(crate) fn require(&self, task: &Task) -> Result<(), Refusal> {
        match self {
            Self::Force => Ok(()),
            _ if task.is_claimed() && self.covers(task) => Ok(()),
            Self::Claim(_) if !self.covers(task) => Err(Refusal::ClaimEnded(task.id.clone())),
            _ => Err(task.clone().unavailable()),
        }
    }
}
