use std::path::{Path, PathBuf};
use std::time::SystemTime;

use dir_watch::Watcher;
use job_slot::Slot;
use state_file::{Env, Name, Writer};
use until::Until;

use crate::{
    Cancelled, Counts, Criteria, Error, Patience, Signal, Status, Summary, Waited, Worker, Written,
    cancel, fresh, roster, signal, truth,
};

pub(crate) const SIGNALS_DIR: &str = ".signals";
pub(crate) const LOGS_DIR: &str = ".logs";
pub(crate) const WRITER: Writer = Writer::unsynced().create_parents(0o777);

/// The directory of one fan-out. Its signals are in `.signals`, and it need not exist yet.
#[derive(Clone, Debug)]
pub struct Session {
    dir: PathBuf,
    signals_dir: PathBuf,
    /// Whether signals elsewhere in the session count too.
    pub(crate) is_searched: bool,
    /// What relative paths start from. Empty for the process's own directory.
    pub(crate) working_dir: PathBuf,
    pub(crate) env: Env,
}

impl Session {
    /// The session in `dir`, which may also be given as `dir/.signals`. Relative paths start from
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

    /// Makes its directories, unless they exist.
    ///
    /// # Errors
    ///
    /// If they cannot be made.
    pub fn create(&self) -> Result<(), Error> {
        Ok(WRITER.create_dir(&self.signals_dir)?)
    }

    /// Writes a worker's signal, in place of any that it had.
    ///
    /// # Errors
    ///
    /// If the name starts with a dot, or the signal is too large or cannot be written.
    pub fn signal(&self, name: &Name, signal: &Signal, now: SystemTime) -> Result<Written, Error> {
        signal::write(self, name, signal, now)
    }

    /// Adds workers to the roster, creating the session if need be. Adding one twice is harmless.
    ///
    /// # Errors
    ///
    /// If a name starts with a dot, or would share its files with another. Then none is added.
    pub fn expect(&self, names: &[Name]) -> Result<(), Error> {
        roster::add(self, names)
    }

    /// As [`expect`](Self::expect), and forgets their earlier attempts, so that a wait which
    /// starts before they are relaunched cannot see those. What is left of a dead worker's process
    /// group is ended, and a running worker is left alone.
    ///
    /// # Errors
    ///
    /// As `expect`, or if a signal cannot be set aside.
    pub fn expect_fresh(&self, names: &[Name]) -> Result<(), Error> {
        self.expect(names)?;
        fresh::forget_attempts(self, names)
    }

    /// Reads every signal, and believes it. Many signals are read on several cores.
    ///
    /// # Errors
    ///
    /// [`Error::NoSignals`] if this is no session, or if its roster or directory cannot be read.
    pub fn summary(&self) -> Result<Summary, Error> {
        Summary::of(self)
    }

    /// Checks the workers' claims against the disk. An output is only ever `stat`ed.
    ///
    /// # Errors
    ///
    /// If its roster or directory cannot be read. One bad signal is that worker's state.
    pub fn status(&self, criteria: &Criteria) -> Result<Status, Error> {
        Ok(truth::Survey::of(self, criteria)?.status)
    }

    /// Blocks until no worker that `criteria` selects is running or missing. The session need not
    /// exist yet. `progress` is called whenever the counts may have changed.
    ///
    /// # Errors
    ///
    /// As [`status`](Self::status), or [`Error::NothingToWaitFor`].
    pub fn wait(
        &self,
        criteria: &Criteria,
        patience: &Patience,
        progress: impl FnMut(&Counts),
    ) -> Result<Waited, Error> {
        self.wait_until(criteria, patience, &Until::after(patience.timeout), progress)
    }

    /// As [`wait`](Self::wait), with `until` in place of [`Patience::timeout`].
    ///
    /// # Errors
    ///
    /// As `wait`, or [`Error::Cancelled`].
    pub fn wait_until(
        &self,
        criteria: &Criteria,
        patience: &Patience,
        until: &Until,
        progress: impl FnMut(&Counts),
    ) -> Result<Waited, Error> {
        truth::wait(self, Watcher::new(), criteria, patience, until, progress)
    }

    /// Stops these workers, on whichever host they run, and waits until they have ended. With no
    /// names it stops every worker and every `map`.
    ///
    /// # Errors
    ///
    /// [`Error::NoSignals`] or [`Error::NoSuchWorker`], or [`Error::Cancelled`] by `until`.
    pub fn cancel(&self, names: &[Name], until: &Until) -> Result<Cancelled, Error> {
        cancel::cancel(self, names, until)
    }

    /// One worker's state.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchWorker`] if it is not on the roster and has left no trace.
    pub fn worker(&self, name: &Name) -> Result<Worker, Error> {
        truth::known_worker(self, name)
    }

    /// The log of what the worker's attempts printed. It is absent until one prints or fails.
    pub fn log_path(&self, name: &Name) -> PathBuf {
        self.logs_dir().join(format!("{name}.log"))
    }

    /// The file with a record of each of the worker's attempts.
    pub fn history_path(&self, name: &Name) -> PathBuf {
        self.logs_dir().join(format!("{name}.attempts"))
    }

    /// Under the lock of the roster, replaces the file at `path` with `new_text`, if there is any.
    ///
    /// # Errors
    ///
    /// That of `new_text`, or if the lock cannot be had or the file cannot be written.
    pub fn update_under_roster_lock(
        &self,
        path: PathBuf,
        new_text: impl FnOnce() -> Result<Option<String>, Error>,
    ) -> Result<(), Error> {
        roster::update(self, path, new_text)
    }

    fn logs_dir(&self) -> PathBuf {
        if self.is_searched { &self.dir } else { &self.signals_dir }.join(LOGS_DIR)
    }

    pub(crate) fn slot(&self, name: &Name) -> Slot {
        Slot::new(&self.signals_dir, name)
    }
}
