//! The problems that a store finds in its own records.

use std::path::Path;
use std::time::SystemTime;

use agent_setup::{Client, NoHooks};
use agents::DEFAULT_STALL;
use repo_context::{Obstacle, Repo};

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

pub(super) fn commit_guard(project: &Project) -> Option<Problem> {
    let text = "git does not run the commit guard, so reserved files can be committed";
    agent_setup::lacks_commit_guard(&project.repo).then(|| missing_hooks(text))
}

pub(super) fn setup(project: &Project) -> impl Iterator<Item = Problem> {
    let of_client = |client: &Client| {
        let title = client.title();
        Some(match agent_setup::why_no_hooks(&project.env, &project.repo, *client)? {
            NoHooks::Missing => {
                missing_hooks(format!("{title}'s settings here lack hooks of sidewire's"))
            }
            NoHooks::ProgramGone(program) => missing_hooks(format!(
                "{title}'s hooks run {}, which is not there",
                program.display()
            )),
            NoHooks::SwitchedOff { setting, file } => {
                Problem::new(ProblemKind::MissingHooks, format!("{title}'s hooks are switched off"))
                    .remedy(format!("take {setting} out of {}", file.display()))
            }
        })
    };
    let retired = agent_setup::files_with_retired_hooks(&project.repo).into_iter().map(|file| {
        missing_hooks(format!(
            "{} runs `hook stop` or `hook session-start`, which are gone",
            file.display()
        ))
    });
    let hooks = Client::ALL.iter().filter_map(of_client).chain(retired);
    let cut_off = project.repo.missing_git_dir().map(|dir| {
        let text = format!("{} is not there, so this worktree has no stores", dir.display());
        let remedy = "mount the main worktree here too, or run git worktree repair";
        Problem::new(ProblemKind::SeparateStore, text).remedy(remedy)
    });
    hooks.chain(cut_off)
}

/// None of these is fixed unasked: that would edit the user's settings, or start a process.
pub(super) fn decks(project: &Project) -> Vec<Problem> {
    let look = |decks: deck_monitor::Project| {
        Ok((decks.glances(SystemTime::now(), DEFAULT_STALL)?, decks.has_daemon()?))
    };
    let (glances, has_daemon) = match project.decks().and_then(look) {
        Ok((glances, _)) if glances.is_empty() => return Vec::new(),
        Ok(found) => found,
        Err(cause) => return vec![Problem::unreadable(cause)],
    };
    let mut problems = Vec::new();
    if !Client::ALL.iter().any(|client| agent_setup::is_set_up_for(&project.repo, *client)) {
        problems.push(missing_hooks("there are decks, and no client has hooks of ours"));
    }
    if !has_daemon {
        let text = "there are decks, and no daemon to raise their alerts";
        problems.push(Problem::new(ProblemKind::NoDaemon, text).remedy("sidewire deck daemon"));
    }
    let ignored = glances.into_iter().filter_map(|glance| glance.ignored_report);
    problems
        .extend(ignored.map(|why| {
            Problem::new(ProblemKind::ReportIgnored, why).remedy("correct that status")
        }));
    problems
}

/// The stores that are not where the repository keeps them.
pub(super) fn separate_stores(project: &Project) -> Vec<Problem> {
    let mut problems = stores_in_the_worktree(project);
    problems.extend(stores_of_one_worktree(project));
    problems
}

fn stores_in_the_worktree(project: &Project) -> Vec<Problem> {
    let held_up = |dir: &Path, obstacle: Option<&Obstacle>| {
        let (dir, obstacle) = (project.shown(dir), obstacle?);
        let text = format!("git can remove {dir}, which stays in the worktree because {obstacle}");
        Some(Problem::new(ProblemKind::SeparateStore, text).remedy(obstacle.remedy()))
    };
    let mut problems = Vec::new();
    // Outside git there is no such danger.
    if project.repo.git_top().is_some() {
        problems.extend(held_up(&project.repo.state_dir(), project.repo.state_obstacle()));
        if let Ok(teams) = project.team_store() {
            problems.extend(held_up(teams.root(), teams.obstacle()));
        }
        if let Ok(decks) = project.decks() {
            problems.extend(held_up(&decks.own_dir(), decks.obstacle()));
        }
    }
    if let Ok(teams) = project.team_store()
        && let Some(rival) = teams.rival()
    {
        let (rival, ours) = (project.shown(rival), project.shown(teams.root()));
        let text = format!("{rival} is not used, as the teams are in {ours}");
        let remedy = "move what you need of it there, and remove the rest";
        problems.push(Problem::new(ProblemKind::SeparateStore, text).remedy(remedy));
    }
    problems
}

/// Once a project is set up, all its worktrees are meant to share one of each store.
fn stores_of_one_worktree(project: &Project) -> Vec<Problem> {
    if !project.repo.is_initialized() {
        return Vec::new();
    }
    let stores_seen_from = |dir| {
        let Ok(repo) = Repo::find(&project.env, dir) else { return Vec::new() };
        let there = Project::of(&project.env, repo);
        let teams = there.team_store().map(|store| ("teams", store.root().to_owned()));
        let decks = there.decks().map(|decks| ("decks", decks.root().to_owned()));
        teams.into_iter().chain(decks).collect()
    };
    let shared = stores_seen_from(project.repo.root().to_owned());
    let dirs = project.repo.worktrees().into_iter().chain([project.repo.working_dir().to_owned()]);
    let separate = dirs.flat_map(stores_seen_from).filter(|store| !shared.contains(store));
    let finding = |(what, dir): (_, std::path::PathBuf)| {
        let text = format!("the {what} in {} hide the repository's", dir.display());
        Problem::new(ProblemKind::SeparateStore, text).remedy("when they are finished, remove them")
    };
    separate.map(finding).collect()
}

fn missing_hooks(text: impl ToString) -> Problem {
    Problem::new(ProblemKind::MissingHooks, text).remedy("sidewire init")
}
