//! Which team a call is about, and who makes it.

use std::time::Duration;

use agents::Caller;
use repo_context::Repo;
use state_file::Env;

use crate::warnings::Warnings;
use crate::{AgentId, Error, Member, NewTeam, Refusal, Store, Team, TeamName};

/// Names the team, where no flag does.
pub const TEAM_VARIABLE: &str = "OPENCODE_TEAM_NAME";
const AGENT_VARIABLE: &str = "OPENCODE_AGENT_ID";

/// The surroundings of one call from a front end, and what its user said beyond them.
///
/// ```
/// use team_store::{Env, NewTeam, Repo, Scope};
///
/// let project = tempfile::tempdir()?;
/// let env = Env::from_iter([("SIDEWIRE_AGENT", "ann")]);
/// let scope = Scope::new(&env, &Repo::find(&env, project.path())?)?;
/// scope.store().create(&"shop".parse()?, NewTeam::led_by(scope.member()?))?;
///
/// assert_eq!(scope.team()?.config()?.leader, "ann");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Scope {
    repo: Repo,
    store: Store,
    warnings: Warnings,
    team: Option<String>,
    caller: Caller,
}

impl Scope {
    /// A call that is made in `repo`, with the variables of `env`.
    ///
    /// # Errors
    /// As for [`Store::of_repo`].
    pub fn new(env: &Env, repo: &Repo) -> Result<Self, Error> {
        let warnings = Warnings::default();
        let mut store = Store::of_repo(env, repo)?.warn_to(&warnings);
        store.env = env.clone();
        Ok(Self { repo: repo.clone(), store, warnings, team: None, caller: Caller::new(env, repo) })
    }

    /// Sets the team that the user named, as with `--team`.
    pub fn in_team(self, name: Option<&str>) -> Self {
        Self { team: name.map(str::to_owned), ..self }
    }

    /// Sets the name that the user gave, as with `--as`.
    pub fn acting_as(self, name: Option<&str>) -> Self {
        Self { caller: self.caller.named(name), ..self }
    }

    /// Sets how long to wait for each lock: see [`Store::lock_timeout`].
    pub fn lock_timeout(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.store.limits.each_lock = limit.into();
        self
    }

    /// The project's store.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The team that was named, else `$OPENCODE_TEAM_NAME`, else the one that the project was set up
    /// with if this store has it, else the only one.
    ///
    /// # Errors
    /// Refuses if there is no such team, or none at all. [`Error::AmbiguousTeam`] if nothing says
    /// which of several is meant.
    pub fn team(&self) -> Result<Team, Error> {
        if let Some(name) = self.team.clone().or_else(|| self.store.env.text(TEAM_VARIABLE)) {
            return self.store.team(&name.parse()?);
        }
        let Some(name) = self.repo.team()? else { return self.store.only_team() };
        match self.store.team(&name.parse()?) {
            Err(Error::Refused(Refusal::NoSuchTeam(_))) => self.store.only_team(),
            found => found,
        }
    }

    /// Makes the team that was named, or one that is called after the project if there is none at all.
    ///
    /// # Errors
    /// If it cannot be made.
    pub fn create_team_if_absent(&self) -> Result<(), Error> {
        let name = match self.team() {
            Err(Error::Refused(Refusal::NoSuchTeam(name))) => name.parse()?,
            Err(Error::Refused(Refusal::NoTeams(_))) => team_name_for(&self.repo)?,
            _ => return Ok(()),
        };
        match self.store.create(&name, NewTeam::led_by(Member::new(&"lead".parse()?))) {
            Ok(_) | Err(Error::Refused(Refusal::TeamExists(_))) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// A team that has `agent` as a member: that of [`team`](Self::team) if it does, else the first.
    ///
    /// # Errors
    /// If the store cannot be listed.
    pub fn team_of(&self, agent: &AgentId) -> Result<Option<Team>, Error> {
        let has_member = |team: &Team| team.config().is_ok_and(|it| it.has_member(agent.as_str()));
        Ok(self.team().into_iter().chain(self.store.teams()?).find(has_member))
    }

    /// The name that was given, else `$OPENCODE_AGENT_ID`, else `$SIDEWIRE_AGENT`, else that of the
    /// caller's agent session, which is given one if it has none yet.
    ///
    /// # Errors
    /// [`Error::NoCaller`] for a person or a script that has not said who it is.
    pub fn caller(&self) -> Result<AgentId, Error> {
        self.caller.name_or_assign(Some(AGENT_VARIABLE))?.ok_or(Error::NoCaller)?.parse()
    }

    /// The caller, as it would appear on a roster.
    ///
    /// # Errors
    /// As for [`caller`](Self::caller).
    pub fn member(&self) -> Result<Member, Error> {
        Ok(Member::from_env(&self.caller()?, &self.store.env))
    }

    /// The warnings that calls on [`store`](Self::store) and its teams have given since the last time.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }
}

/// The name for a project's first team.
///
/// # Errors
/// None, as only characters that a name may have are kept.
pub fn team_name_for(repo: &Repo) -> Result<TeamName, Error> {
    let project = repo.name();
    let words = project.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if name.is_empty() { "agents".parse() } else { name[..name.len().min(60)].parse() }
}
