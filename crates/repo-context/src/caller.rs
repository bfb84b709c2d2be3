use state_file::Env;

use crate::session::client_session_id;
use crate::{Error, Named, Newcomer, Repo, agent_process, session_id};

const AGENT_VARIABLE: &str = "SIDEWIRE_AGENT";

/// Whoever is asking: an agent, a script or a person.
#[derive(Clone, Debug)]
#[must_use]
pub struct Caller {
    env: Env,
    repo: Repo,
    name: Option<String>,
    session: Option<String>,
}

impl Caller {
    /// The caller that `env` describes.
    pub fn new(env: &Env, repo: &Repo) -> Self {
        Self { env: env.clone(), repo: repo.clone(), name: None, session: None }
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
    /// An agent that only inherited `$SIDEWIRE_AGENT` from the one that started it has its own.
    ///
    /// # Errors
    ///
    /// If the record of the session's name cannot be read.
    pub fn name(&self, store_variable: Option<&str>) -> Result<Option<String>, Error> {
        if let Some(name) = self.name.clone().or_else(|| self.env.text(store_variable?)) {
            return Ok(Some(name));
        }
        Ok(match (self.env.text(AGENT_VARIABLE), self.agent()?) {
            (Some(variable), Some(agent)) if !agent.was_refused(&variable) => Some(variable),
            (_, Some(agent)) => Some(agent.name.to_string()),
            (variable, None) => variable,
        })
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
        let newcomer = Newcomer::new(session).process(agent_process(&self.env));
        Ok(Some(self.repo.names().assign(&newcomer)?.name.to_string()))
    }

    /// The record of the caller's session, if it has been given a name.
    ///
    /// # Errors
    ///
    /// If that record cannot be read.
    pub fn agent(&self) -> Result<Option<Named>, Error> {
        match self.own_session() {
            Some(session) => self.repo.names().of_session(&session),
            None => Ok(None),
        }
    }

    /// The client's variable comes before `$CLAUDE_SESSION_ID` here. No client overwrites that one,
    /// so in an agent that another started it may still hold the other's id.
    fn own_session(&self) -> Option<String> {
        self.session.clone().or_else(|| client_session_id(&self.env)).or_else(|| self.session_id())
    }
}
