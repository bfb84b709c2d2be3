use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use locks::Guard;
use state_file::Reader;
use until::Until;

use crate::locking::{FolderLock, Limits, WRITER};
use crate::record::Record;
use crate::{Config, Damage, Error, Refusal, Store, TeamName};

/// A team in a [`Store`]. Every call reads the files afresh.
///
/// # Errors
///
/// Besides what each call lists, any is [refused](Error::Refused) once the team has been deleted,
/// and any fails if a lock cannot be had or the roster is damaged.
#[derive(Clone, Debug)]
pub struct Team {
    pub(crate) store: Store,
    name: TeamName,
    pub(crate) dir: PathBuf,
    pub(crate) tasks_dir: PathBuf,
}

impl Team {
    /// Its name.
    pub fn name(&self) -> &TeamName {
        &self.name
    }

    /// The folder of the inboxes, for a caller that watches it along with others.
    pub fn inboxes_dir(&self) -> PathBuf {
        self.dir.join("inboxes")
    }

    /// The same team, on which every wait for a lock ends with `until`. A change to the board that
    /// is cancelled before it begins to write does not happen.
    #[must_use]
    pub fn until(&self, until: &Until) -> Self {
        let mut team = self.clone();
        team.store.limits.until = Some(until.clone());
        team
    }

    /// Its roster and settings.
    pub fn config(&self) -> Result<Config, Error> {
        let _lock = self.lock_to_read(&self.dir)?;
        self.read_config()
    }

    pub(crate) fn new(store: Store, name: TeamName) -> Self {
        let [dir, tasks_dir] =
            ["teams", "tasks"].map(|kind| store.root().join(kind).join(name.as_str()));
        Self { store, name, dir, tasks_dir }
    }

    pub(crate) fn config_path(&self) -> PathBuf {
        self.dir.join("config.json")
    }

    /// Refuses a team that does not exist.
    pub(crate) fn require(&self) -> Result<(), Error> {
        let path = self.config_path();
        match path.symlink_metadata() {
            Ok(_) => Ok(()),
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Err(self.no_such_team())
            }
            Err(cause) => Err(state_file::Error::io("read", path, cause).into()),
        }
    }

    fn no_such_team(&self) -> Error {
        Refusal::NoSuchTeam(self.name.to_string()).into()
    }
}

/// For the crates that keep files in a team's folders: see [`files`](crate::files).
impl Team {
    /// The store that it is in.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The folder of the config and the inboxes, which share one lock.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The folder of the tasks, which has another lock. Whoever needs both takes this one first.
    pub fn tasks_dir(&self) -> &Path {
        &self.tasks_dir
    }

    /// Undoes [`until`](Self::until).
    #[must_use]
    pub fn without_deadline(&self) -> Self {
        let mut team = self.clone();
        team.store.limits.until = None;
        team
    }

    /// Fails if what was given to [`until`](Self::until) has been cancelled.
    pub fn require_not_cancelled(&self) -> Result<(), Error> {
        if self.store.limits.until.as_ref().is_some_and(Until::is_cancelled) {
            return Err(Error::Cancelled);
        }
        Ok(())
    }

    /// Takes the shared lock of one of its two folders, if that has a lock.
    pub fn lock_to_read(&self, dir: &Path) -> Result<Option<Guard>, Error> {
        let guard = self.store.limits.lock_to_read(dir)?;
        self.require().map(|()| guard)
    }

    /// Takes the exclusive lock of one of its two folders.
    pub fn lock_to_write(&self, dir: &Path) -> Result<FolderLock, Error> {
        self.lock_in(dir, |limits| limits.lock_to_write(dir))
    }

    /// Takes some other lock whose file is in `dir`, within the same limits.
    pub fn lock_beside(&self, dir: &Path, lock: &locks::Lock) -> Result<Guard, Error> {
        self.lock_in(dir, |limits| limits.wait_in(dir, |until| lock.acquire(until)))
    }

    /// As [`config`](Self::config), for a caller that holds the lock of [`dir`](Self::dir).
    pub fn read_config(&self) -> Result<Config, Error> {
        let path = self.config_path();
        // The log of dispatches that opencode-teams keeps here can outgrow a single record.
        let stored = Config::read(Reader::bulk(), &path)?;
        let config = stored.ok_or_else(|| self.no_such_team())?;
        config.validate().map_err(|cause| Damage::unreadable(&path, cause))?;
        Ok(config)
    }

    /// Replaces the config, under the `lock` of [`dir`](Self::dir).
    pub fn write_config(&self, lock: &FolderLock, config: &Config) -> Result<(), Error> {
        Ok(lock.writer().replace(&self.config_path(), &config.encode()?)?)
    }

    /// Takes a lock whose file is in `dir`, making that folder if the team lacks it. The team may
    /// have been deleted during the wait.
    fn lock_in<T>(
        &self,
        dir: &Path,
        acquire: impl Fn(&Limits) -> Result<T, locks::Error>,
    ) -> Result<T, Error> {
        self.store.place.before_writing()?;
        let guard = match acquire(&self.store.limits) {
            Err(error) if error.is_not_found() => {
                self.require()?;
                WRITER.create_dir(dir)?;
                acquire(&self.store.limits)?
            }
            taken => taken?,
        };
        self.require().map(|()| guard)
    }
}
