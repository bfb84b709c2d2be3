use std::path::PathBuf;

use interband::{Channel, Store};
use repo_context::Repo;
use state_file::{Env, Name};
use tmp_state::{Tmp, Until};

use crate::Error;

const DIR: &str = ".clavain";

/// Where workflow state is kept, as seen from one working directory.
#[derive(Clone, Debug)]
#[must_use]
pub struct Workflow {
    pub(crate) env: Env,
    pub(crate) working_dir: PathBuf,
    pub(crate) session: Option<Name>,
    pub(crate) tmp: Tmp,
    pub(crate) until: Until,
}

impl Workflow {
    /// The state that the shell hooks would use in `working_dir`, an absolute path. Touches nothing.
    ///
    /// `env` gives `HOME`, `PATH`, `SIDEWIRE_TMP`, `CLAVAIN_CHECKPOINT_FILE` and interband's root.
    pub fn from_env(env: &Env, working_dir: impl Into<PathBuf>) -> Self {
        Self {
            env: env.clone(),
            working_dir: working_dir.into(),
            session: None,
            tmp: Tmp::from_env(env),
            until: Until::forever(),
        }
    }

    /// Acts for this session of the agent.
    pub fn with_session(mut self, session: Name) -> Self {
        self.session = Some(session);
        self
    }

    /// Ends each wait for a lock at `until`, if that comes before the usual 30 seconds are over.
    pub fn until(mut self, until: &Until) -> Self {
        self.until = until.clone();
        self
    }

    /// The nearest `.clavain` up to the top of this worktree, else the place for one at that top.
    /// Outside git it is the working directory's, or that of a project that was set up. The
    /// `~/.clavain` above is no project's.
    ///
    /// # Errors
    ///
    /// If a folder on the way cannot be looked at.
    pub fn dir(&self) -> Result<PathBuf, Error> {
        let repo = self.repo()?;
        let top = match repo.git_top() {
            Some(top) => top.to_owned(),
            None => repo.store_base(DIR, &self.working_dir)?,
        };
        let within = self.working_dir.ancestors().take_while(|dir| dir.starts_with(&top));
        for dir in within.map(|dir| dir.join(DIR)) {
            if state_file::probe(&dir)?.is_some_and(|found| found.is_dir()) {
                return Ok(dir);
            }
        }
        Ok(top.join(DIR))
    }

    pub(crate) fn repo(&self) -> Result<Repo, Error> {
        Ok(Repo::find(&self.env, &self.working_dir)?)
    }

    pub(crate) fn scratch_dir(&self) -> Result<PathBuf, Error> {
        Ok(self.dir()?.join("scratch"))
    }

    pub(crate) fn session_id(&self) -> Option<&str> {
        self.session.as_ref().map(Name::as_str)
    }

    pub(crate) fn channel(&self, namespace: &str, name: &str) -> Result<Channel, Error> {
        Ok(Store::from_env(&self.env)?.channel(namespace, name)?)
    }
}
