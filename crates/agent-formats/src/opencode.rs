//! What is peculiar to OpenCode.
//!
//! It has no hook commands. sidewire's plugin runs inside it, and passes on each of its hooks and
//! events as `{"client": "opencode", "hook": NAME, "data": WHAT_IT_GAVE, "session_id": …}`.

use std::path::PathBuf;

use state_file::Env;

use crate::object::Object;

/// The pid of the OpenCode that runs this hook or command.
pub fn pid(env: &Env) -> Option<u32> {
    env.text("OPENCODE_PID")?.parse().ok()
}

pub(crate) fn config_dir(env: &Env) -> Option<PathBuf> {
    let in_home = || Some(env.path("HOME")?.join(".config"));
    Some(env.path("XDG_CONFIG_HOME").or_else(in_home)?.join("opencode"))
}

/// The name that the other clients have for one of the plugin's events.
pub(crate) fn event_name(event: &Object) -> Option<&'static str> {
    let is_subagents = event.text("agent_id").is_some();
    let error = event.object("data").object("error").text("name");
    Some(match event.text("hook")?.as_str() {
        "load" => "PluginLoad",
        "session.start" => "SessionStart",
        "chat.message" => "UserPromptSubmit",
        "tool.execute.before" => "PreToolUse",
        "tool.execute.after" => "PostToolUse",
        "permission.asked" | "question.asked" => "PermissionRequest",
        // The turn goes on, and no tool's result is there to carry a reply.
        "permission.replied" | "question.replied" | "question.rejected" => "PostToolUseFailure",
        "session.idle" if is_subagents => "SubagentStop",
        "session.idle" => "Stop",
        "session.error" if error.as_deref() == Some("MessageAbortedError") => "Interrupt",
        "session.error" => "StopFailure",
        "dispose" => "SessionEnd",
        _ => return None,
    })
}

/// The name of the tool that an event is about, and its input.
pub(crate) fn tool_call<'a>(event: &Object<'a>) -> Option<(String, Object<'a>)> {
    let data = event.object("data");
    match event.text("hook")?.as_str() {
        "question.asked" => Some(("question".to_owned(), data)),
        "permission.asked" => Some((data.text("permission")?, data.object("metadata"))),
        _ => Some((data.text("tool")?, data.object("args"))),
    }
}

/// What tells one call of a tool from another.
pub(crate) fn call_id(event: &Object) -> Option<String> {
    event.object("data").text("callID")
}

/// What has failed a turn.
pub(crate) fn error(event: &Object) -> Option<String> {
    let error = event.object("data").object("error");
    error.object("data").text("message").or_else(|| error.text("name"))
}

/// Whether the event is from `opencode run`, which prints what it has and exits.
pub(crate) fn is_headless(event: &Object) -> bool {
    event.text("subcommand").is_some_and(|word| word == "run")
}
