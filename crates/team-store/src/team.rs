use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use locks::Guard;
use state_file::Reader;
use until::Until;

use crate::board::folder::Folder;
use crate::locking::{FolderLock, Limits};
use crate::mail::post;
use crate::record::{Record, WRITER};
use crate::{
    AgentId, Board, Config, Damage, Draft, Error, Filter, Health, Inbox, Mail, Member, Message,
    Questions, Refusal, Sent, Shutdown, Store, TeamName, Unread, Vote, health, lifecycle, roster,
    shutdown,
};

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

    /// Its tasks.
    pub fn board(&self) -> Board<'_> {
        Board::new(self)
    }

    /// The inbox of a member, or of a former member who has mail.
    pub fn inbox(&self, agent: &AgentId) -> Inbox<'_> {
        Inbox::new(self, agent)
    }

    /// The folder of the inboxes, for a caller that watches it along with others.
    pub fn inboxes_dir(&self) -> PathBuf {
        self.dir.join("inboxes")
    }

    /// The questions that wait for a reply.
    pub fn questions(&self) -> Questions<'_> {
        Questions { team: self }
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

    /// Adds a member. Returns `false`, and changes nothing, if one has that id already.
    ///
    /// # Errors
    /// Where file names ignore case, refuses an id that differs from a member's only in case.
    pub fn join(&self, member: Member) -> Result<bool, Error> {
        let lock = &self.lock_to_write(&self.dir)?;
        roster::join(self, lock, member)
    }

    /// Removes a member and its shutdown approval. Its inbox and its claims stay, and those claims
    /// are then [problems](Self::health).
    ///
    /// # Errors
    /// Refuses the leader, and an agent that is not a member.
    pub fn leave(&self, agent: &AgentId) -> Result<(), Error> {
        let _tasks = self.lock_to_read(&self.tasks_dir)?;
        let has_claims = self.folder().list()?.tasks().any(|task| task.is_claimed_by(agent));
        let lock = &self.lock_to_write(&self.dir)?;
        roster::leave(self, lock, agent, has_claims)
    }

    /// Removes those of `agents` who are members and have neither unread mail nor a claim, and
    /// returns them. The leader stays. No mail or claim can slip in between the check and the change.
    pub fn remove_if_idle(&self, agents: &[AgentId]) -> Result<Vec<AgentId>, Error> {
        let _tasks = self.lock_to_read(&self.tasks_dir)?;
        let listing = self.folder().list()?;
        let lock = &self.lock_to_write(&self.dir)?;
        let mut config = self.read_config()?;
        let is_idle = |agent: &&AgentId| {
            config.has_member(agent.as_str())
                && config.leader != agent.as_str()
                && !self.inbox(agent).may_have_unread()
                && !listing.tasks().any(|task| task.is_claimed_by(agent))
        };
        let idle: Vec<_> = agents.iter().filter(is_idle).cloned().collect();
        if !idle.is_empty() {
            idle.iter().for_each(|agent| config.remove_member(agent));
            self.write_config(lock, &config)?;
        }
        Ok(idle)
    }

    /// Puts a message in a member's inbox, and returns it as stored.
    ///
    /// # Errors
    /// Refuses a recipient who is not a member. Fails if the message or the inbox is too large.
    pub fn send(&self, to: &AgentId, draft: Draft) -> Result<Message, Error> {
        let lock = &self.lock_to_write(&self.dir)?;
        self.read_config()?.require_member(to)?;
        post::send(self, lock, to, draft)
    }

    /// Puts a message in the inbox of every member but its sender, and returns it as stored. An
    /// inbox that cannot take it does not keep it from the others.
    pub fn broadcast(&self, draft: Draft) -> Result<(Message, Sent), Error> {
        let lock = &self.lock_to_write(&self.dir)?;
        post::broadcast(self, lock, draft)
    }

    /// Counts the unread messages of each member. Changes nothing.
    pub fn unread(&self) -> Result<Vec<Unread>, Error> {
        let _lock = self.lock_to_read(&self.dir)?;
        let count = |member: String| {
            let found = member.parse().map(|id| self.inbox(&id));
            let path = found.as_ref().map_or_else(|_| self.inboxes_dir(), |it| it.path.clone());
            match found.and_then(|inbox| inbox.select(Filter::unread())) {
                Ok(Mail { messages, damaged }) => Unread { member, count: messages.len(), damaged },
                Err(error) => Unread { member, count: 0, damaged: vec![Damage::of(&path, error)] },
            }
        };
        Ok(self.read_config()?.roster().into_iter().map(count).collect())
    }

    /// Records a member's vote on shutdown and sends its notices. Returns the new config, which
    /// knows whether [shutdown is due](Config::shutdown_is_due). Nothing is deleted.
    ///
    /// # Errors
    /// Refuses a voter who is not a member.
    pub fn vote(&self, voter: &AgentId, vote: Vote) -> Result<(Config, Sent), Error> {
        let lock = &self.lock_to_write(&self.dir)?;
        shutdown::vote(self, lock, voter, vote)
    }

    /// Where the vote on shutdown stands in `config`. Warns if it is due while tasks are unfinished.
    pub fn shutdown(&self, config: &Config) -> Result<Shutdown, Error> {
        shutdown::state(self, config)
    }

    /// The board, and whatever about the team needs someone's attention. What cannot be read is
    /// itself a problem, so this cannot fail.
    pub fn health(&self) -> Health {
        health::examine(self)
    }

    /// Fixes the problems that [can be fixed](crate::Problem::is_fixable), and says what it did.
    pub fn fix(&self) -> Result<Vec<String>, Error> {
        health::fix(self)
    }

    /// Deletes the team with its tasks and inboxes.
    ///
    /// # Errors
    /// Refuses while a task is unfinished or unreadable.
    pub fn delete(self) -> Result<(), Error> {
        let _tasks = self.lock_to_write(&self.tasks_dir)?;
        let unfinished = self.folder().list()?.unfinished();
        if !unfinished.is_empty() {
            return Err(Refusal::Unfinished(unfinished).into());
        }
        lifecycle::remove(&self)
    }

    /// Deletes the team whatever its tasks are.
    pub fn force_delete(self) -> Result<(), Error> {
        let _tasks = self.lock_to_write(&self.tasks_dir)?;
        lifecycle::remove(&self)
    }

    pub(crate) fn new(store: Store, name: TeamName) -> Self {
        let [dir, tasks_dir] =
            ["teams", "tasks"].map(|kind| store.root().join(kind).join(name.as_str()));
        Self { store, name, dir, tasks_dir }
    }

    /// Undoes [`until`](Self::until).
    pub(crate) fn without_deadline(&self) -> Self {
        let mut team = self.clone();
        team.store.limits.until = None;
        team
    }

    pub(crate) fn folder(&self) -> Folder<'_> {
        Folder { dir: &self.tasks_dir, warnings: self.store.warnings.as_ref() }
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

    pub(crate) fn require_not_cancelled(&self) -> Result<(), Error> {
        if self.store.limits.until.as_ref().is_some_and(Until::is_cancelled) {
            return Err(Error::Cancelled);
        }
        Ok(())
    }

    pub(crate) fn lock_to_read(&self, dir: &Path) -> Result<Option<Guard>, Error> {
        let guard = self.store.limits.lock_to_read(dir)?;
        self.require().map(|()| guard)
    }

    pub(crate) fn lock_to_write(&self, dir: &Path) -> Result<FolderLock, Error> {
        self.lock_in(dir, |limits| limits.lock_to_write(dir))
    }

    /// Takes a lock whose file is in `dir`, making that folder if the team lacks it. The team may
    /// have been deleted during the wait.
    pub(crate) fn lock_in<T>(
        &self,
        dir: &Path,
        acquire: impl Fn(&Limits) -> Result<T, locks::Error>,
    ) -> Result<T, Error> {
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

    pub(crate) fn read_config(&self) -> Result<Config, Error> {
        let path = self.config_path();
        // The log of dispatches that opencode-teams keeps here can outgrow a single record.
        let stored = Config::read(Reader::bulk(), &path)?;
        let config = stored.ok_or_else(|| self.no_such_team())?;
        config.check().map_err(|cause| Damage::unreadable(&path, cause))?;
        Ok(config)
    }

    pub(crate) fn write_config(&self, lock: &FolderLock, config: &Config) -> Result<(), Error> {
        Ok(lock.writer().replace(&self.config_path(), &config.encode()?)?)
    }

    fn no_such_team(&self) -> Error {
        Refusal::NoSuchTeam(self.name.clone()).into()
    }
}
