//! Reading what a client gives a hook on its standard input.

use std::path::Path;

use state_file::{decode, parse_json};

use crate::object::Object;
use crate::tool::summarize;
use crate::{Client, Error, EventKind, HookEvent, Tool, opencode};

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
            Client::OpenCode => opencode::hook::read_hook(&mut event, &object),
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
    if opencode::hook::has_sent(object) {
        return Client::OpenCode;
    }
    let file_name = transcript.and_then(Path::file_name).unwrap_or_default();
    let is_codex = object.text("turn_id").is_some()
        || file_name.as_encoded_bytes().starts_with(b"rollout-")
        || object.is_null("transcript_path");
    if is_codex { Client::Codex } else { Client::ClaudeCode }
}
