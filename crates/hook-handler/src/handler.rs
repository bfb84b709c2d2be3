use std::path::Path;
use std::time::Duration;

use agent_formats::{Client, Event};
use agents::Agents;
use repo_context::Repo;
use state_file::Env;
use team_store::{Scope, Team};
use until::Until;

use crate::{Error, Parcel, Response, arrival, response, waiter};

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
    /// Codex does not set `$CLAUDE_PROJECT_DIR`, so there that variable is another agent's.
    ///
    /// # Errors
    ///
    /// If an outage hides which project that is.
    pub fn for_event(env: &Env, working_dir: &Path, event: &Event) -> Result<Self, Error> {
        let started_in = env.path("CLAUDE_PROJECT_DIR").filter(|_| event.client != Client::Codex);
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

    /// Does what a hook event calls for, and gives the reply to print.
    ///
    /// | Event | What happens |
    /// |---|---|
    /// | any | what the agent is doing is recorded, and its reservations are renewed |
    /// | a session's start | it gets its name, joins the team, and is told who else is here |
    /// | an edit | it is refused if another agent has reserved the path |
    /// | a prompt, a tool call, a turn's end | it gets its alerts or its mail |
    ///
    /// This cannot fail: a step that does is a warning, and the others still happen.
    pub fn respond(&self, event: &Event) -> Response {
        response::respond(self, event)
    }

    /// Becomes the waiter of the agent that sent `event`, in place of any earlier one.
    ///
    /// For Claude Code this returns as soon as the agent is idle and something has come for it.
    /// Codex cannot be woken by a hook, so it is given a fixed prompt when that is safe, which
    /// makes it run the hook that delivers, and goes on waiting.
    ///
    /// `None` means that there is nothing to deliver: the agent is headless or has gone, a newer
    /// waiter has taken over, or `until` has ended the wait.
    ///
    /// # Errors
    ///
    /// If the agent cannot be named, or its waiter's lock cannot be taken.
    pub fn wait(&self, event: &Event, until: &Until) -> Result<Option<Parcel>, Error> {
        waiter::wait(self, event, until)
    }

    /// The name of the agent whose client is the process `client_pid`, such as the parent of an MCP
    /// server. It is the name that the agent has in its hooks and its shell. Ask on every call,
    /// since `/clear` changes the session. An agent that has no name is given one, and joins the
    /// team.
    ///
    /// `codex_session` is the `sessionId`, else the `threadId`, that Codex sends with a call.
    ///
    /// # Errors
    ///
    /// If the names or the roster cannot be read or written.
    pub fn identify(&self, client_pid: u32, codex_session: Option<&str>) -> Result<String, Error> {
        arrival::identify_client(self, client_pid, codex_session)
    }

    /// Whether agents get a record here. Outside git only a folder that was set up is a project:
    /// making one of, say, the home directory would draw in everything below it.
    pub(crate) fn keeps_records(&self) -> bool {
        self.repo.common_git_dir().is_some() || self.repo.state_dir().is_dir()
    }

    /// The team whose inboxes the agents use, unless the project has none.
    pub(crate) fn team(&self) -> Result<Option<Team>, Error> {
        match Scope::new(&self.env, &self.repo).lock_timeout(LOCK_WAIT).team() {
            Ok(team) => Ok(Some(team)),
            Err(team_store::Error::Refused(_) | team_store::Error::AmbiguousTeam(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}
