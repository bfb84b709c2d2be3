//! Codex's hooks and MCP server, which are [user-wide](crate::user_wide).

use std::path::{Path, PathBuf};

use agent_formats::{Client, EventKind};
use state_file::Reader;
use toml_edit::{Array, DocumentMut, Value};

use crate::plan::Plan;
use crate::settings::{Hook, Scopes};
use crate::site::Site;
use crate::{Error, Summary, user_wide};

/// Codex hides its environment from an MCP server, but for the variables that are named.
const SERVER_VARIABLES: [&str; 16] = [
    "CODEX_HOME",
    "INTERBAND_ROOT",
    "INTERLOCK_PROJECT_SLUG",
    "INTERLOCK_SIGNAL_DIR",
    "INTERMUTE_AGENT_ID",
    "OPENCODE_AGENT_ID",
    "OPENCODE_PROJECT_ROOT",
    "OPENCODE_TEAMS_DIR",
    "OPENCODE_TEAM_NAME",
    "SIDEWIRE_AGENT",
    "SIDEWIRE_CLAIM",
    "SIDEWIRE_PROJECT",
    "SIDEWIRE_SLOT",
    "SIDEWIRE_TASK",
    "SIDEWIRE_TMP",
    "XDG_RUNTIME_DIR",
];

pub(crate) fn install(site: &Site, summary: &mut Summary) -> Result<Vec<Plan>, Error> {
    let home = site.config_dir(Client::Codex)?;
    let mut plan = user_wide::plan(site, Client::Codex)?;
    for hook in hooks().map(|hook| hook.program(&site.shell_word())) {
        plan.add_hook(&home.join("hooks.json"), "Codex's hooks", &hook)?;
    }
    if !plan.changes().is_empty() {
        let advice =
            "Trust the new hooks in Codex, with /hooks. Until then it skips them silently.";
        summary.left_to_do.push(advice.into());
    }
    if let Some(server) = site.mcp_server() {
        add_server(&mut plan, &home.join("config.toml"), &server, summary)?;
    }
    user_wide::with_project_receipt(site, Client::Codex, plan, summary)
}

pub(crate) fn has_hooks(site: &Site) -> bool {
    let scopes = Scopes::read(Client::Codex, &site.env, site.repo.root(), site.repo.worktree());
    hooks().all(|hook| scopes.has_hook(&hook))
}

/// The setting that switches all hooks off, and its file. The project's overrides the user's.
pub(crate) fn switched_off(site: &Site) -> Option<(&'static str, PathBuf)> {
    let dirs = [site.repo.worktree().join(".codex"), site.config_dir(Client::Codex).ok()?];
    let (is_on, file) = dirs.into_iter().map(|dir| dir.join("config.toml")).find_map(|file| {
        let config: DocumentMut = Reader::record().text(&file).ok()??.parse().ok()?;
        Some((config.get("features")?.get("hooks")?.as_bool()?, file))
    })?;
    (!is_on).then_some(("hooks = false", file))
}

fn hooks() -> impl Iterator<Item = Hook> {
    use EventKind::*;
    let served = [
        SessionStart,
        UserPromptSubmit,
        PreToolUse,
        PermissionRequest,
        PostToolUse,
        Stop,
        Interrupt,
        SessionEnd,
    ];
    served.into_iter().map(|event| Hook::new(event, "hook event --if-set-up"))
}

/// The table is appended as text, so that undoing gives back every byte.
fn add_server(
    plan: &mut Plan,
    file: &Path,
    server: &str,
    summary: &mut Summary,
) -> Result<(), Error> {
    let text = plan.text(file)?;
    let config = text.parse::<DocumentMut>().map_err(|cause| Error::Settings {
        path: file.to_owned(),
        why: format!("it is not TOML: {}", cause.message()),
    })?;
    if config.get("mcp_servers").and_then(|servers| servers.get("sidewire")).is_some() {
        return Ok(());
    }
    let command = Value::from(server);
    let variables = Array::from_iter(SERVER_VARIABLES);
    let table = format!(
        "\n[mcp_servers.sidewire]\ncommand = {command}\nenv_vars = {variables}\ntool_timeout_sec = 120\n"
    );
    // Servers that are listed in an inline table cannot be added to by a later one.
    if format!("{text}\n{table}").parse::<DocumentMut>().is_err() {
        let file = file.display();
        summary.left_to_do.push(format!("See that the MCP servers in {file} include {server}."));
        return Ok(());
    }
    plan.append(file, "the MCP server", &table)
}
