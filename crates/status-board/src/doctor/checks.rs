//! The checks that ask a store about its own records.

use agent_setup::{Client, CommitGuard, broken_setup, is_set_up_for};
use repo_context::Repo;

use crate::problem::{Problem, ProblemKind};
use crate::project::Project;

pub(super) fn invalid_envelopes(project: &Project) -> Vec<Problem> {
    let mut findings = Vec::new();
    for channel in project.channels() {
        let keys = channel.keys().map_err(|cause| findings.push(Problem::unreadable(cause)));
        // It is not removed, as it may be of a later protocol version that another tool can read.
        let invalid = |cause| {
            Problem::new(ProblemKind::InvalidEnvelope, cause).remedy("write it again, or remove it")
        };
        let errors = keys.into_iter().flatten().filter_map(|key| channel.read(&key).err());
        findings.extend(errors.map(invalid));
    }
    findings
}

/// A later `core.hooksPath`, or another tool's pre-commit hook, turns the guard off without a word.
pub(super) fn commit_guard(project: &Project) -> Option<Problem> {
    let guard = CommitGuard::of(&project.repo);
    // The project's own settings would not tell, as they stay after `init --undo`.
    let is_wanted = guard.has_files()
        || [Client::ClaudeCode, Client::Codex]
            .into_iter()
            .any(|it| is_set_up_for(&project.repo, it));
    let text = "git does not run the commit guard, so reserved files can be committed";
    let is_off = is_wanted && matches!(guard.is_installed(), Ok(false));
    is_off.then(|| Problem::new(ProblemKind::MissingHooks, text).remedy("sidewire init"))
}

pub(super) fn setup(project: &Project) -> impl Iterator<Item = Problem> {
    let hooks = broken_setup(&project.env, &project.repo);
    let hooks =
        hooks.map(|text| Problem::new(ProblemKind::MissingHooks, text).remedy("sidewire init"));
    let cut_off = project.repo.missing_git_dir().map(|dir| {
        let text =
            format!("{} is not there, so this worktree sees no other's stores", dir.display());
        let remedy = "mount the main worktree here too, or run git worktree repair";
        Problem::new(ProblemKind::SeparateStore, text).remedy(remedy)
    });
    hooks.into_iter().chain(cut_off)
}

/// None of these is fixed unasked: that would edit the user's settings, or start a process.
pub(super) fn decks(project: &Project) -> Vec<Problem> {
    let finding = |problem: deck_monitor::Problem| {
        let kind = match problem.kind {
            deck_monitor::ProblemKind::MissingHooks => ProblemKind::MissingHooks,
            deck_monitor::ProblemKind::NoDaemon => ProblemKind::NoDaemon,
            deck_monitor::ProblemKind::ReportIgnored => ProblemKind::ReportIgnored,
            _ => return None,
        };
        let here = format!(" {}/", project.working_dir.display());
        Some(Problem::new(kind, problem.text.replace(&here, " ")).remedy(problem.remedy))
    };
    match project.decks().problems() {
        Ok(problems) => problems.into_iter().filter_map(finding).collect(),
        Err(cause) => vec![Problem::unreadable(cause)],
    }
}

/// Once a project is set up, all its worktrees are meant to share one of each store.
pub(super) fn separate_stores(project: &Project) -> Vec<Problem> {
    if !project.repo.is_initialized() {
        return Vec::new();
    }
    let stores_seen_from = |dir| {
        let Ok(repo) = Repo::find(&project.env, dir) else { return Vec::new() };
        let there = Project::of(&project.env, repo);
        let teams = there.team_store().map(|store| ("teams", store.root().to_owned()));
        teams.into_iter().chain([("decks", there.decks().root().to_owned())]).collect()
    };
    let shared = stores_seen_from(project.repo.root().to_owned());
    let dirs = project.repo.worktrees().into_iter().chain([project.working_dir.clone()]);
    let separate = dirs.flat_map(stores_seen_from).filter(|store| !shared.contains(store));
    let finding = |(what, dir): (_, std::path::PathBuf)| {
        let text = format!("the {what} in {} hide the repository's", dir.display());
        Problem::new(ProblemKind::SeparateStore, text).remedy("when they are finished, remove them")
    };
    separate.map(finding).collect()
}
