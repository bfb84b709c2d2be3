use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use state_file::{Env, decode, parse_json};

use crate::object::Object;
use crate::tool::summarize;
use crate::{Client, Error, Tool, claude, codex, opencode};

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
    pub(crate) says_headless: bool,
    /// Whether the client shows the model no reply to it, although others do.
    pub(crate) ignores_reply: bool,
    /// Whether it also follows a failure or an interrupt, and so does not end that state.
    pub(crate) comes_after_failure_too: bool,
}

/// The `hook_event_name` of an [`HookEvent`]. Displays as that name.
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
    /// Reads a hook's standard input, in any encoding. No input gives an event that says nothing.
    ///
    /// # Errors
    ///
    /// [`Error::Event`] if the input is not a JSON object, or its `session_id` is not text.
    pub fn parse(input: &[u8]) -> Result<Self, Error> {
        let text = decode(input);
        let object = open(&text)?;
        let cwd = object.path("cwd");
        let transcript_path = object.path("transcript_path");
        let is_agent = |task: &Object| task.text("type").is_some_and(|kind| kind == "subagent");
        let mut event = Self {
            client: client_of(&object, transcript_path.as_deref()),
            session_id: session_id_in(&object)?,
            agent_id: object.text("agent_id"),
            transcript_path,
            cwd,
            source: object.text("source"),
            reason: object.text("reason"),
            stop_hook_active: object.get("stop_hook_active").unwrap_or(false),
            has_background_agents: object.objects("background_tasks").iter().any(is_agent),
            ..Self::default()
        };
        match event.client {
            Client::ClaudeCode | Client::Codex => event.read_hook(&object),
            Client::OpenCode => opencode::read_hook(&mut event, &object),
        }
        Ok(event)
    }

    /// Reads what happened, from input in the form that Claude Code and Codex share.
    fn read_hook(&mut self, object: &Object) {
        self.kind = object.get("hook_event_name").unwrap_or_default();
        self.call_id = object.text("tool_use_id");
        match self.kind {
            EventKind::PreToolUse | EventKind::PermissionRequest => {
                let read =
                    |name| Tool::read(name, &object.object("tool_input"), self.cwd.as_deref());
                self.tool = object.text("tool_name").map(read);
            }
            EventKind::StopFailure => {
                let error = object.text("last_assistant_message").or_else(|| object.text("error"));
                self.error = error.as_deref().map(summarize);
            }
            _ => {}
        }
    }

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

/// The session id in a hook's standard input, without the cost of reading the rest.
///
/// # Errors
///
/// As [`HookEvent::parse`].
pub fn session_id(input: &[u8]) -> Result<Option<String>, Error> {
    session_id_in(&open(&decode(input))?)
}

fn open(text: &str) -> Result<Object<'_>, Error> {
    if text.trim().is_empty() {
        return Ok(Object::default());
    }
    parse_json(text).map_err(Error::Event)
}

/// An id of the wrong type is an error, because ignoring it would act for the wrong session.
fn session_id_in(object: &Object) -> Result<Option<String>, Error> {
    let id: Option<String> = object.strict("session_id").map_err(Error::Event)?;
    Ok(id.filter(|id| !id.is_empty()))
}

/// Only Codex numbers its turns, calls a transcript a rollout, or runs without a transcript.
fn client_of(object: &Object, transcript: Option<&Path>) -> Client {
    if opencode::has_sent(object) {
        return Client::OpenCode;
    }
    let file_name = transcript.and_then(Path::file_name).unwrap_or_default();
    let is_codex = object.text("turn_id").is_some()
        || file_name.as_encoded_bytes().starts_with(b"rollout-")
        || object.is_null("transcript_path");
    if is_codex { Client::Codex } else { Client::ClaudeCode }
}
