//! Where a call is made, and by whom.

use std::path::PathBuf;
use std::time::Duration;

use hook_handler::Handler;
use liveness::Process;
use repo_context::Repo;
use reservations::Reservations;
use state_file::Env;
use task_board::{Authority, TaskId};
use team_store::{AgentId, Scope, Team};
use until::Until;

use crate::calls::Ticket;
use crate::reply::Failure;

const DEFAULT_WAIT_SECS: f64 = 50.0;

/// Claude Code moves a call to the background after two minutes.
const MAX_WAIT_SECS: f64 = 110.0;

/// What is the same for every call.
#[derive(Debug)]
pub(crate) struct Surroundings {
    env: Env,
    working_dir: PathBuf,
    /// The process that started this server, which is the agent.
    client: Process,
}

/// One call's view of the project. Nothing is kept from call to call, so that a later
/// `sidewire init`, or a `/clear`, is seen at once.
#[derive(Debug)]
pub(crate) struct Context<'a> {
    pub(crate) env: &'a Env,
    pub(crate) repo: Repo,
    pub(crate) client: &'a Process,
    pub(crate) ticket: Ticket,
    scope: Scope,
    codex_session: Option<String>,
}

impl Surroundings {
    pub(crate) fn new(env: Env, working_dir: PathBuf) -> Self {
        let parent = std::os::unix::process::parent_id();
        let client = Process::find(parent).unwrap_or_else(|| Process::with_pid(parent));
        Self { env, working_dir, client }
    }
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        surroundings: &'a Surroundings,
        codex_session: Option<String>,
        ticket: Ticket,
    ) -> Result<Self, Failure> {
        let Surroundings { env, working_dir, client } = surroundings;
        let repo = Repo::find(env, working_dir)?;
        Ok(Self { scope: Scope::new(env, &repo)?, env, repo, client, ticket, codex_session })
    }

    /// The caller's name. A new caller is given one and joins the team, so this may write.
    pub(crate) fn caller(&self) -> Result<AgentId, Failure> {
        let name = Handler::new(self.env, &self.repo)
            .identify(self.client.pid(), self.codex_session.as_deref())?;
        // A call shows that the agent is working, as a hook's event does. A store that cannot be
        // read must not fail a call that is about something else.
        let events = self.reservations().renew(&name).unwrap_or_default();
        notices::of_reservations(self.env, &self.repo, &events);
        Ok(name.parse()?)
    }

    /// The caller's right to finish `task`, which may be that of the worker that started it.
    pub(crate) fn authority(&self, task: &TaskId) -> Result<Authority, Failure> {
        Ok(Authority::of(&self.scope.clone().acting_as(Some(self.caller()?.as_str())), task)?)
    }

    pub(crate) fn agents(&self) -> Result<status_board::Listing, agents::Error> {
        status_board::agents_in(self.env, &self.repo)
    }

    pub(crate) fn reservations(&self) -> Reservations {
        Reservations::of(self.env, &self.repo)
    }

    pub(crate) fn team(&self) -> Result<Team, Failure> {
        let hint = |cause| Failure::new(format!("{cause}; ask your user to run `sidewire init`"));
        self.scope.team().map_err(hint)
    }

    /// The wait that a tool's arguments ask for. Giving a time asks for one too.
    pub(crate) fn wait(
        &self,
        wait: bool,
        timeout_secs: Option<f64>,
    ) -> Result<Option<Until>, Failure> {
        (wait || timeout_secs.is_some()).then(|| self.until(timeout_secs)).transpose()
    }

    /// A wait that ends in time for every client, and when the call is cancelled.
    pub(crate) fn until(&self, timeout_secs: Option<f64>) -> Result<Until, Failure> {
        let limit = wait_limit(timeout_secs)?;
        if !self.ticket.begin_waiting() {
            return Err(Failure::new("too many calls are waiting; let one of them end first"));
        }
        Ok(Until::after(limit).or_cancelled(&self.ticket.cancel))
    }

    pub(crate) fn take_warnings(&self) -> Vec<String> {
        self.scope.take_warnings()
    }
}

/// The value of the argument `name`, as a duration.
pub(crate) fn seconds(name: &str, value: f64) -> Result<Duration, Failure> {
    Duration::try_from_secs_f64(value).map_err(|_| Failure::new(format!("{name} is out of range")))
}

fn wait_limit(timeout_secs: Option<f64>) -> Result<Duration, Failure> {
    seconds("timeout_secs", timeout_secs.unwrap_or(DEFAULT_WAIT_SECS).min(MAX_WAIT_SECS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_lasts_50_seconds_by_default_and_110_at_most() {
        let limit = |asked| wait_limit(asked).ok().map(|limit| limit.as_secs());
        let asked = [None, Some(0.0), Some(109.0), Some(111.0), Some(1e30), Some(-1.0)];
        assert_eq!(asked.map(limit), [Some(50), Some(0), Some(109), Some(110), Some(110), None]);
    }
}
