//! What killed processes and damaged files have left, and which of it can safely be fixed.

mod checks;
mod dirs;
mod mounts;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::Serialize;

use crate::Project;
use crate::overview::ProblemKind;

/// Something that is wrong, and what to do about it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of finding it is.
    pub kind: Ailment,
    /// What is wrong, and where.
    pub problem: String,
    /// What to do.
    pub remedy: String,
    /// Whether [`Project::fix`] can do that, which is so only if no data can be lost.
    pub fixable: bool,
    #[serde(skip)]
    fix: Option<Fix>,
}

/// What a doctor found, and what it fixed. It serialises as `sidewire doctor --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checkup {
    /// What is wrong now.
    pub findings: Vec<Finding>,
    /// What was wrong before the fixes, and no longer is.
    pub fixed: Vec<Finding>,
    /// Why each fix that failed did so.
    pub warnings: Vec<String>,
}

/// The kinds of [`Finding`].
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
    /// A client does not call the hooks that it needs, or git does not run the commit guard.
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
    /// A task is claimed by an agent or a process that has gone.
    OwnerGone,
    /// A store's lock could not be had in time.
    LockHeld,
    /// A deck's report has a status that we do not know.
    ReportIgnored,
    /// A worktree has a store of its own, so it does not see the repository's.
    SeparateStore,
    /// The project is on a shared file system on which sidewire is not tested.
    UntestedFileSystem,
    /// The project is on a shared file system whose locks do not reach other hosts.
    LocalLocks,
}

/// Why a fix failed.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct FixError(Box<dyn std::error::Error + Send + Sync>);

#[derive(Clone, Debug)]
enum Fix {
    RemoveFile(PathBuf),
    FreeMutex(tmp_state::Mutex),
    ForgetDeadDispatches,
    RepairTeam(team_store::Team),
    RewriteReservations,
}

pub(crate) fn diagnose(project: &Project, now: SystemTime) -> Vec<Finding> {
    let overview = project.overview(now);
    let mut findings = Vec::from_iter(mounts::check(project.repo.root()));
    findings.extend(dirs::unwritable(project));
    findings.extend(checks::teams(project));
    findings.extend(checks::reservations(project));
    let by_stores = findings.len();
    for problem in &overview.problem_details {
        // A store that has reported the same file has given a better remedy.
        let is_known = findings[..by_stores].iter().any(|it| it.problem.contains(&problem.text));
        if problem.kind == ProblemKind::UnreadableFile && !is_known {
            findings.push(Finding::unreadable(problem));
        }
    }
    findings.extend(checks::invalid_envelopes(project));
    findings.extend(checks::setup(project));
    findings.extend(checks::decks(project));
    findings.extend(checks::separate_stores(project));
    findings.extend(checks::dead_locks(project));
    findings.extend(checks::dead_dispatches(&overview));
    findings.extend(dirs::abandoned_temporary_files(project, now));

    // Two checks may stumble over one file.
    let mut seen = HashSet::new();
    findings.retain(|finding| seen.insert(finding.problem.clone()));
    findings.sort_by_key(|finding| (finding.fixable, finding.kind as u8));
    findings
}

pub(crate) fn fix(project: &Project, finding: &Finding) -> Result<(), FixError> {
    finding.fix.iter().try_for_each(|fix| fix.apply(project)).map_err(FixError)
}

pub(crate) fn fix_all(project: &Project, now: SystemTime) -> Checkup {
    let mut fixed = diagnose(project, now);
    fixed.retain(|finding| finding.fixable);
    let failures = fixed.iter().filter_map(|finding| fix(project, finding).err());
    let warnings = failures.map(|failure| failure.to_string()).collect();
    let findings = diagnose(project, now);
    fixed.retain(|before| findings.iter().all(|after| after.problem != before.problem));
    Checkup { findings, fixed, warnings }
}

/// A check-up in which nothing was fixed.
impl From<Vec<Finding>> for Checkup {
    fn from(findings: Vec<Finding>) -> Self {
        Self { findings, fixed: Vec::new(), warnings: Vec::new() }
    }
}

impl Finding {
    fn new(kind: Ailment, problem: impl ToString, remedy: impl Into<String>) -> Self {
        Self {
            kind,
            problem: problem.to_string(),
            remedy: remedy.into(),
            fixable: false,
            fix: None,
        }
    }

    fn unreadable(cause: impl ToString) -> Self {
        Self::new(Ailment::UnreadableFile, cause, "correct the file, or move it away")
    }

    fn fixed_by(self, fix: impl Into<Option<Fix>>) -> Self {
        let fix = fix.into();
        Self { fixable: fix.is_some(), fix, ..self }
    }
}

impl Fix {
    fn apply(&self, project: &Project) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        match self {
            Self::RemoveFile(path) => _ = state_file::Writer::unsynced().remove(path)?,
            Self::FreeMutex(mutex) => _ = mutex.remove_abandoned()?,
            Self::ForgetDeadDispatches => {
                for removal in project.workflow().remove_dead_dispatches() {
                    removal?;
                }
            }
            Self::RepairTeam(team) => task_board::Board::of(team).fix()?,
            Self::RewriteReservations => project.reservations().fix()?,
        }
        Ok(())
    }
}
