use std::path::Path;
use std::time::Duration;

use agent_formats::{Client, HookEvent};
use agents::Agents;
use repo_context::Repo;
use reservations::Reservations;
use state_file::Env;
use team_store::{Scope, Team};

use crate::Error;

/// A hook holds up its agent, so it gives up on a lock early. What it leaves waits for the next.
const LOCK_WAIT: Duration = Duration::from_secs(2);

/// Serves the hooks of one repository's agents.
#[derive(Clone, Debug)]
pub struct Handler {
    pub(crate) env: Env,
    pub(crate) repo: Repo,
    pub(crate) agents: Agents,
}

impl Handler {
    /// The handler for `repo`. Reads nothing yet.
    pub fn new(env: &Env, repo: &Repo) -> Self {
        Self { env: env.clone(), repo: repo.clone(), agents: Agents::of(repo) }
    }

    /// That of the repository that a hook event is about.
    ///
    /// An agent belongs to the project in which it was started, wherever its shell has gone since.
    /// Only Claude Code sets `$CLAUDE_PROJECT_DIR`. Elsewhere that variable is another agent's.
    ///
    /// # Errors
    ///
    /// If an outage hides which project that is.
    pub fn for_event(env: &Env, working_dir: &Path, event: &HookEvent) -> Result<Self, Error> {
        let started_in =
            env.path("CLAUDE_PROJECT_DIR").filter(|_| event.client == Client::ClaudeCode);
        // That may have been a worktree, which has since been removed.
        let started_in = started_in.filter(|dir| working_dir.join(dir).is_dir());
        let dir = started_in.or_else(|| event.cwd.clone());
        let dir = dir.map_or_else(|| working_dir.to_owned(), |dir| working_dir.join(dir));
        Ok(Self::new(env, &Repo::find(env, dir)?))
    }

    /// The repository that it serves.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// Whether agents get a record here. Outside git only a folder that was set up is a project:
    /// making one of, say, the home directory would draw in everything below it.
    pub(crate) fn keeps_records(&self) -> bool {
        self.repo.common_git_dir().is_some() || self.repo.state_dir().is_dir()
    }

    pub(crate) fn signal_log(
        &self,
        agent: &str,
    ) -> Result<signal_writer::Log, signal_writer::Error> {
        signal_writer::Project::from_env(&self.env, self.repo.worktree())?.log(agent)
    }

    pub(crate) fn reservations(&self) -> Reservations {
        Reservations::of(&self.env, &self.repo)
    }

    /// The team whose inboxes the agents use, unless the project has none.
    pub(crate) fn team(&self) -> Result<Option<Team>, Error> {
        match Scope::new(&self.env, &self.repo)?.lock_timeout(LOCK_WAIT).team() {
            Ok(team) => Ok(Some(team)),
            Err(team_store::Error::Refused(_) | team_store::Error::AmbiguousTeam(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}
