//! Whether a set-up still works. The clients say little or nothing when a hook is gone.

use std::path::Path;

use agent_formats::{Client, EventKind, Hook, Scopes};
use repo_context::Repo;
use state_file::Env;

use crate::codex::SHARED_RECEIPT;
use crate::program::{is_program, path_in};
use crate::receipt::Receipt;
use crate::setup::receipt_of;

/// Whether the project is set up for this client.
pub fn is_set_up_for(repo: &Repo, client: Client) -> bool {
    receipt_of(repo, client).exists()
}

/// Says why, if the project is set up for a client that can no longer run its hooks.
pub fn broken_setup(env: &Env, repo: &Repo) -> Option<String> {
    Client::ALL.iter().find_map(|client| fault(env, repo, *client))
}

/// What is wrong with the project's set-up for `client`, if it has one.
fn fault(env: &Env, repo: &Repo, client: Client) -> Option<String> {
    let mut receipt = Receipt::read(&receipt_of(repo, client)).ok()??;
    let mut hook = Hook::new(EventKind::SessionStart, "hook event");
    if client == Client::Codex {
        receipt = Receipt::read(&client.config_dir(env)?.join(SHARED_RECEIPT)).ok()??;
        hook = Hook::new(EventKind::SessionStart, "hook event --if-set-up");
    }
    let (title, program) = (client.title(), path_in(&receipt.program));
    if !Scopes::read(client, env, repo.root(), repo.worktree()).has_hook(&hook) {
        return Some(format!("{title}'s settings no longer have sidewire's hooks"));
    }
    let is_missing = !is_program(Path::new(&program));
    is_missing.then(|| format!("{title}'s hooks run {program}, which is not there"))
}
