//! Claude Code reads `.claude/settings.local.json` of the main worktree from every worktree, and
//! that file is one person's own. So all but the MCP server goes there.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use agent_formats::{Client, EventKind, Hook, Scopes};
use serde_json::json;

use crate::Error;
use crate::edit::Plan;
use crate::setup::receipt_of;
use crate::{Setup, Summary};

const SETTINGS: &str = ".claude/settings.local.json";

/// How long an agent can be idle and still be woken. Each turn starts the time again.
const WAKE_LIMIT: Duration = Duration::from_hours(7 * 24);

pub(crate) fn install(setup: &Setup, summary: &mut Summary) -> Result<Plan, Error> {
    let Setup { env, repo, program, .. } = setup;
    let word = program.shell_word();
    let mut plan = Plan::installing(repo.root(), receipt_of(repo, Client::ClaudeCode), &word)?;
    let server = program.mcp_server();

    for root in roots(setup, summary) {
        let file = root.join(SETTINGS);
        let scopes = Scopes::read(Client::ClaudeCode, env, &root, &root).without(&file);
        for hook in hooks().map(|hook| hook.program(&word)).filter(|it| !scopes.has_hook(it)) {
            plan.add_hook(&file, "Claude Code's hooks", &hook)?;
        }
        if scopes.get(&["statusLine"]).is_none() {
            let command = format!("{word} statusline");
            let line = json!({"type": "command", "command": command, "refreshInterval": 5});
            plan.add_value(&file, "the status line", &["statusLine"], line)?;
        }
        if is_tracked(&root, &file) {
            let why = "git tracks it, and it now names programs on this machine";
            summary.left_to_do.push(format!("Do not commit {}: {why}.", file.display()));
        }
        let own = plan.settings(&file)?.get(&["disableAllHooks"]).map(|it| (it, file.as_path()));
        if let Some((_, file)) = own.or(scopes.get(&["disableAllHooks"])).filter(|it| it.0 == true)
        {
            summary.left_to_do.push(format!("Take disableAllHooks out of {}.", file.display()));
        }
        if let Some(server) = &server {
            add_server(setup, &mut plan, &root, server)?;
        }
    }
    if !plan.changes().is_empty() {
        summary.left_to_do.push("Restart any Claude Code that is already running here.".into());
    }
    // Claude Code has git ignore the file only if it was Claude Code that made it.
    if let Some(git_dir) = repo.common_git_dir() {
        let exclude = git_dir.join("info/exclude");
        if !plan.text(&exclude)?.lines().any(|line| line.trim_end().ends_with(SETTINGS)) {
            plan.append(&exclude, "a rule that hides those settings", &format!("/{SETTINGS}\n"))?;
        }
    }
    Ok(plan)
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
    let edits = Hook::new(PreToolUse, "hook event").matcher("Edit|MultiEdit|Write|NotebookEdit");
    // A turn that is ended by Esc runs no hook, so its waiter must be started with its prompt.
    let waking = [SessionStart, UserPromptSubmit, Stop, StopFailure];
    (served.into_iter().map(|event| Hook::new(event, "hook event")))
        .chain([edits])
        .chain(waking.map(|event| Hook::new(event, "hook wake").rewake(WAKE_LIMIT)))
}

/// Whether `file`, or what it links to, is tracked in the worktree `root`.
fn is_tracked(root: &Path, file: &Path) -> bool {
    let Ok(real) = file.canonicalize() else { return false };
    let mut git = Command::new("git");
    git.args(["ls-files", "--error-unmatch", "--"]).arg(real).current_dir(root);
    git.output().is_ok_and(|listed| listed.status.success())
}

/// The main worktree. A bare repository has none, so there it is each of the others.
fn roots(setup: &Setup, summary: &mut Summary) -> Vec<PathBuf> {
    let repo = &setup.repo;
    if let Some(main) = repo.main_worktree() {
        return vec![main.to_owned()];
    }
    summary
        .left_to_do
        .push("This repository is bare: run this again after adding a worktree.".into());
    repo.worktrees().split_off(1)
}

/// This is where `claude mcp add --scope local` puts a server.
fn add_server(setup: &Setup, plan: &mut Plan, root: &Path, server: &str) -> Result<(), Error> {
    let dir = setup.env.path("CLAUDE_CONFIG_DIR").or_else(|| setup.env.path("HOME"));
    let file = dir.ok_or(Error::NoHome(Client::ClaudeCode))?.join(".claude.json");
    if plan.settings(&file)?.get(&["mcpServers", "sidewire"]).is_some() {
        return Ok(());
    }
    let keys = ["projects", &root.to_string_lossy(), "mcpServers", "sidewire"];
    let entry = json!({"type": "stdio", "command": server, "args": [], "env": {}});
    plan.add_value(&file, "the MCP server", &keys, entry)
}
