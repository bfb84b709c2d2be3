//! Whether a set-up still works. The clients and git say little or nothing when a hook is gone.

use std::path::PathBuf;

use agent_formats::Client;
use repo_context::Repo;
use state_file::Env;

use crate::commit_guard::{CommitGuard, Place};
use crate::receipt::Receipt;
use crate::site::{Site, is_program, receipt_of};
use crate::user_wide::SHARED_RECEIPT;
use crate::{claude, codex, opencode};

/// Why a client that was set up does not run our hooks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoHooks {
    /// Its settings lack some of them here. `init` adds those.
    Missing,
    /// They run this program, which is not there. `init` names the present one.
    ProgramGone(PathBuf),
    /// A setting switches all hooks off. Only the user may change that.
    SwitchedOff {
        /// The setting, as it is written.
        setting: &'static str,
        /// The file that has it.
        file: PathBuf,
    },
}

/// Whether the project is set up for this client.
pub fn is_set_up_for(repo: &Repo, client: Client) -> bool {
    receipt_of(repo, client).exists()
}

/// Why `client` does not run our hooks, if the project is set up for it and it does not.
pub fn why_no_hooks(env: &Env, repo: &Repo, client: Client) -> Option<NoHooks> {
    let mut receipt = Receipt::read(&receipt_of(repo, client)).ok()??;
    if client != Client::ClaudeCode {
        let shared = Receipt::read(&client.config_dir(env)?.join(SHARED_RECEIPT)).ok()?;
        // Another user of the project may be the one who has set this client up.
        receipt = shared?;
    }
    let program = PathBuf::from(shlex::split(&receipt.program)?.pop()?);
    let site = Site { env: env.clone(), repo: repo.clone(), program };
    let (has_hooks, switched_off) = match client {
        Client::ClaudeCode => (claude::has_hooks(&site), claude::switched_off(&site)),
        Client::Codex => (codex::has_hooks(&site), codex::switched_off(&site)),
        Client::OpenCode => (opencode::has_hooks(&site), None),
    };
    if !has_hooks {
        return Some(NoHooks::Missing);
    }
    if !is_program(&site.program) {
        return Some(NoHooks::ProgramGone(site.program));
    }
    switched_off.map(|(setting, file)| NoHooks::SwitchedOff { setting, file })
}

/// Whether the project is set up, and git has lost a commit guard that `init` would put back.
pub fn lacks_commit_guard(repo: &Repo) -> bool {
    let is_set_up = Client::ALL.iter().any(|client| is_set_up_for(repo, *client));
    let guard = CommitGuard::of(repo).filter(|guard| is_set_up && !guard.has_forwarders());
    guard.is_some_and(|guard| match guard.place() {
        Ok(Place::TheirHook) | Err(_) => false,
        // A guard that an older git needed runs as well.
        Ok(place) => [place, Place::HookFile].iter().all(|it| guard.is_in(*it).is_ok_and(|is| !is)),
    })
}

/// Whether git's hooks are still forwarded, as the first release had them. While they are, git-lfs
/// and hook managers cannot install theirs. `init` ends that. This runs no git.
pub fn has_forwarded_git_hooks(repo: &Repo) -> bool {
    CommitGuard::of(repo).is_some_and(|guard| guard.has_forwarders())
}
