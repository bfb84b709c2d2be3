//! Every change to the board is worked out in full, as a [`Plan`], before any of it is written.

use std::path::PathBuf;

use state_file::{Creation, MAX_RECORD_BYTES};

use super::folder::Folder;
use crate::record::{self, WRITER};
use crate::{Error, Refusal, Task, TaskId};

/// Steps in order: each is on disk before the next begins.
#[derive(Debug, Default)]
#[must_use]
pub(super) struct Plan(pub(super) Vec<Step>);

#[derive(Debug)]
pub(super) enum Step {
    Create(TaskId, Vec<u8>),
    /// These may land in any order, so none may rely on another.
    Replace(Vec<(PathBuf, Vec<u8>)>),
    Remove(PathBuf),
}

impl Plan {
    pub(super) fn create(self, task: &Task) -> Result<Self, Error> {
        Ok(self.then(Step::Create(task.id.clone(), encode(task)?)))
    }

    pub(super) fn replace<'t>(
        self,
        folder: Folder<'_>,
        tasks: impl IntoIterator<Item = &'t Task>,
    ) -> Result<Self, Error> {
        let files = tasks.into_iter().map(|task| Ok((folder.path(&task.id), encode(task)?)));
        Ok(self.then(Step::Replace(files.collect::<Result<_, Error>>()?)))
    }

    pub(super) fn remove(self, path: PathBuf) -> Self {
        self.then(Step::Remove(path))
    }

    pub(super) fn apply(self, folder: Folder<'_>) -> Result<(), Error> {
        for step in self.0 {
            match step {
                Step::Create(id, bytes) => {
                    if WRITER.create_once(&folder.path(&id), &bytes)? == Creation::AlreadyThere {
                        return Err(Refusal::TaskExists(id).into());
                    }
                }
                Step::Replace(files) => WRITER.replace_all(&files)?,
                Step::Remove(path) => WRITER.remove(&path).map(drop)?,
            }
        }
        Ok(())
    }

    fn then(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }
}

fn encode(task: &Task) -> Result<Vec<u8>, Error> {
    record::encode("task", task, MAX_RECORD_BYTES)
}
