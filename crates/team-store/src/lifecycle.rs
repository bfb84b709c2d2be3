//! Creating a team's folders, and removing them.

use std::fs;

use state_file::Creation;

use crate::locking::LOCK_FILE;
use crate::record::WRITER;
use crate::{Config, Error, Refusal, Team};

pub(crate) fn create(team: &Team, config: &Config) -> Result<(), Error> {
    let bytes = config.encode()?;
    team.store.place.create()?;
    WRITER.create_dir(&team.tasks_dir)?;
    WRITER.create_dir(&team.inboxes_dir())?;
    let _tasks = team.store.limits.lock_to_write(&team.tasks_dir)?;
    let _team = team.store.limits.lock_to_write(&team.dir)?;
    match WRITER.create_once(&team.config_path(), &bytes)? {
        Creation::Created => Ok(()),
        Creation::AlreadyThere => Err(Refusal::TeamExists(team.name().clone()).into()),
    }
}

/// The caller holds the lock of the tasks.
///
/// The config goes after the data, so that an interrupted delete can be repeated and a new team of
/// this name inherits nothing. The locks go after that, when they guard nothing.
pub(crate) fn remove(team: &Team) -> Result<(), Error> {
    let _team = team.lock_to_write(&team.dir)?;
    for dir in [&team.tasks_dir, &team.dir] {
        for entry in state_file::list_dir(dir)? {
            let path = entry.path();
            if entry.file_name() == LOCK_FILE || path == team.config_path() {
                continue;
            }
            let is_dir = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let removed = if is_dir { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            removed.map_err(|cause| state_file::Error::io("remove", path, cause))?;
        }
        // This syncs the folder too, so that a power loss cannot bring the data back.
        WRITER.sync(&dir.join(LOCK_FILE))?;
    }
    WRITER.remove(&team.config_path())?;
    for dir in [&team.tasks_dir, &team.dir] {
        WRITER.remove(&dir.join(LOCK_FILE))?;
        // Fails only if someone is already using the name again.
        let _ = fs::remove_dir(dir);
    }
    Ok(())
}
