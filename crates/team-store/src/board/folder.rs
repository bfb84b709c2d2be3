//! Reading a team's task files. The caller holds their lock.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use state_file::{Reader, TEMP_PREFIX};

use crate::record::Record;
use crate::{Card, Damage, Error, Listing, Refusal, Task, TaskId};

#[derive(Clone, Copy)]
pub(crate) struct Folder<'a>(pub(super) &'a Path);

impl Folder<'_> {
    pub(crate) fn list(self) -> Result<Listing, Error> {
        let stems = self.stems()?;
        let (mut tasks, mut damaged) = (Vec::with_capacity(stems.len()), Vec::new());
        for stem in stems {
            match self.read_file(&stem) {
                Ok(task) => tasks.extend(task),
                Err(damage) => damaged.push(damage),
            }
        }
        Ok(Listing::new(tasks, damaged))
    }

    pub(super) fn path(self, id: &TaskId) -> PathBuf {
        self.file(id.as_str())
    }

    pub(super) fn read(self, id: &TaskId) -> Result<Option<Task>, Damage> {
        self.read_file(id.as_str())
    }

    pub(super) fn holds(self, id: &TaskId) -> bool {
        self.path(id).symlink_metadata().is_ok()
    }

    /// The task with this id, or the only one whose id starts or ends so.
    pub(super) fn find(self, part: &TaskId) -> Result<Task, Error> {
        let task = match self.read(part)? {
            None => self.read(&self.resolve(part, &[])?)?,
            exact => exact,
        };
        Ok(task.ok_or_else(|| Refusal::NoSuchTask(part.clone()))?)
    }

    /// The id that `part` stands for, among the files and `others`.
    pub(super) fn resolve(self, part: &TaskId, others: &[TaskId]) -> Result<TaskId, Error> {
        if others.contains(part) || self.holds(part) {
            return Ok(part.clone());
        }
        let stored = self.stems()?.into_iter().filter_map(|stem| stem.try_into().ok());
        let fits = |id: &TaskId| {
            id.as_str().starts_with(part.as_str()) || id.as_str().ends_with(part.as_str())
        };
        let fits: BTreeSet<_> = stored.chain(others.iter().cloned()).filter(fits).collect();
        match <[TaskId; 1]>::try_from(Vec::from_iter(fits)) {
            Ok([id]) => Ok(id),
            Err(fits) if fits.is_empty() => Err(Refusal::NoSuchTask(part.clone()).into()),
            Err(fits) => Err(Error::AmbiguousTask { part: part.clone(), fits }),
        }
    }

    pub(super) fn is_completed(self, id: &TaskId) -> bool {
        matches!(self.read(id), Ok(Some(task)) if task.is_completed())
    }

    pub(super) fn card(self, task: Task) -> Card {
        Card::new(task, |id| self.is_completed(id))
    }

    /// The temporary files of killed writers: a live one would hold the lock.
    pub(super) fn leftovers(self) -> Result<Vec<PathBuf>, Error> {
        let names = self.names()?.filter(|name| name.starts_with(TEMP_PREFIX));
        Ok(names.map(|name| self.0.join(name)).collect())
    }

    fn file(self, stem: &str) -> PathBuf {
        self.0.join([stem, ".json"].concat())
    }

    fn read_file(self, stem: &str) -> Result<Option<Task>, Damage> {
        let path = self.file(stem);
        match Task::read(Reader::record(), &path).map_err(|error| Damage::of(&path, error))? {
            Some(Task { id, .. }) if id.as_str() != stem => {
                Err(Damage::unreadable(&path, format_args!("its id is {id}, unlike its name")))
            }
            task => Ok(task),
        }
    }

    fn stems(self) -> Result<Vec<String>, Error> {
        let visible = self.names()?.filter(|name| !name.starts_with('.'));
        Ok(visible.filter_map(|name| name.strip_suffix(".json").map(str::to_owned)).collect())
    }

    fn names(self) -> Result<impl Iterator<Item = String>, Error> {
        let entries = state_file::list_dir(self.0)?.into_iter();
        Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()))
    }
}
