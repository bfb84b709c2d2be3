//! What Claude Code and Codex tell the commands that they run.

use agent_formats::{Client, Event, StatusFile, claude, codex};
use liveness::Process;
use state_file::Env;

/// The id of the agent session that this command runs in: `$CLAUDE_SESSION_ID`, which some hooks
/// export, else `$CLAUDE_CODE_SESSION_ID` or `$CODEX_THREAD_ID`, which the clients set.
///
/// A flag, or the JSON of a hook, comes before this.
pub fn session_id(env: &Env) -> Option<String> {
    env.text("CLAUDE_SESSION_ID").or_else(|| client_session_id(env))
}

/// The nearest Claude Code or Codex among the ancestors of this process. From inside a sandbox's
/// PID namespace, none can be seen.
pub(crate) fn agent_process(env: &Env) -> Option<Process> {
    Process::current()
        .ancestors()
        .find(|process| is_claude(process, env) || codex::is_client(process))
}

/// The client that is running this hook. Hooks run outside the clients' sandboxes.
pub fn hook_process(env: &Env, event: &Event) -> Option<Process> {
    if event.client == Client::Codex {
        return Process::current().ancestors().find(codex::is_client);
    }
    match claude::pid(env) {
        Some(pid) => Process::find(pid),
        None => Some(StatusFile::of_session(env, event.session_id.as_ref()?)?.process()),
    }
}

/// An agent that another one started has inherited the other's variables. A client overwrites its
/// own variable, so only a mixed pair leaves two, and the nearer process says which is ours.
pub(crate) fn client_session_id(env: &Env) -> Option<String> {
    match (env.text("CLAUDE_CODE_SESSION_ID"), env.text("CODEX_THREAD_ID")) {
        (Some(claude), Some(codex)) => match agent_process(env) {
            Some(nearest) if is_claude(&nearest, env) => Some(claude),
            _ => Some(codex),
        },
        (claude, codex) => claude.or(codex),
    }
}

fn is_claude(process: &Process, env: &Env) -> bool {
    claude::pid(env) == Some(process.pid())
}
