//! What killed processes and damaged files have left, and which of it can safely be put right.

mod checks;
mod dirs;

use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;

use crate::Project;

/// Something that is wrong, and what to do about it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its sort.
    pub kind: Ailment,
    /// What is wrong, and where.
    pub problem: String,
    /// What to do.
    pub remedy: String,
    /// Whether [`Project::fix`] can do that, which is so only if no data can be lost.
    pub fixable: bool,
    #[serde(skip)]
    cure: Option<Cure>,
}

/// The sorts of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Ailment {
    /// A store's directory cannot be written to, or made.
    UnwritableDirectory,
    /// A file cannot be read.
    UnreadableFile,
    /// An interband message is not valid.
    InvalidEnvelope,
    /// A task waits for one that is missing, or for itself.
    BrokenDependency,
    /// There are decks, and Claude Code does not call our hooks.
    MissingHooks,
    /// There are decks, and nothing follows them.
    NoDaemon,
    /// A writer was killed between two task files.
    UnfinishedCascade,
    /// A mutex's holder has gone.
    DeadLock,
    /// A dispatch's process has gone.
    DeadDispatch,
    /// A writer was killed before it could put a file in place.
    AbandonedTemporaryFile,
}

/// Why a fix failed.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct FixError(Box<dyn std::error::Error + Send + Sync>);

#[derive(Clone, Debug)]
enum Cure {
    RemoveFile(PathBuf),
    FreeMutex(tmp_state::Mutex),
    ForgetDeadDispatches,
    RepairBoard(team_store::Team),
}

impl Project {
    /// Examines every store, and changes nothing. What needs a person comes first.
    pub fn diagnose(&self, now: SystemTime) -> Vec<Finding> {
        let (overview, unreadable) = self.gather(now);
        let mut findings = self.unwritable_dirs();
        findings.extend(unreadable.into_iter().map(Finding::unreadable));
        findings.extend(self.invalid_envelopes());
        findings.extend(self.broken_boards());
        if !overview.decks.is_empty() {
            findings.extend(self.unheard_decks());
        }
        findings.extend(self.dead_locks());
        findings.extend(checks::dead_dispatches(&overview));
        findings.extend(self.abandoned_temporary_files(now));

        // Two checks may stumble over one file.
        let mut seen = std::collections::HashSet::new();
        findings.retain(|finding| seen.insert(finding.problem.clone()));
        findings.sort_by_key(|finding| finding.fixable);
        findings
    }

    /// Applies the remedy of a [`fixable`](Finding::fixable) finding, and does nothing for another.
    pub fn fix(&self, finding: &Finding) -> Result<(), FixError> {
        let apply = |cure: &Cure| -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
            match cure {
                Cure::RemoveFile(path) => _ = state_file::Writer::unsynced().remove(path)?,
                Cure::FreeMutex(mutex) => _ = mutex.remove_abandoned()?,
                Cure::ForgetDeadDispatches => {
                    let mut removals = self.workflow().remove_dead_dispatches().into_iter();
                    removals.try_for_each(|removal| removal.map(drop))?;
                }
                Cure::RepairBoard(team) => _ = team.board().repair()?,
            }
            Ok(())
        };
        finding.cure.iter().try_for_each(apply).map_err(FixError)
    }
}

impl Finding {
    fn new(kind: Ailment, problem: impl ToString, remedy: impl Into<String>) -> Self {
        Self {
            kind,
            problem: problem.to_string(),
            remedy: remedy.into(),
            fixable: false,
            cure: None,
        }
    }

    fn unreadable(cause: impl ToString) -> Self {
        Self::new(Ailment::UnreadableFile, cause, "mend it by hand, or move it away")
    }

    fn cured_by(self, cure: Cure) -> Self {
        Self { fixable: true, cure: Some(cure), ..self }
    }
}
