use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use agents::Agents;
use liveness::Life;
use repo_context::Repo;
use state_file::Env;

use crate::locking::Limits;
use crate::warnings::Warnings;
use crate::{Error, NewTeam, Refusal, Team, TeamName, Timestamp};

const PROJECT_MARKERS: &[&str] = &[".git", "package.json", "opencode.json", ".opencode"];
const IN_PROJECT: &str = ".opencode/opencode-teams";

/// A directory of teams. It need not exist until the first is created.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    pub(crate) limits: Limits,
    pub(crate) warnings: Option<Warnings>,
    /// The agents of the project that the store was found from.
    names: Option<Arc<Agents>>,
    /// The variables of the caller that it was found for.
    pub(crate) env: Env,
    clock: fn() -> SystemTime,
}

impl Store {
    /// The store in `root`. It belongs to no project, and so cannot tell whether an agent has gone.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        let limits = Limits::default();
        Self {
            root: root.into(),
            limits,
            warnings: None,
            names: None,
            env: Env::empty(),
            clock: SystemTime::now,
        }
    }

    /// The store of the project around the absolute directory `working_dir`: see
    /// [`of_repo`](Self::of_repo).
    pub fn from_env(env: &Env, working_dir: &Path) -> Self {
        Self::of_repo(env, &Repo::find_or_guess(env, working_dir))
    }

    /// `$OPENCODE_TEAMS_DIR`, else `.opencode/opencode-teams` in `$OPENCODE_PROJECT_ROOT` or in the
    /// project. The worktrees of a repository share one store, unless one has its own already.
    ///
    /// In an outage it is taken to be in the project's root. A caller that will write should use
    /// [`try_of_repo`](Self::try_of_repo).
    pub fn of_repo(env: &Env, repo: &Repo) -> Self {
        let in_root = |_| Self::in_project(repo, &repo.root().join(IN_PROJECT));
        Self::try_of_repo(env, repo).unwrap_or_else(in_root)
    }

    /// As [`of_repo`](Self::of_repo), but never a guess.
    ///
    /// # Errors
    /// If an outage hides where the store may be.
    pub fn try_of_repo(env: &Env, repo: &Repo) -> Result<Self, Error> {
        let root = match (env.path("OPENCODE_TEAMS_DIR"), env.path("OPENCODE_PROJECT_ROOT")) {
            (Some(root), _) => root,
            (None, Some(project)) => project.join(IN_PROJECT),
            (None, None) => {
                let nearest = repo.nearest(PROJECT_MARKERS)?.unwrap_or(repo.working_dir());
                repo.store_base(IN_PROJECT, nearest)?.join(IN_PROJECT)
            }
        };
        Ok(Self::in_project(repo, &root))
    }

    fn in_project(repo: &Repo, root: &Path) -> Self {
        Self { names: Some(Arc::new(Agents::of(repo))), ..Self::at(repo.working_dir().join(root)) }
    }

    /// Sets how long to wait for each lock. By default a wait with a deadline keeps to that, and any
    /// other call gives up after ten seconds in which those ahead of it have changed nothing.
    #[must_use]
    pub fn lock_timeout(mut self, limit: Duration) -> Self {
        self.limits.each_lock = Some(limit);
        self
    }

    /// Sets where the warnings of every call go. By default nobody hears of them.
    #[must_use]
    pub(crate) fn warn_to(self, warnings: &Warnings) -> Self {
        Self { warnings: Some(warnings.clone()), ..self }
    }

    /// Sets where stored times come from. The default is the system's clock.
    #[must_use]
    pub fn with_clock(self, clock: fn() -> SystemTime) -> Self {
        Self { clock, ..self }
    }

    /// The directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Every team, by name.
    ///
    /// # Errors
    /// If the directory cannot be listed.
    pub fn teams(&self) -> Result<Vec<Team>, Error> {
        let entries = state_file::list_dir(&self.root.join("teams"))?;
        let names = entries.iter().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let teams = names.map(|name| Team::new(self.clone(), name));
        Ok(teams.filter(|team| !matches!(team.require(), Err(Error::Refused(_)))).collect())
    }

    /// The team of this name.
    ///
    /// # Errors
    /// Refuses a name that no team has.
    pub fn team(&self, name: &TeamName) -> Result<Team, Error> {
        let team = Team::new(self.clone(), name.clone());
        team.require().map(|()| team)
    }

    /// The only team there is.
    ///
    /// # Errors
    /// Refuses if there is none, and fails with [`Error::AmbiguousTeam`] if there are several.
    pub fn only_team(&self) -> Result<Team, Error> {
        match self.teams()?.as_slice() {
            [] => Err(Refusal::NoTeams(self.root.clone()).into()),
            [team] => Ok(team.clone()),
            teams => Err(Error::AmbiguousTeam(teams.iter().map(|t| t.name().clone()).collect())),
        }
    }

    /// Creates a team. Of racing callers one succeeds.
    ///
    /// # Errors
    /// Refuses a name that is taken.
    pub fn create(&self, name: &TeamName, new: NewTeam) -> Result<Team, Error> {
        let team = Team::new(self.clone(), name.clone());
        crate::lifecycle::create(&team, &new.into_config(name.clone(), self.now())).map(|()| team)
    }

    /// The variables of the caller, if the store came from a [`Scope`](crate::Scope).
    pub fn env(&self) -> &Env {
        &self.env
    }

    /// Where its warnings go, if anyone hears of them.
    pub fn warnings(&self) -> Option<&Warnings> {
        self.warnings.as_ref()
    }

    /// The time to store.
    pub fn now(&self) -> Timestamp {
        (self.clock)().into()
    }

    /// Whether the session of the agent with this name goes on.
    pub fn life_of(&self, agent: &str) -> Life {
        self.names.as_ref().map_or(Life::Unknown, |names| names.life(agent))
    }

    /// Keeps a sentence for [`Scope::take_warnings`](crate::Scope::take_warnings).
    pub fn warn(&self, warning: impl Display) {
        self.warn_each([warning]);
    }

    /// As [`warn`](Self::warn), for several.
    pub fn warn_each(&self, each: impl IntoIterator<Item = impl Display>) {
        if let Some(warnings) = &self.warnings {
            each.into_iter().for_each(|warning| warnings.add(warning));
        }
    }
}
