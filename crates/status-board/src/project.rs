use std::path::{Path, PathBuf};
use std::time::Duration;

use repo_context::Repo;
use state_file::{Env, list_dir};
use swarm_verify::Session;
use tmp_state::Tmp;
use workflow_state::Workflow;

/// Where orchestrators keep their sessions, within a project.
const SWARM_DIRS: [&str; 2] = ["tmp/swarm", "tmp/mux"];

/// A view gives up on a team's lock well before a writer would.
const LOCK_WAIT: Duration = Duration::from_secs(1);

/// All the stores, as they are found from one working directory.
#[derive(Clone, Debug)]
pub struct Project {
    pub(crate) env: Env,
    pub(crate) working_dir: PathBuf,
    pub(crate) repo: Repo,
    other_swarms: Vec<PathBuf>,
}

impl Project {
    /// The project of `working_dir`, an absolute path. Writes nothing.
    pub fn from_env(env: &Env, working_dir: impl Into<PathBuf>) -> Self {
        Self::of(env, Repo::find(env, working_dir))
    }

    /// The stores of a project that has already been found.
    pub fn of(env: &Env, repo: Repo) -> Self {
        let working_dir = repo.working_dir().to_owned();
        Self { env: env.clone(), working_dir, repo, other_swarms: Vec::new() }
    }

    /// Adds a swarm session to those under `tmp/swarm` and `tmp/mux`.
    #[must_use]
    pub fn with_swarm(mut self, dir: impl AsRef<Path>) -> Self {
        self.other_swarms.push(self.working_dir.join(dir));
        self
    }

    /// The git top level, else the working directory.
    pub(crate) fn root(&self) -> &Path {
        self.repo.worktree()
    }

    /// Each session once, and an error for each place that cannot be searched.
    pub(crate) fn swarms(&self) -> Vec<Result<Session, state_file::Error>> {
        let (mut sessions, mut errors): (Vec<_>, _) =
            (self.other_swarms.iter().map(Session::new).collect(), Vec::new());
        let mut bases = vec![self.root(), &self.working_dir];
        bases.dedup();
        for parent in bases.into_iter().flat_map(|base| SWARM_DIRS.map(|dir| base.join(dir))) {
            let entries = list_dir(&parent).map_err(|error| errors.push(error));
            let found = entries.into_iter().flatten().map(|entry| Session::new(entry.path()));
            sessions.extend(found.filter(|session| session.signals_dir().is_dir()));
        }
        let identity =
            |session: &Session| session.dir().canonicalize().unwrap_or(session.dir().into());
        sessions.sort_by_cached_key(identity);
        sessions.dedup_by_key(|session| identity(session));
        sessions.into_iter().map(Ok).chain(errors.into_iter().map(Err)).collect()
    }

    pub(crate) fn decks(&self) -> deck_monitor::Project {
        deck_monitor::Project::from_env(&self.env, &self.working_dir)
    }

    pub(crate) fn teams(&self) -> team_store::Store {
        team_store::Store::from_env(&self.env, &self.working_dir).lock_timeout(LOCK_WAIT)
    }

    pub(crate) fn tmp(&self) -> Tmp {
        Tmp::from_env(&self.env)
    }

    pub(crate) fn workflow(&self) -> Workflow {
        Workflow::from_env(&self.env, &self.working_dir)
    }

    /// A path as it would be typed in the working directory.
    pub(crate) fn shown(&self, path: &Path) -> String {
        match path.strip_prefix(&self.working_dir).unwrap_or(path) {
            here if here.as_os_str().is_empty() => ".".to_owned(),
            path => path.display().to_string(),
        }
    }
}
