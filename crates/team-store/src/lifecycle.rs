//! Finding, creating and deleting teams.

use std::fs;

use state_file::Creation;

use crate::locking::{FolderLock, LOCK_FILE, WRITER};
use crate::{Error, NewTeam, Refusal, Store, Team, TeamName};

impl Store {
    /// Every team, by name.
    ///
    /// # Errors
    /// If the directory cannot be listed.
    pub fn teams(&self) -> Result<Vec<Team>, Error> {
        let entries = state_file::list_dir(&self.root().join("teams"))?;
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
            [] => Err(Refusal::NoTeams(self.root().to_owned()).into()),
            [team] => Ok(team.clone()),
            teams => Err(Error::AmbiguousTeam(
                teams.iter().map(|team| team.name().to_string()).collect(),
            )),
        }
    }

    /// Creates a team. Of racing callers one succeeds.
    ///
    /// # Errors
    /// Refuses a name that is taken.
    pub fn create(&self, name: &TeamName, new: NewTeam) -> Result<Team, Error> {
        let team = Team::new(self.clone(), name.clone());
        let config = new.into_config(name.clone(), self.now()).encode()?;
        self.place.create()?;
        WRITER.create_dir(&team.tasks_dir)?;
        WRITER.create_dir(&team.inboxes_dir())?;
        let _tasks = self.limits.lock_to_write(&team.tasks_dir)?;
        let _team = self.limits.lock_to_write(&team.dir)?;
        match WRITER.create_once(&team.config_path(), &config)? {
            Creation::Created => Ok(team),
            Creation::AlreadyThere => Err(Refusal::TeamExists(name.to_string()).into()),
        }
    }
}

impl Team {
    /// Deletes the team with its inboxes and its tasks, finished or not.
    pub fn force_delete(&self) -> Result<(), Error> {
        self.delete_locked(&self.lock_to_write(&self.tasks_dir)?)
    }

    /// As [`force_delete`](Self::force_delete), under the lock of [`tasks_dir`](Self::tasks_dir).
    ///
    /// The config goes after the data, so that an interrupted delete can be repeated and a new team
    /// of this name inherits nothing. The locks go after that, when they guard nothing.
    pub fn delete_locked(&self, _tasks: &FolderLock) -> Result<(), Error> {
        let _team = self.lock_to_write(&self.dir)?;
        for dir in [&self.tasks_dir, &self.dir] {
            for entry in state_file::list_dir(dir)? {
                let path = entry.path();
                if entry.file_name() == LOCK_FILE || path == self.config_path() {
                    continue;
                }
                let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir());
                let removed =
                    if is_dir { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
                removed.map_err(|cause| state_file::Error::io("remove", path, cause))?;
            }
            // This syncs the folder too, so that a power loss cannot bring the data back.
            WRITER.sync(&dir.join(LOCK_FILE))?;
        }
        WRITER.remove(&self.config_path())?;
        for dir in [&self.tasks_dir, &self.dir] {
            WRITER.remove(&dir.join(LOCK_FILE))?;
            // Fails only if someone is already using the name again.
            let _ = fs::remove_dir(dir);
        }
        Ok(())
    }
}
