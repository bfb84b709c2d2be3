//! What the clients tell the commands that they run.

use agent_formats::{Client, HookEvent, StatusFile, claude, opencode};
use liveness::Process;
use state_file::Env;

/// The id of the agent session that this command runs in: `$CLAUDE_SESSION_ID`, which some hooks
/// export, else the one in [its client's variable](Client::session_variable).
///
/// A flag, or the JSON of a hook, comes before this.
pub fn session_id(env: &Env) -> Option<String> {
    env.text("CLAUDE_SESSION_ID").or_else(|| client_session_id(env))
}

/// The client that is running this hook. Hooks run outside the clients' sandboxes.
pub fn hook_process(env: &Env, event: &HookEvent) -> Option<Process> {
    match event.client {
        Client::ClaudeCode => match claude::pid(env) {
            Some(pid) => Process::find(pid),
            None => Some(StatusFile::of_session(env, event.session_id.as_ref()?)?.process()),
        },
        Client::Codex => {
            Process::current().ancestors().find(|it| Client::Codex.is_process(it, env))
        }
        Client::OpenCode => Process::find(opencode::pid(env)?),
    }
}

/// The nearest client among the ancestors of this process. From inside a sandbox's PID namespace,
/// none can be seen.
pub(crate) fn nearest_client(env: &Env) -> Option<(Client, Process)> {
    Process::current().ancestors().find_map(|process| {
        let client = Client::ALL.iter().find(|client| client.is_process(&process, env))?;
        Some((*client, process))
    })
}

/// An agent that another one started has inherited the other's variables. A client overwrites its
/// own variable, so only different clients leave several, and the nearest process says which is ours.
pub(crate) fn client_session_id(env: &Env) -> Option<String> {
    let id_of = |client: &Client| env.text(client.session_variable());
    let mut ids: Vec<String> = Client::ALL.iter().filter_map(id_of).collect();
    if ids.len() < 2 {
        return ids.pop();
    }
    // If no client can be seen, we are in Codex's sandbox.
    let client = nearest_client(env).map_or(Client::Codex, |(client, _)| client);
    id_of(&client).or_else(|| ids.pop())
}
