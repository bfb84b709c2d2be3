use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use repo_context::Repo;
use reservations::Reservations;
use state_file::Env;
use swarm_verify::{Session, Sessions};
use tmp_state::Tmp;
use workflow_state::Workflow;

/// A view gives up on a team's lock well before a writer would.
const LOCK_WAIT: Duration = Duration::from_secs(1);

/// All the stores, as they are found from one working directory.
#[derive(Clone, Debug)]
pub struct Project {
    pub(crate) env: Env,
    pub(crate) repo: Repo,
    other_swarms: Vec<PathBuf>,
}

impl Project {
    /// The stores of `repo`. Reads nothing yet.
    pub fn of(env: &Env, repo: Repo) -> Self {
        Self { env: env.clone(), repo, other_swarms: Vec::new() }
    }

    /// Adds a swarm's directory to those under `tmp/swarm` and `tmp/mux`.
    #[must_use]
    pub fn with_swarm(mut self, dir: impl AsRef<Path>) -> Self {
        self.other_swarms.push(self.repo.working_dir().join(dir));
        self
    }

    pub(crate) fn reservations(&self) -> Reservations {
        Reservations::of(&self.env, &self.repo)
    }

    /// Each swarm once, and an error for each place that cannot be searched.
    pub(crate) fn swarms(&self) -> Vec<Result<Session, state_file::Error>> {
        let given = self.other_swarms.iter();
        let given = given.map(|dir| Ok(Session::from_env(&self.env, self.repo.working_dir(), dir)));
        let mut sessions: Vec<_> =
            given.chain(Sessions::of(&self.env, &self.repo).find()).collect();
        let mut seen = HashSet::new();
        sessions.retain(|found| match found {
            Ok(session) => {
                seen.insert(session.dir().canonicalize().unwrap_or(session.dir().into()))
            }
            Err(_) => true,
        });
        sessions
    }

    pub(crate) fn decks(&self) -> Result<deck_monitor::Project, deck_monitor::Error> {
        deck_monitor::Project::of_repo(&self.env, &self.repo)
    }

    pub(crate) fn team_store(&self) -> Result<team_store::Store, team_store::Error> {
        Ok(team_store::Store::of_repo(&self.env, &self.repo)?.lock_timeout(LOCK_WAIT))
    }

    pub(crate) fn teams(&self) -> Result<Vec<team_store::Team>, team_store::Error> {
        self.team_store()?.teams()
    }

    pub(crate) fn channels(&self) -> Vec<interband::Channel> {
        interband::Store::from_env(&self.env).and_then(|store| store.channels()).unwrap_or_default()
    }

    pub(crate) fn tmp(&self) -> Tmp {
        Tmp::from_env(&self.env)
    }

    pub(crate) fn workflow(&self) -> Workflow {
        Workflow::from_env(&self.env, self.repo.working_dir())
    }

    /// A path as it would be typed in the working directory.
    pub(crate) fn shown(&self, path: &Path) -> String {
        match path.strip_prefix(self.repo.working_dir()).unwrap_or(path) {
            here if here.as_os_str().is_empty() => ".".to_owned(),
            path => path.display().to_string(),
        }
    }
}
