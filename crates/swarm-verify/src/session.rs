use std::path::{Path, PathBuf};

use job_slot::Slot;
use state_file::{Env, Name, Writer, create_private_dir};

use crate::Error;

pub(crate) const SIGNALS_DIR: &str = ".signals";
pub(crate) const LOGS_DIR: &str = ".logs";
pub(crate) const WRITER: Writer = Writer::unsynced().private();

/// The directory of one swarm. Its signals are in `.signals`, and it need not exist yet.
#[derive(Clone, Debug)]
pub struct Session {
    dir: PathBuf,
    signals_dir: PathBuf,
    /// Whether signals elsewhere in the swarm count too.
    pub(crate) is_searched: bool,
    /// What relative paths start from. Empty for the process's own directory.
    pub(crate) working_dir: PathBuf,
    pub(crate) env: Env,
}

impl Session {
    /// The swarm in `dir`, which may also be given as `dir/.signals`. Relative paths start from
    /// the process's working directory.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        let mut dir = dir.into();
        if dir.ends_with(SIGNALS_DIR) {
            dir.pop();
        }
        let signals_dir = dir.join(SIGNALS_DIR);
        if dir.as_os_str().is_empty() {
            dir.push(".");
        }
        Self {
            dir,
            signals_dir,
            is_searched: true,
            working_dir: PathBuf::new(),
            env: Env::process(),
        }
    }

    /// As [`new`](Self::new), for a caller in `working_dir`. That is where `dir`, inputs and
    /// outputs are looked for, and where commands run. `env` gives the home directory.
    pub fn from_env(env: &Env, working_dir: impl Into<PathBuf>, dir: impl AsRef<Path>) -> Self {
        let working_dir = working_dir.into();
        let session = Self::new(working_dir.join(dir));
        Self { working_dir, env: env.clone(), ..session }
    }

    /// Keeps the signals in `dir`, and looks nowhere else.
    #[must_use]
    pub fn only_in(self, dir: impl Into<PathBuf>) -> Self {
        Self { signals_dir: self.working_dir.join(dir.into()), is_searched: false, ..self }
    }

    /// Its directory.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The directory that its signals belong in.
    pub fn signals_dir(&self) -> &Path {
        &self.signals_dir
    }

    /// What relative paths start from, and where commands run. Empty for the process's own directory.
    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    /// Makes its directories, unless they exist. `.signals` is closed to other users, and tells git
    /// to ignore it.
    ///
    /// # Errors
    ///
    /// If they cannot be made.
    pub fn create(&self) -> Result<(), Error> {
        let folders = Writer::unsynced().create_parents(0o777);
        match self.signals_dir.parent() {
            Some(parent) if self.signals_dir.ends_with(SIGNALS_DIR) => {
                folders.create_dir(&Path::new(".").join(parent))?;
                Ok(create_private_dir(&self.signals_dir)?)
            }
            // A folder that the user named may hold files of theirs too.
            _ => Ok(folders.create_dir(&self.signals_dir)?),
        }
    }

    /// As [`create`](Self::create), with the folder for the logs of workers that are to be run.
    ///
    /// # Errors
    ///
    /// If they cannot be made.
    pub fn create_with_logs(&self) -> Result<(), Error> {
        self.create()?;
        Ok(create_private_dir(&self.logs_dir())?)
    }

    /// The log of what the worker's attempts printed. It is absent until one prints or fails.
    pub fn log_path(&self, name: &Name) -> PathBuf {
        self.logs_dir().join(format!("{name}.log"))
    }

    /// The file with a record of each of the worker's attempts.
    pub fn history_path(&self, name: &Name) -> PathBuf {
        self.logs_dir().join(format!("{name}.attempts"))
    }

    fn logs_dir(&self) -> PathBuf {
        if self.is_searched { &self.dir } else { &self.signals_dir }.join(LOGS_DIR)
    }

    /// Whether `run` or `map` has ever started the worker.
    pub(crate) fn has_launched(&self, name: &Name) -> bool {
        self.history_path(name).exists() || self.log_path(name).exists()
    }

    pub(crate) fn fresh_mark(&self, name: &Name) -> PathBuf {
        self.signals_dir.join(format!(".{name}.fresh"))
    }

    pub(crate) fn slot(&self, name: &Name) -> Slot {
        Slot::new(&self.signals_dir, name)
    }
}
