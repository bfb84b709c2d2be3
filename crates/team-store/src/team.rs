use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use locks::{Guard, Lock};
use state_file::{Creation, MAX_BULK_BYTES, Reader};

use crate::record::{self, Record, WRITER};
use crate::{AgentId, Config, Damage, Error, Member, Refusal, Store, TeamName};

const LOCK: &str = ".lock";
const CONFIG: &str = "config.json";

/// A team in a [`Store`]. Every call reads the files afresh.
#[derive(Clone, Debug)]
pub struct Team {
    pub(crate) store: Store,
    name: TeamName,
    /// Holds the config and the inboxes, under one lock.
    pub(crate) dir: PathBuf,
    /// Holds the tasks, under another. Whoever needs both takes this one first.
    pub(crate) tasks_dir: PathBuf,
}

impl Team {
    /// Its name.
    pub fn name(&self) -> &TeamName {
        &self.name
    }

    /// Its roster and settings.
    pub fn config(&self) -> Result<Config, Error> {
        let _lock = self.lock_to_read(&self.dir)?;
        self.read_config()
    }

    /// Adds a member. Returns `false`, and changes nothing, if one has that id already.
    pub fn join(&self, mut member: Member) -> Result<bool, Error> {
        let _lock = self.lock_to_write(&self.dir)?;
        let mut config = self.read_config()?;
        if config.has_member(&member.agent_id) {
            return Ok(false);
        }
        member.joined_at = self.store.now();
        config.members.push(member);
        self.write_config(&config).map(|()| true)
    }

    /// Removes a member and its shutdown approval. Its inbox and its claims stay.
    pub fn leave(&self, agent: &AgentId) -> Result<(), Error> {
        let _lock = self.lock_to_write(&self.dir)?;
        let mut config = self.read_config()?;
        config.require_member(agent)?;
        if config.leader == agent.as_str() {
            return Err(Refusal::LeaderCannotLeave(agent.clone()).into());
        }
        config.members.retain(|member| member.agent_id != agent.as_str());
        config.shutdown_approvals.retain(|id| id != agent.as_str());
        self.write_config(&config)
    }

    /// Deletes the team with its tasks and inboxes, unless a task is unfinished or unreadable.
    pub fn delete(self) -> Result<(), Error> {
        let _tasks = self.lock_to_write(&self.tasks_dir)?;
        let unfinished = self.board().folder().list()?.unfinished();
        if !unfinished.is_empty() {
            return Err(Refusal::Unfinished(unfinished).into());
        }
        self.remove_files()
    }

    /// Deletes the team whatever its tasks are.
    pub fn force_delete(self) -> Result<(), Error> {
        let _tasks = self.lock_to_write(&self.tasks_dir)?;
        self.remove_files()
    }

    pub(crate) fn new(store: Store, name: TeamName) -> Self {
        let [dir, tasks_dir] =
            ["teams", "tasks"].map(|kind| store.root().join(kind).join(name.as_str()));
        Self { store, name, dir, tasks_dir }
    }

    pub(crate) fn create(&self, config: &Config) -> Result<(), Error> {
        let bytes = encode(config)?;
        WRITER.create_dir(&self.tasks_dir)?;
        WRITER.create_dir(&self.inboxes_dir())?;
        let _tasks = Lock::fcntl(self.tasks_dir.join(LOCK)).acquire(self.store.wait)?;
        let _team = Lock::fcntl(self.dir.join(LOCK)).acquire(self.store.wait)?;
        match WRITER.create_once(&self.dir.join(CONFIG), &bytes)? {
            Creation::Created => Ok(()),
            Creation::AlreadyThere => Err(Refusal::TeamExists(self.name.clone()).into()),
        }
    }

    pub(crate) fn inboxes_dir(&self) -> PathBuf {
        self.dir.join("inboxes")
    }

    /// Refuses a team that does not exist.
    pub(crate) fn require(&self) -> Result<(), Error> {
        let path = self.dir.join(CONFIG);
        match path.symlink_metadata() {
            Ok(_) => Ok(()),
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Err(self.gone())
            }
            Err(cause) => Err(state_file::Error::io("read", path, cause).into()),
        }
    }

    /// Takes the shared lock of `dir`, creating nothing: without the file there is no writer.
    pub(crate) fn lock_to_read(&self, dir: &Path) -> Result<Option<Guard>, Error> {
        let guard = match Lock::fcntl(dir.join(LOCK)).shared().existing().acquire(self.store.wait) {
            Err(error) if error.is_not_found() => None,
            taken => Some(taken?),
        };
        self.require().map(|()| guard)
    }

    pub(crate) fn lock_to_write(&self, dir: &Path) -> Result<Guard, Error> {
        self.acquire(&Lock::fcntl(dir.join(LOCK)), dir)
    }

    /// Takes a lock whose file is in `dir`. The team may have been deleted during the wait.
    pub(crate) fn acquire(&self, lock: &Lock, dir: &Path) -> Result<Guard, Error> {
        let guard = match lock.acquire(self.store.wait) {
            Err(error) if error.is_not_found() => {
                self.require()?;
                WRITER.create_dir(dir)?;
                lock.acquire(self.store.wait)?
            }
            taken => taken?,
        };
        self.require().map(|()| guard)
    }

    pub(crate) fn read_config(&self) -> Result<Config, Error> {
        let path = self.dir.join(CONFIG);
        // The log of dispatches that opencode-teams keeps here can outgrow a single record.
        let stored = Config::read(Reader::bulk(), &path)?;
        let config = stored.ok_or_else(|| self.gone())?;
        config.check().map_err(|cause| Damage::unreadable(&path, cause))?;
        Ok(config)
    }

    pub(crate) fn write_config(&self, config: &Config) -> Result<(), Error> {
        Ok(WRITER.replace(&self.dir.join(CONFIG), &encode(config)?)?)
    }

    fn gone(&self) -> Error {
        Refusal::NoSuchTeam(self.name.clone()).into()
    }

    /// The config goes after the data, so that an interrupted delete can be repeated and a new
    /// team of this name inherits nothing. The locks go after that, when they guard nothing.
    fn remove_files(&self) -> Result<(), Error> {
        let _team = self.lock_to_write(&self.dir)?;
        for dir in [&self.tasks_dir, &self.dir] {
            for entry in state_file::list_dir(dir)? {
                let path = entry.path();
                if entry.file_name() == LOCK || path == self.dir.join(CONFIG) {
                    continue;
                }
                let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir());
                let removed =
                    if is_dir { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
                removed.map_err(|cause| state_file::Error::io("remove", path, cause))?;
            }
        }
        WRITER.remove(&self.dir.join(CONFIG))?;
        for dir in [&self.tasks_dir, &self.dir] {
            WRITER.remove(&dir.join(LOCK))?;
            // Fails only if someone is already using the name again.
            let _ = fs::remove_dir(dir);
        }
        Ok(())
    }
}

fn encode(config: &Config) -> Result<Vec<u8>, Error> {
    config.check()?;
    record::encode("team's config", config, MAX_BULK_BYTES)
}
