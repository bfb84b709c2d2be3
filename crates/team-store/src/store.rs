use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use locks::Wait;
use state_file::Env;

use crate::{Error, NewTeam, Refusal, Team, TeamName, Timestamp};

const PROJECT_MARKERS: &[&str] = &[".git", "package.json", "opencode.json", ".opencode"];

/// A directory of teams. It need not exist until the first is created.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
    pub(crate) wait: Wait,
    clock: fn() -> SystemTime,
}

impl Store {
    /// The store in `root`.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            wait: Wait::UpTo(Duration::from_secs(10)),
            clock: SystemTime::now,
        }
    }

    /// The store that opencode-teams would use in the absolute directory `working_dir`:
    /// `$OPENCODE_TEAMS_DIR`, else `.opencode/opencode-teams` in `$OPENCODE_PROJECT_ROOT` or the
    /// nearest project.
    pub fn from_env(env: &Env, working_dir: &Path) -> Self {
        let nearest =
            || state_file::nearest(working_dir, PROJECT_MARKERS).unwrap_or(working_dir).to_owned();
        let project = || env.path("OPENCODE_PROJECT_ROOT").unwrap_or_else(nearest);
        let in_project = || project().join(".opencode/opencode-teams");
        Self::at(working_dir.join(env.path("OPENCODE_TEAMS_DIR").unwrap_or_else(in_project)))
    }

    /// Sets how long to wait for each lock. The default is ten seconds.
    #[must_use]
    pub fn lock_timeout(self, limit: Duration) -> Self {
        Self { wait: Wait::UpTo(limit), ..self }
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
    pub fn teams(&self) -> Result<Vec<Team>, Error> {
        let entries = state_file::list_dir(&self.root.join("teams"))?;
        let names = entries.iter().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let teams = names.map(|name| Team::new(self.clone(), name));
        Ok(teams.filter(|team| !matches!(team.require(), Err(Error::Refused(_)))).collect())
    }

    /// The team of this name.
    pub fn team(&self, name: &TeamName) -> Result<Team, Error> {
        let team = Team::new(self.clone(), name.clone());
        team.require().map(|()| team)
    }

    /// The only team there is.
    pub fn only_team(&self) -> Result<Team, Error> {
        match self.teams()?.as_slice() {
            [] => Err(Refusal::NoTeams(self.root.clone()).into()),
            [team] => Ok(team.clone()),
            teams => Err(Error::AmbiguousTeam(teams.iter().map(|t| t.name().clone()).collect())),
        }
    }

    /// Creates a team. Of racing callers one succeeds.
    pub fn create(&self, name: &TeamName, new: NewTeam) -> Result<Team, Error> {
        let team = Team::new(self.clone(), name.clone());
        team.create(&new.into_config(name.clone(), self.now())).map(|()| team)
    }

    pub(crate) fn now(&self) -> Timestamp {
        (self.clock)().into()
    }
}
