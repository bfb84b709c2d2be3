//! What a killed run that was landing its jobs has left.

use std::time::Duration;

use landing::{Error, Leftover, Leftovers};
use until::Until;

use crate::problem::{Fix, Problem, ProblemKind};
use crate::project::Project;

/// A live landing holds its lock for some milliseconds.
const LOCK_WAIT: Duration = Duration::from_secs(10);

pub(super) fn left_by_killed_runs(project: &Project) -> Vec<Problem> {
    find(project).unwrap_or_else(|cause| vec![Problem::unreadable(cause)])
}

/// Saves the work in the worktree under `refs/sidewire/`, and removes it.
pub(super) fn remove(project: &Project, worktree: &Leftover) -> Result<(), Error> {
    leftovers(project)?.map_or(Ok(()), |leftovers| leftovers.remove(worktree).map(drop))
}

pub(super) fn take_back(project: &Project) -> Result<(), Error> {
    let until = Until::after(LOCK_WAIT);
    leftovers(project)?.map_or(Ok(()), |leftovers| leftovers.undo_half_landed(&until))
}

fn find(project: &Project) -> Result<Vec<Problem>, Error> {
    let Some(leftovers) = leftovers(project)? else { return Ok(Vec::new()) };
    let mut problems = Vec::new();
    if leftovers.has_half_landed()? {
        let text = "a run was killed as it landed a commit, and git may be locked";
        problems
            .push(Problem::new(ProblemKind::KilledLanding, text).fixed_by(Fix::TakeBackLanding));
    }
    for worktree in leftovers.list()? {
        let path = worktree.path.display();
        let text = format!("a killed run left {path}; any work in it goes to refs/sidewire/");
        let problem = Problem::new(ProblemKind::KilledLanding, text);
        problems.push(problem.fixed_by(Fix::RemoveWorktree(worktree)));
    }
    Ok(problems)
}

fn leftovers(project: &Project) -> Result<Option<Leftovers>, Error> {
    let Some(top) = project.repo.git_top() else { return Ok(None) };
    Leftovers::of(&project.env, top, &project.repo.state_dir())
}
