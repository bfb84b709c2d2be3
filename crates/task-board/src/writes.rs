//! Every change to the board is worked out in full, as [`Writes`], before any of it is written.

use std::path::PathBuf;

use state_file::{Creation, Fenced};
use team_store::record::WRITER;

use crate::folder::{ATTEMPTS, Folder, HOLDS, LOGS, NOTES};
use crate::notes::Notes;
use crate::queue::Queue;
use crate::{Error, Refusal, Task, TaskId};

#[derive(Debug, Default)]
#[must_use]
pub(crate) struct Writes {
    /// Each is on disk before the next begins.
    pub(crate) steps: Vec<Step>,
    /// The queue, if it had to be read to work out these writes.
    pub(crate) queue: Option<Queue>,
    /// What the queue must learn: the tasks that the steps write, and those that they delete.
    written: Vec<Task>,
    deleted: Vec<TaskId>,
}

#[derive(Debug)]
pub(crate) enum Step {
    Create(TaskId, Vec<u8>),
    /// These may land in any order, so none may rely on another.
    Replace(Vec<(PathBuf, Vec<u8>)>),
    Remove(PathBuf),
    /// Makes sure that what an earlier call wrote is on disk, in case that call failed to.
    Sync(PathBuf),
    /// Removes a file that means nothing any more, so that it does no harm if it stays.
    Discard(PathBuf),
}

impl Writes {
    pub(crate) fn create(mut self, task: &Task) -> Result<Self, Error> {
        self.written.push(task.clone());
        Ok(self.then(Step::Create(task.id.clone(), task.encode()?)))
    }

    pub(crate) fn replace<'t>(
        mut self,
        folder: Folder<'_>,
        tasks: impl IntoIterator<Item = &'t Task>,
    ) -> Result<Self, Error> {
        let mut files = Vec::new();
        for task in tasks {
            files.push((folder.path(&task.id), task.encode()?));
            self.written.push(task.clone());
        }
        Ok(self.write(files))
    }

    /// Writes those of the notes that have changed.
    pub(crate) fn note<'n>(
        self,
        folder: Folder<'_>,
        notes: impl IntoIterator<Item = &'n Notes>,
    ) -> Result<Self, Error> {
        let mut files = Vec::new();
        for notes in notes {
            files.extend(notes.encode()?.map(|bytes| (folder.extra_for(NOTES, &notes.id), bytes)));
        }
        Ok(self.write(files))
    }

    pub(crate) fn write(self, files: Vec<(PathBuf, Vec<u8>)>) -> Self {
        if files.is_empty() { self } else { self.then(Step::Replace(files)) }
    }

    /// Removes a task, and then all that we keep about it.
    pub(crate) fn delete(mut self, folder: Folder<'_>, id: &TaskId) -> Self {
        self.deleted.push(id.clone());
        let ours = [NOTES, HOLDS, LOGS, ATTEMPTS]
            .map(|subfolder| Step::Discard(folder.extra_for(subfolder, id)));
        ours.into_iter().fold(self.remove(folder.path(id)), Self::then)
    }

    pub(crate) fn remove(self, path: PathBuf) -> Self {
        self.then(Step::Remove(path))
    }

    /// Drops the queue in place of teaching it, for writes that may leave a task waiting for an id
    /// that no file has. Only a scan finds those.
    pub(crate) fn and_drop_queue(self, folder: Folder<'_>) -> Self {
        if self.steps.is_empty() {
            return self;
        }
        Self { steps: self.steps, ..Self::default() }.then(Step::Discard(Queue::path(folder)))
    }

    pub(crate) fn followed_by(mut self, later: Self) -> Self {
        self.steps.extend(later.steps);
        self.written.extend(later.written);
        self.deleted.extend(later.deleted);
        self
    }

    pub(crate) fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    pub(crate) fn apply(self, folder: Folder<'_>, writer: Fenced<'_>) -> Result<(), Error> {
        let changes_tasks = !self.written.is_empty() || !self.deleted.is_empty();
        // Read now, because our own writes are about to make the stored one look out of date.
        let queue = self.queue.or_else(|| if changes_tasks { Queue::stored(folder) } else { None });
        for step in self.steps {
            step.apply(folder, writer)?;
        }
        if let Some(mut queue) = queue {
            queue.learn(folder, &self.written, &self.deleted);
            queue.save(folder);
        }
        Ok(())
    }
}

impl Step {
    fn apply(self, folder: Folder<'_>, writer: Fenced<'_>) -> Result<(), Error> {
        match self {
            Self::Create(id, bytes) => {
                let path = &*folder.path(&id);
                if WRITER.create_once(path, &bytes)? == Creation::AlreadyThere {
                    return Err(Refusal::TaskExists(id).into());
                }
            }
            Self::Replace(files) => writer.replace_all(&files)?,
            Self::Remove(path) => writer.remove(&path).map(drop)?,
            Self::Sync(path) => WRITER.sync(&path)?,
            Self::Discard(path) => drop(std::fs::remove_file(path)),
        }
        Ok(())
    }
}
