//! A job's saved work: a reference for each attempt, and a record of the last one.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use state_file::Reader;

use crate::repository::{Repository, VERSION, WRITER, key_of, remove};
use crate::{Error, Flaw};

/// What one attempt at a job left in its worktree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Work {
    /// The job.
    pub job: String,
    /// The commit of the branch that the work was done on.
    pub base: String,
    /// The work, as a child of `base` that a reference keeps. If nothing changed, it is `base`.
    pub commit: String,
    /// The paths that it adds, changes or deletes, from the top of the repository.
    pub files: Vec<PathBuf>,
    /// Why it should not land.
    pub flaw: Option<Flaw>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct LastWork {
    pub(crate) base: String,
    pub(crate) commit: String,
    pub(crate) stage: Stage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    /// It was not handed in, or was turned down.
    Kept,
    /// It was handed in. It has landed, or should.
    Finished,
}

/// All that is saved of one job.
#[derive(Debug)]
pub(crate) struct Saved<'a> {
    repository: &'a Repository,
    key: String,
}

impl<'a> Saved<'a> {
    pub(crate) fn of(repository: &'a Repository, job: &str) -> Self {
        Self { repository, key: key_of(job) }
    }

    pub(crate) fn last(&self) -> Result<Option<LastWork>, Error> {
        Ok(Reader::record().versioned(&self.record(), VERSION)?)
    }

    pub(crate) fn set_last(&self, work: &Work, stage: Stage) -> Result<(), Error> {
        let last = LastWork { base: work.base.clone(), commit: work.commit.clone(), stage };
        Ok(WRITER.replace_versioned(&self.record(), VERSION, &last)?)
    }

    /// Gives the commit a reference. It is named after the commit, so none is ever replaced.
    pub(crate) fn keep(&self, commit: &str) -> Result<(), Error> {
        let reference = format!("{}/{}", self.folder(), commit.get(..12).unwrap_or(commit));
        remove(&self.repository.common_dir.join(format!("{reference}.lock")))?;
        self.repository.git("update-ref").args([&reference, commit]).run()?;
        Ok(())
    }

    pub(crate) fn forget(&self) -> Result<(), Error> {
        remove(&self.record())?;
        // To delete a reference git locks `packed-refs`, and if it is killed then, that lock is in
        // the user's way. So git is asked only for those that are not plain files.
        let common_dir = &self.repository.common_dir;
        remove(&common_dir.join(self.folder()))?;
        let packed = fs::read(common_dir.join("packed-refs")).unwrap_or_default();
        if String::from_utf8_lossy(&packed).contains(&self.key)
            || common_dir.join("reftable").exists()
        {
            let list = self.repository.git("for-each-ref").arg("--format=delete %(refname)");
            let deletions = list.arg(self.folder()).run()?;
            self.repository.git("update-ref").arg("--stdin").input(deletions).run()?;
        }
        Ok(())
    }

    fn folder(&self) -> String {
        format!("refs/sidewire/{}", self.key)
    }

    fn record(&self) -> PathBuf {
        self.repository.state_dir.join(format!("jobs/{}.json", self.key))
    }
}
