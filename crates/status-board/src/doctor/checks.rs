//! The checks that ask a store about its own records.

use agent_setup::{Client, CommitGuard, broken_setup, is_set_up_for};
use repo_context::Repo;

use super::{Ailment, Finding, Fix};
use crate::{Overview, Project};

pub(super) fn invalid_envelopes(project: &Project) -> Vec<Finding> {
    let mut findings = Vec::new();
    for channel in project.channels() {
        let keys = channel.keys().map_err(|cause| findings.push(Finding::unreadable(cause)));
        // It is not removed, as it may be of a later protocol version that another tool can read.
        let invalid =
            |cause| Finding::new(Ailment::InvalidEnvelope, cause, "write it again, or remove it");
        let errors = keys.into_iter().flatten().filter_map(|key| channel.read(&key).err());
        findings.extend(errors.map(invalid));
    }
    findings
}

pub(super) fn teams(project: &Project) -> Vec<Finding> {
    use crate::team_health::ProblemKind;
    let mut findings = Vec::new();
    // The overview names a store whose teams cannot be listed.
    for team in project.teams().teams().unwrap_or_default() {
        for problem in crate::team_health::examine(&team).problems {
            let kind = match problem.kind {
                ProblemKind::OwnerGone => Ailment::OwnerGone,
                ProblemKind::LockHeld => Ailment::LockHeld,
                ProblemKind::BrokenDependency => Ailment::BrokenDependency,
                ProblemKind::Untidy => Ailment::UnfinishedCascade,
                // The overview has the unreadable files. Questions and failed tasks are no damage.
                _ => continue,
            };
            let fix = problem.is_fixable().then(|| Fix::RepairTeam(team.clone()));
            findings.push(Finding::new(kind, problem.text, problem.remedy).fixed_by(fix));
        }
    }
    findings
}

pub(super) fn reservations(project: &Project) -> impl Iterator<Item = Finding> {
    let of_store = project.reservations().problems().into_iter().map(|problem| {
        let fix = problem.fixable.then_some(Fix::RewriteReservations);
        Finding::new(Ailment::UnreadableFile, problem.text, problem.remedy).fixed_by(fix)
    });
    of_store.chain(commit_guard(project))
}

/// A later `core.hooksPath`, or another tool's pre-commit hook, turns the guard off without a word.
fn commit_guard(project: &Project) -> Option<Finding> {
    let guard = CommitGuard::of(&project.repo);
    // The project's own settings would not tell, as they stay after `init --undo`.
    let is_wanted = guard.has_files()
        || [Client::ClaudeCode, Client::Codex]
            .into_iter()
            .any(|it| is_set_up_for(&project.repo, it));
    let problem = "git does not run the commit guard, so reserved files can be committed";
    let is_off = is_wanted && matches!(guard.is_installed(), Ok(false));
    is_off.then(|| Finding::new(Ailment::MissingHooks, problem, "sidewire init"))
}

pub(super) fn setup(project: &Project) -> impl Iterator<Item = Finding> {
    let hooks = broken_setup(&project.env, &project.repo);
    let hooks = hooks.map(|problem| Finding::new(Ailment::MissingHooks, problem, "sidewire init"));
    let cut_off = project.repo.missing_git_dir().map(|dir| {
        let problem =
            format!("{} is not there, so this worktree sees no other's stores", dir.display());
        let remedy = "mount the main worktree here too, or run git worktree repair";
        Finding::new(Ailment::SeparateStore, problem, remedy)
    });
    hooks.into_iter().chain(cut_off)
}

/// None of these is fixed unasked: that would edit the user's settings, or start a process.
pub(super) fn decks(project: &Project) -> Vec<Finding> {
    use deck_monitor::ProblemKind;
    let finding = |problem: deck_monitor::Problem| {
        let kind = match problem.kind {
            ProblemKind::MissingHooks => Ailment::MissingHooks,
            ProblemKind::NoDaemon => Ailment::NoDaemon,
            ProblemKind::ReportIgnored => Ailment::ReportIgnored,
            _ => return None,
        };
        let here = format!(" {}/", project.working_dir.display());
        Some(Finding::new(kind, problem.text.replace(&here, " "), problem.remedy))
    };
    match project.decks().problems() {
        Ok(problems) => problems.into_iter().filter_map(finding).collect(),
        Err(cause) => vec![Finding::unreadable(cause)],
    }
}

/// Once a project is set up, all its worktrees are meant to share one of each store.
pub(super) fn separate_stores(project: &Project) -> Vec<Finding> {
    if !project.repo.is_initialized() {
        return Vec::new();
    }
    let stores_seen_from = |dir| {
        let there = Project::of(&project.env, Repo::find_or_guess(&project.env, dir));
        [("teams", there.teams().root().to_owned()), ("decks", there.decks().root().to_owned())]
    };
    let shared = stores_seen_from(project.repo.root().to_owned());
    let dirs = project.repo.worktrees().into_iter().chain([project.working_dir.clone()]);
    let separate = dirs.flat_map(stores_seen_from).filter(|store| !shared.contains(store));
    let finding = |(what, dir): (_, std::path::PathBuf)| {
        let problem = format!("the {what} in {} hide the repository's", dir.display());
        Finding::new(Ailment::SeparateStore, problem, "when they are finished, remove them")
    };
    separate.map(finding).collect()
}

pub(super) fn dead_locks(project: &Project) -> impl Iterator<Item = Finding> {
    project.tmp().all_mutexes().into_iter().flatten().filter_map(|mutex| {
        let holder = mutex.holder().ok()?.filter(crate::overview::is_surely_abandoned)?;
        let problem = format!("{} was abandoned by {holder}", mutex.path().display());
        let finding =
            Finding::new(Ailment::DeadLock, problem, "remove it, as its next taker would");
        Some(finding.fixed_by(Fix::FreeMutex(mutex)))
    })
}

pub(super) fn dead_dispatches(overview: &Overview) -> impl Iterator<Item = Finding> {
    overview.dispatches.iter().filter(|dispatch| !dispatch.alive).map(|dispatch| {
        let finding =
            Finding::new(Ailment::DeadDispatch, dispatch.death(), "remove its progress files");
        finding.fixed_by(Fix::ForgetDeadDispatches)
    })
}
