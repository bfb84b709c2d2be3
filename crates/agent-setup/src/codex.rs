//! Codex has no settings that are both one person's and one project's. The hooks therefore go into
//! the user's own settings, for all projects, and do nothing in those that were not set up.
//!
//! Their receipt is beside them and lists the projects that rely on them. The project's own receipt
//! is empty, and only marks it as set up.

use std::path::{Path, PathBuf};

use agent_formats::{Client, EventKind, Hook};
use serde_json::json;

use crate::Error;
use crate::edit::Plan;
use crate::setup::receipt_of;
use crate::{Change, Setup, Summary};

pub(crate) const SHARED_RECEIPT: &str = "sidewire-setup.json";
const SERVER_TABLE: &str = "mcp_servers.sidewire";
const USE_OF_HOOKS: &str = "this project's use of Codex's hooks";

/// Codex hides its environment from an MCP server, but for the variables that are named.
const SERVER_VARIABLES: [&str; 15] = [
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
    "SIDEWIRE_TASK",
    "SIDEWIRE_TMP",
    "XDG_RUNTIME_DIR",
];

pub(crate) fn install(setup: &Setup, summary: &mut Summary) -> Result<[Plan; 2], Error> {
    let (home, word) = (setup.config_dir(Client::Codex)?, setup.program.shell_word());
    let mut shared = Plan::installing(&home, home.join(SHARED_RECEIPT), &word)?;
    for hook in hooks() {
        shared.add_hook(&home.join("hooks.json"), "Codex's hooks", &hook.program(&word))?;
    }
    let own_receipt = receipt_of(&setup.repo, Client::Codex);
    if !shared.changes().is_empty() {
        let advice =
            "Trust the new hooks in Codex, with /hooks. Until then it skips them silently.";
        summary.left_to_do.push(advice.into());
    } else if !own_receipt.exists() {
        summary.changes.push(Change::added(USE_OF_HOOKS, &setup.repo.state_dir()));
    }
    if let Some(server) = setup.program.mcp_server() {
        add_server(&mut shared, &home.join("config.toml"), &server, summary)?;
    }
    let root = setup.repo.root().to_owned();
    if !shared.receipt.projects.contains(&root) {
        shared.receipt.projects.push(root);
    }
    Ok([shared, Plan::new(setup.repo.root(), own_receipt)?])
}

pub(crate) fn uninstall(setup: &Setup, summary: &mut Summary) -> Result<[Plan; 2], Error> {
    let home = setup.config_dir(Client::Codex)?;
    let path = home.join(SHARED_RECEIPT);
    let own_receipt = receipt_of(&setup.repo, Client::Codex);
    let mut shared = Plan::new(&home, path.clone())?;
    let still_relies = |root: &PathBuf| {
        let repo = repo_context::Repo::find_or_guess(&state_file::Env::empty(), root);
        root != setup.repo.root() && receipt_of(&repo, Client::Codex).exists()
    };
    shared.receipt.projects.retain(still_relies);
    match shared.receipt.projects.first() {
        None => shared = Plan::undoing(&home, path, summary)?,
        Some(_) if !own_receipt.exists() => {}
        Some(other) => {
            summary.changes.push(Change::removed(USE_OF_HOOKS, &setup.repo.state_dir()));
            let note = format!("Codex keeps its hooks until {} is undone too.", other.display());
            summary.left_to_do.push(note);
        }
    }
    Ok([shared, Plan::undoing(setup.repo.root(), own_receipt, summary)?])
}

/// Whether appended `text` can go, given what is now `after` it. If it is our table of TOML, a key
/// that was added to it would fall to the table before, and a table below it would be left with no
/// command, which Codex refuses.
pub(crate) fn can_remove(text: &str, after: &str) -> bool {
    let mut lines =
        after.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#'));
    let is_table_over = lines.next().is_none_or(|line| line.starts_with('['));
    !text.contains(SERVER_TABLE) || is_table_over && !after.contains(SERVER_TABLE)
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

/// Appends a table. That is valid TOML unless the file defines the servers in some other way.
fn add_server(
    plan: &mut Plan,
    file: &Path,
    server: &str,
    summary: &mut Summary,
) -> Result<(), Error> {
    let text = plan.text(file)?.replace([' ', '\t', '"', '\''], "");
    let lines = || text.lines().filter(|line| !line.starts_with('#'));
    let is_ours = |line: &str| {
        let rest = line.trim_start_matches('[').strip_prefix(SERVER_TABLE);
        rest.is_some_and(|rest| rest.starts_with([']', '.', '=']))
    };
    if lines().any(is_ours) {
        return Ok(());
    }
    let is_other_form = |line: &str| {
        ["mcp_servers=", "sidewire=", "sidewire."].iter().any(|start| line.starts_with(start))
    };
    if lines().any(is_other_form) {
        let file = file.display();
        summary.left_to_do.push(format!("See that the MCP servers in {file} include {server}."));
        return Ok(());
    }
    // A JSON string, and a JSON list of them, are TOML too.
    let (command, variables) = (json!(server), json!(SERVER_VARIABLES));
    let table = format!(
        "\n[{SERVER_TABLE}]\ncommand = {command}\nenv_vars = {variables}\ntool_timeout_sec = 120\n"
    );
    plan.append(file, "the MCP server", &table)
}
