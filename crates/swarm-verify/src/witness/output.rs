//! The file that a worker is to make, and whether an attempt made it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use job_slot::{Hold, SlotHolder};
use serde::{Deserialize, Serialize};
use state_file::{TEMP_PREFIX, Writer};

use crate::claims::{Claim, Verdict};
use crate::session::WRITER;
use crate::signal::Stale;
use crate::{Error, stamp};

/// What a worker is to make.
#[derive(Clone, Debug)]
pub struct ExpectedOutput {
    /// A file or a directory, from where the command runs.
    pub path: PathBuf,
    /// Whether it is made, in one step, from the stdout of the attempt that succeeds.
    pub is_stdout: bool,
}

/// An output as it was before an attempt. It is kept with the slot, so that whoever follows a
/// killed run can tell whether that run's attempt wrote to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Baseline {
    stamp: Option<String>,
    /// What the output is if the attempt leaves it as it is.
    pub(super) stale: Stale,
}

/// A temporary file that takes a command's stdout. Unless it is committed, it is removed.
#[derive(Debug)]
pub(super) struct Staged {
    pub(super) file: File,
    pub(super) path: PathBuf,
}

impl Baseline {
    pub(super) fn new(output: &Path, stale: Stale) -> Result<Self, Error> {
        Ok(Self { stamp: stamp::before_writing(output)?, stale })
    }

    /// What `output` is, going by the worker's last signal and by a run that was killed since.
    pub(super) fn history(
        output: &Path,
        last: Option<&Claim>,
        killed: Option<(&SlotHolder, Option<Self>)>,
    ) -> Result<Stale, Error> {
        Ok(match (killed, last) {
            (Some((_, Some(before))), _) if before.is_unchanged(output)? => before.stale,
            (Some((_, Some(_))), _) => Stale::Leftover,
            (Some((holder, None)), _) if holder.has_started() => Stale::Refused,
            (_, Some(claim)) => match claim.run.as_ref().and_then(|run| run.stale) {
                Some(stale) => stale,
                None if claim.verdict == Verdict::Completed => Stale::Earlier,
                None if claim.run.is_some() => Stale::Leftover,
                // Nobody watched the attempt that failed, so it may or may not have written this.
                None => Stale::Refused,
            },
            (_, None) => Stale::Earlier,
        })
    }

    /// Whether the output was there before, and nothing has written to it since.
    pub(super) fn is_unchanged(&self, output: &Path) -> Result<bool, Error> {
        Ok(self.stamp.is_some() && self.stamp == stamp::of(output)?)
    }
}

impl Staged {
    pub(super) fn beside(output: &Path, hold: &Hold) -> Result<Self, Error> {
        let failed = |cause| state_file::Error::io("write", output, cause);
        let existing = state_file::probe_link(output)?;
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return Err(failed(std::io::Error::other("it is not a regular file")).into());
        }
        // This also keeps a predecessor that was only cut off from committing its own.
        if let Some(killed) = hold.predecessor() {
            WRITER.remove(&staged_path(output, &killed.token()))?;
        }
        let path = staged_path(output, hold.token());
        let file = File::create_new(&path).map_err(failed)?;
        let staged = Self { file, path };
        if let Some(old) = existing {
            staged.file.set_permissions(old.permissions()).map_err(failed)?;
        }
        Ok(staged)
    }

    pub(super) fn commit(self, output: &Path, hold: &Hold) -> Result<(), Error> {
        hold.confirm()?;
        if Writer::unsynced().rename(&self.path, output)? {
            return Ok(());
        }
        Err(state_file::Error::io("move", &self.path, std::io::ErrorKind::NotFound).into())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// It has the output's extension, by which a check may choose how to read it.
fn staged_path(output: &Path, token: &str) -> PathBuf {
    let mut name = std::ffi::OsString::from(format!("{TEMP_PREFIX}{token}-stdout"));
    if let Some(extension) = output.extension().filter(|extension| extension.len() <= 32) {
        name.extend([".".as_ref(), extension]);
    }
    output.with_file_name(name)
}
