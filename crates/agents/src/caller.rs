use agent_formats::StatusFile;
use repo_context::Repo;
use state_file::Env;

use crate::environment::{client_session_id, nearest_client};
use crate::{AgentRecord, Agents, Error, Newcomer, session_id};

const AGENT_VARIABLE: &str = "SIDEWIRE_AGENT";

/// Whoever is asking: an agent, a script or a person.
#[derive(Clone, Debug)]
#[must_use]
pub struct Caller {
    env: Env,
    agents: Agents,
    name: Option<String>,
    session: Option<String>,
}

impl Caller {
    /// The caller that `env` describes.
    pub fn new(env: &Env, repo: &Repo) -> Self {
        Self { env: env.clone(), agents: Agents::of(repo), name: None, session: None }
    }

    /// Sets the name that the caller gave, as with `--as`.
    pub fn named(mut self, name: Option<&str>) -> Self {
        self.name = name.map(str::to_owned);
        self
    }

    /// Sets the session id that the caller gave, as with `--session` or in the JSON of a hook.
    pub fn in_session(mut self, id: Option<&str>) -> Self {
        self.session = id.filter(|id| !id.is_empty()).map(str::to_owned);
        self
    }

    /// The id that was given, else that of [`session_id`].
    pub fn session_id(&self) -> Option<String> {
        self.session.clone().or_else(|| session_id(&self.env))
    }

    /// The caller's name: the one that it gave, else the value of `store_variable` (such as
    /// `OPENCODE_AGENT_ID`), else `$SIDEWIRE_AGENT`, else the name that its session was given.
    /// A person has none. Writes nothing.
    ///
    /// An agent that only inherited a variable from the one that started it has its own.
    ///
    /// # Errors
    ///
    /// If the record of the session's name cannot be read.
    pub fn name(&self, store_variable: Option<&str>) -> Result<Option<String>, Error> {
        if self.name.is_some() {
            return Ok(self.name.clone());
        }
        let agent = self.agent()?;
        let is_inherited = |name: &str| agent.as_ref().is_some_and(|it| it.was_refused(name));
        let variables = store_variable.into_iter().chain([AGENT_VARIABLE]);
        let chosen = variables.filter_map(|it| self.env.text(it)).find(|name| !is_inherited(name));
        Ok(chosen.or_else(|| Some(agent?.name.to_string())))
    }

    /// As [`name`](Self::name), but an agent session that has no name yet is given one.
    ///
    /// # Errors
    ///
    /// If the names cannot be read or written.
    pub fn name_or_assign(&self, store_variable: Option<&str>) -> Result<Option<String>, Error> {
        if let Some(name) = self.name(store_variable)? {
            return Ok(Some(name));
        }
        let Some(session) = self.own_session() else {
            return Ok(None);
        };
        let process = nearest_client(&self.env).map(|(_, process)| process);
        // With no hooks, only its status file shows that Claude Code has moved to this session.
        let status = process.as_ref().and_then(|it| StatusFile::of_pid(&self.env, it.pid()));
        let has_moved = status.is_some_and(|status| status.session_id == session);
        let mut newcomer = Newcomer::new(session).process(process);
        if has_moved {
            newcomer = newcomer.replacing_session();
        }
        Ok(Some(self.agents.assign(&newcomer)?.name.to_string()))
    }

    /// The record of the caller's session, if it has been given a name.
    ///
    /// # Errors
    ///
    /// If that record cannot be read.
    pub fn agent(&self) -> Result<Option<AgentRecord>, Error> {
        match self.own_session() {
            Some(session) => self.agents.of_session(&session),
            None => Ok(None),
        }
    }

    /// The client's variable comes before `$CLAUDE_SESSION_ID` here. No client overwrites that one,
    /// so in an agent that another started it may still hold the other's id.
    fn own_session(&self) -> Option<String> {
        if self.session.is_some() {
            return self.session.clone();
        }
        let id = client_session_id(&self.env).or_else(|| self.session_id())?;
        // A subagent of Codex has a thread of its own, in the session of its parent.
        let is_thread = self.env.text("CODEX_THREAD_ID").is_some_and(|thread| thread == id);
        Some(self.env.text("CODEX_SESSION_ID").filter(|_| is_thread).unwrap_or(id))
    }
}
