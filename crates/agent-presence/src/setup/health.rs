//! Whether a set-up still works. The clients say little or nothing when a hook is gone.

use std::path::Path;

use agent_formats::{Client, EventKind, Hook, Scopes};
use repo_context::Repo;
use state_file::Env;

use super::codex::SHARED_RECEIPT;
use super::program::{is_program, path_in};
use super::receipt::Receipt;
use super::receipt_of;

/// What is wrong with the project's set-up for `client`, if it has one.
pub(crate) fn fault(env: &Env, repo: &Repo, client: Client) -> Option<String> {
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
