use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use state_file::Env;

use crate::{Client, Tool, claude, codex};

/// What a client tells a hook.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookEvent {
    /// What happened.
    pub kind: EventKind,
    /// Which client it comes from, judged by the input alone: the environment may have been
    /// inherited from an agent of another kind.
    pub client: Client,
    /// The session. A subagent has that of its parent.
    pub session_id: Option<String>,
    /// The subagent or in-process teammate that the event is about. `None` for the agent itself.
    pub agent_id: Option<String>,
    /// The session's transcript, which need not exist yet.
    pub transcript_path: Option<PathBuf>,
    /// The agent's working directory.
    pub cwd: Option<PathBuf>,
    /// Why a session starts: `startup`, `resume`, `clear` or `compact`.
    pub source: Option<String>,
    /// Why a session ends: `clear`, `prompt_input_exit`, `other` and so on.
    pub reason: Option<String>,
    /// The tool that is about to run, or that awaits permission.
    pub tool: Option<Tool>,
    /// What ties the event before a tool call to the one after it.
    pub call_id: Option<String>,
    /// What failed a turn, cut to one short line.
    pub error: Option<String>,
    /// Whether the turn that stops was itself continued by a Stop hook.
    pub stop_hook_active: bool,
    /// Whether subagents go on working after the turn that stops.
    pub has_background_agents: bool,
    /// Whether OpenCode was started as `opencode run`.
    pub(crate) says_headless: bool,
    /// Whether the client shows the model no reply to it, although others do.
    pub(crate) ignores_reply: bool,
    /// Whether it also follows a failure or an interrupt, and so does not end that state.
    pub(crate) comes_after_failure_too: bool,
}

/// The `hook_event_name` of a [`HookEvent`]. Displays as that name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventKind {
    /// A session starts, is resumed, or goes on after `/clear` or a compaction.
    SessionStart,
    /// A prompt was submitted.
    UserPromptSubmit,
    /// A tool is about to run.
    PreToolUse,
    /// A person is about to be asked for permission, or for an answer.
    PermissionRequest,
    /// A tool has run.
    PostToolUse,
    /// A tool has failed. Not from Codex.
    PostToolUseFailure,
    /// A turn ends.
    Stop,
    /// A turn has failed. Not from Codex.
    StopFailure,
    /// A person has stopped a turn. Not from Claude Code.
    Interrupt,
    /// A subagent has finished.
    SubagentStop,
    /// A session ends.
    SessionEnd,
    /// OpenCode has loaded our plugin, which does nothing unless it gets a reply.
    PluginLoad,
    /// Any other event, or input that names none.
    #[default]
    #[serde(other)]
    Other,
}

impl HookEvent {
    /// Whether the client prints its last message and exits, as `claude -p` does. `env` is the hook's.
    pub fn is_headless(&self, env: &Env) -> bool {
        match self.client {
            Client::ClaudeCode => claude::is_headless(env),
            Client::Codex => self.transcript_path.as_deref().is_some_and(codex::is_headless),
            Client::OpenCode => self.says_headless,
        }
    }
}

impl std::fmt::Display for EventKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
