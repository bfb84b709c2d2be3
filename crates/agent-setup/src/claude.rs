//! Claude Code reads `.claude/settings.local.json` of the main worktree from every worktree, and
//! that file is one person's own. So all but the MCP server goes there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_formats::{Client, EventKind};
use repo_context::{Git, Repo};
use serde_json::json;

use crate::plan::Plan;
use crate::settings::{Hook, Scopes, Settings};
use crate::site::{Site, receipt_of};
use crate::{Error, Summary};

const SETTINGS: &str = ".claude/settings.local.json";

/// How long an agent can be idle and still be woken. Each turn starts the time again.
const WAKE_LIMIT: Duration = Duration::from_hours(7 * 24);

pub(crate) fn install(site: &Site, summary: &mut Summary) -> Result<Vec<Plan>, Error> {
    let Site { env, repo, .. } = site;
    let word = site.shell_word();
    let mut plan = Plan::installing(repo.root(), receipt_of(repo, Client::ClaudeCode), &word)?;

    for dir in settings_dirs(site) {
        let file = dir.join(SETTINGS);
        let scopes = Scopes::read(Client::ClaudeCode, env, &dir, &dir).without(&file);
        for hook in hooks().map(|hook| hook.program(&word)).filter(|it| !scopes.has_hook(it)) {
            plan.add_hook(&file, "Claude Code's hooks", &hook)?;
        }
        if scopes.get(&["statusLine"]).is_none() {
            let command = format!("{word} statusline");
            let line = json!({"type": "command", "command": command, "refreshInterval": 5});
            plan.add_value(&file, "the status line", &["statusLine"], line)?;
        }
        if is_tracked(&dir, &file) {
            let why = "git tracks it, and it now names programs on this machine";
            summary.left_to_do.push(format!("Do not commit {}: {why}.", file.display()));
        }
        hide_from_git(repo, &mut plan, &dir)?;
    }
    for file in files_with_retired_hooks(repo) {
        for hook in retired_hooks() {
            plan.remove_hook(&file, "the hooks of `hook install`", &hook)?;
        }
    }
    if let Some(server) = site.mcp_server() {
        add_server(site, &mut plan, &server)?;
    }
    if !plan.changes().is_empty() {
        summary.left_to_do.push("Restart any Claude Code that is already running here.".into());
        if is_bare(repo) {
            let advice = "This repository is bare: run this again after adding a worktree.";
            summary.left_to_do.push(advice.into());
        } else if reads_only_where_started(site) {
            let advice = "Here Claude Code reads its hooks only from the folder that it starts in: \
                          run this again in each such folder.";
            summary.left_to_do.push(advice.into());
        }
    }
    Ok(vec![plan])
}

/// Whether a Claude Code that is started in the working directory would run all our hooks.
pub(crate) fn has_hooks(site: &Site) -> bool {
    let scopes = scopes(site);
    hooks().all(|hook| scopes.has_hook(&hook))
}

/// The setting that switches all hooks off, and its file.
pub(crate) fn switched_off(site: &Site) -> Option<(&'static str, PathBuf)> {
    let scopes = scopes(site);
    let (_, file) = scopes.get(&["disableAllHooks"]).filter(|(value, _)| *value == true)?;
    Some(("disableAllHooks", file.to_owned()))
}

/// The settings that still run `hook stop` or `hook session-start`, which an earlier release's
/// `hook install` put there. `init` takes those out.
pub fn files_with_retired_hooks(repo: &Repo) -> Vec<PathBuf> {
    let has_one = |file: &PathBuf| {
        Settings::read(file)
            .is_ok_and(|mut it| retired_hooks().iter().any(|hook| it.remove_hook(hook)))
    };
    let files = repo.worktrees().into_iter().map(|dir| dir.join(".claude/settings.json"));
    files.filter(has_one).collect()
}

fn hooks() -> impl Iterator<Item = Hook> {
    use EventKind::*;
    let served = [
        SessionStart,
        UserPromptSubmit,
        PermissionRequest,
        PostToolUse,
        PostToolUseFailure,
        Stop,
        StopFailure,
        SubagentStop,
        SessionEnd,
    ];
    let guarded =
        Hook::new(PreToolUse, "hook event").matcher("Bash|Edit|MultiEdit|Write|NotebookEdit");
    // A turn that is ended by Esc runs no hook, so its waiter must be started with its prompt.
    let waking = [SessionStart, UserPromptSubmit, Stop, StopFailure];
    (served.into_iter().map(|event| Hook::new(event, "hook event")))
        .chain([guarded])
        .chain(waking.map(|event| Hook::new(event, "hook wake").rewake(WAKE_LIMIT)))
}

fn retired_hooks() -> [Hook; 2] {
    [
        Hook::new(EventKind::Stop, "hook stop"),
        Hook::new(EventKind::SessionStart, "hook session-start"),
    ]
}

fn scopes(site: &Site) -> Scopes {
    let Site { env, repo, .. } = site;
    if reads_only_where_started(site) {
        return Scopes::read(Client::ClaudeCode, env, repo.working_dir(), repo.working_dir());
    }
    Scopes::read(Client::ClaudeCode, env, repo.root(), repo.worktree())
}

/// The folders that get the settings. A bare repository has no main worktree, so each other does.
fn settings_dirs(site: &Site) -> Vec<PathBuf> {
    let repo = &site.repo;
    let Some(main) = repo.main_worktree() else {
        return repo.worktrees().split_off(1);
    };
    let mut dirs = vec![main.to_owned()];
    if reads_only_where_started(site) && repo.working_dir() != main {
        dirs.push(repo.working_dir().to_owned());
    }
    dirs
}

fn is_bare(repo: &Repo) -> bool {
    repo.main_worktree().is_none()
}

/// Outside git, and in a repository that is the home, Claude Code looks for no root.
fn reads_only_where_started(site: &Site) -> bool {
    site.repo.common_git_dir().is_none()
        || site.env.path("HOME").is_some_and(|home| home == site.repo.root())
}

/// Whether `file`, or what it links to, is tracked in the worktree that holds `dir`.
fn is_tracked(dir: &Path, file: &Path) -> bool {
    let Ok(real) = file.canonicalize() else { return false };
    Git::new(dir, "ls-files").args(["--error-unmatch", "--"]).arg(real).run().is_ok()
}

/// Claude Code has git ignore the settings in `dir` only if it was Claude Code that made them.
fn hide_from_git(repo: &Repo, plan: &mut Plan, dir: &Path) -> Result<(), Error> {
    let Some(git_dir) = repo.common_git_dir() else { return Ok(()) };
    let exclude = git_dir.join("info/exclude");
    let anywhere = format!("**/{SETTINGS}");
    let is_top = repo.main_worktree().is_none_or(|main| main == dir);
    let rule = if is_top { format!("/{SETTINGS}") } else { anywhere.clone() };
    if plan.text(&exclude)?.lines().any(|line| [&*rule, &*anywhere].contains(&line.trim_end())) {
        return Ok(());
    }
    plan.append(&exclude, "a rule that hides those settings", &format!("{rule}\n"))
}

/// This is where `claude mcp add --scope local` puts a server, from any worktree.
fn add_server(site: &Site, plan: &mut Plan, server: &str) -> Result<(), Error> {
    let dir = site.env.path("CLAUDE_CONFIG_DIR").or_else(|| site.env.path("HOME"));
    let file = dir.ok_or(Error::NoHome(Client::ClaudeCode))?.join(".claude.json");
    if plan.settings(&file)?.get(&["mcpServers", "sidewire"]).is_some() {
        return Ok(());
    }
    let key = site.repo.main_worktree().unwrap_or(site.repo.root());
    let keys = ["projects", &key.to_string_lossy(), "mcpServers", "sidewire"];
    let entry = json!({"type": "stdio", "command": server, "args": [], "env": {}});
    plan.add_value(&file, "the MCP server", &keys, entry)
}
