//! What killed processes and damaged files have left, and fixing what can safely be fixed.

mod dirs;
mod mounts;
mod stores;
mod worktrees;

use std::collections::HashSet;
use std::error::Error;
use std::time::SystemTime;

use serde::Serialize;

use crate::overview;
use crate::problem::{self, Fix, Problem, ShownBy};
use crate::project::Project;

/// What a doctor found, and what it fixed. It serialises as `sidewire doctor --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checkup {
    /// What is wrong now. What needs a person comes first.
    pub findings: Vec<Problem>,
    /// What was wrong before the fixes, and no longer is.
    pub fixed: Vec<Problem>,
    /// Why each fix that failed did so.
    pub warnings: Vec<String>,
}

/// Examines every store, and changes nothing.
pub fn examine(project: &Project, now: SystemTime) -> Checkup {
    let mut problems = overview::gather(project, now).problems;
    problems.extend(mounts::untrusted_locks(project.repo.root()));
    problems.extend(dirs::unwritable(project));
    problems.extend(dirs::abandoned_temporary_files(project, now));
    problems.extend(stores::invalid_envelopes(project));
    problems.extend(stores::commit_guard(project));
    problems.extend(stores::setup(project));
    problems.extend(stores::decks(project));
    problems.extend(stores::separate_stores(project));
    problems.extend(worktrees::left_by_killed_runs(project));

    let mut findings = problem::select(problems, ShownBy::Doctor);
    findings.sort_by_key(Problem::is_fixable);
    Checkup { findings, fixed: Vec::new(), warnings: Vec::new() }
}

/// Fixes all that is fixable, and then examines the stores again to see what really is fixed.
pub fn fix(project: &Project, now: SystemTime) -> Checkup {
    let mut fixed = examine(project, now).findings;
    fixed.retain(Problem::is_fixable);
    let fixes = fixed.iter().filter_map(|problem| problem.fix.as_ref());
    let failures = fixes.filter_map(|fix| apply(fix, project).err());
    let warnings = failures.map(|failure| failure.to_string()).collect();

    let findings = examine(project, now).findings;
    let remaining: HashSet<_> = findings.iter().map(Problem::identity).collect();
    fixed.retain(|problem| !remaining.contains(&problem.identity()));
    Checkup { findings, fixed, warnings }
}

fn apply(fix: &Fix, project: &Project) -> Result<(), Box<dyn Error>> {
    match fix {
        Fix::RemoveFile(path) => _ = state_file::Writer::unsynced().remove(path)?,
        Fix::FreeMutex(mutex) => _ = mutex.remove_abandoned()?,
        Fix::ForgetDeadDispatches => {
            for removal in project.workflow().remove_dead_dispatches() {
                removal?;
            }
        }
        Fix::RepairBoard(team) => task_board::Board::of(team).fix()?,
        Fix::RemoveWorktree(worktree) => worktrees::remove(project, worktree)?,
        Fix::TakeBackLanding => worktrees::take_back(project)?,
        Fix::RewriteReservations => project.reservations().fix()?,
    }
    Ok(())
}
