//! Reading a team's task files. The caller holds their lock.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use job_history::History;
use state_file::{Reader, TEMP_PREFIX};
use team_store::files::Warnings;
use team_store::record::Record;
use team_store::{Damage, Team};

use crate::{Card, Error, Listing, Task, TaskId};

/// The subfolder for what only we keep. Other programs pass over it, as its name starts with a dot.
const EXTRA: &str = ".extra";

/// The subfolders of [`EXTRA`] that have one file for a task, named as the task is.
pub(crate) const NOTES: &str = "notes";
pub(crate) const HOLDS: &str = "holds";
pub(crate) const LOGS: &str = "logs";
pub(crate) const ATTEMPTS: &str = "attempts";

/// A team's task files.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Folder<'a> {
    pub(crate) dir: &'a Path,
    pub(crate) warnings: Option<&'a Warnings>,
}

impl<'a> Folder<'a> {
    /// Those of `team`.
    pub(crate) fn of(team: &'a Team) -> Self {
        Self { dir: team.tasks_dir(), warnings: team.store().warnings() }
    }

    pub(crate) fn list(self) -> Result<Listing, Error> {
        let stems = self.stems()?;
        let mut tasks = Vec::with_capacity(stems.len());
        let mut damaged = Vec::new();
        for stem in stems {
            match self.read_file(&stem) {
                Ok(task) => tasks.extend(task),
                Err(damage) => damaged.push(damage),
            }
        }
        Ok(Listing::new(tasks, damaged))
    }

    pub(crate) fn path(self, id: &TaskId) -> PathBuf {
        self.file(id.as_str())
    }

    /// A file or folder that only we keep.
    pub(crate) fn extra(self, name: &str) -> PathBuf {
        self.dir.join(EXTRA).join(name)
    }

    /// A task's file in one of our subfolders.
    pub(crate) fn extra_for(self, subfolder: &str, id: &TaskId) -> PathBuf {
        self.extra(subfolder).join(id.as_str())
    }

    pub(crate) fn history(self, id: &TaskId) -> History {
        History::at(self.extra_for(ATTEMPTS, id))
    }

    /// The tasks that have a file in one of our subfolders.
    pub(crate) fn ids_in(self, subfolder: &str) -> Result<Vec<TaskId>, Error> {
        Ok(names_in(&self.extra(subfolder))?.filter_map(|name| name.try_into().ok()).collect())
    }

    /// The task with exactly this id.
    pub(crate) fn read(self, id: &TaskId) -> Result<Option<Task>, Damage> {
        self.read_file(id.as_str())
    }

    pub(crate) fn has_file(self, id: &TaskId) -> Result<bool, Error> {
        Ok(state_file::probe_link(&self.path(id))?.is_some())
    }

    pub(crate) fn is_completed(self, id: &TaskId) -> bool {
        matches!(self.read(id), Ok(Some(task)) if task.is_completed())
    }

    pub(crate) fn card(self, task: Task) -> Card {
        Card::new(task, |id| self.is_completed(id))
    }

    /// The temporary files of killed writers: a live one would hold the lock.
    pub(crate) fn leftovers(self) -> Result<Vec<PathBuf>, Error> {
        let mut found = Vec::new();
        for dir in [self.dir.to_owned(), self.extra(""), self.extra(NOTES), self.extra(HOLDS)] {
            let names = names_in(&dir)?.filter(|name| name.starts_with(TEMP_PREFIX));
            found.extend(names.map(|name| dir.join(name)));
        }
        Ok(found)
    }

    pub(crate) fn warn(self, warning: impl Display) {
        if let Some(warnings) = self.warnings {
            warnings.add(warning);
        }
    }

    /// Reads `STEM.json`, whose name need not be a usable id.
    pub(crate) fn read_file(self, stem: &str) -> Result<Option<Task>, Damage> {
        let path = self.file(stem);
        let read = Task::read(Reader::record(), &path);
        let Some(task) = read.map_err(|error| Damage::of_reading(&path, &error))? else {
            return Ok(None);
        };
        let cause = if task.id.as_str() != stem {
            format!("its id is {}, unlike its name", task.id)
        } else if let Some(key) = task.mistaken_dependency_key() {
            // Such a task would be run before those that its author meant it to wait for.
            format!("it has \"{key}\", where the key is \"dependencies\"")
        } else {
            return Ok(Some(task));
        };
        Err(Damage::unreadable(&path, cause))
    }

    /// The names of the task files, without `.json`.
    pub(crate) fn stems(self) -> Result<Vec<String>, Error> {
        let visible = names_in(self.dir)?.filter(|name| !name.starts_with('.'));
        Ok(visible.filter_map(|name| name.strip_suffix(".json").map(str::to_owned)).collect())
    }

    fn file(self, stem: &str) -> PathBuf {
        self.dir.join([stem, ".json"].concat())
    }
}

pub(crate) fn names_in(dir: &Path) -> Result<impl Iterator<Item = String> + use<>, Error> {
    let entries = state_file::list_dir(dir)?.into_iter();
    Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()))
}
