//! What our plugin tells a hook.
//!
//! OpenCode has no hook commands. sidewire's plugin runs inside it, and passes on each of its hooks and
//! events as `{"client": "opencode", "hook": NAME, "data": WHAT_IT_GAVE, "session_id": …}`.

use crate::object::Object;
use crate::tool::summarize;
use crate::{EventKind, HookEvent, Tool};

/// Whether a hook's input is from our plugin.
pub(crate) fn has_sent(input: &Object) -> bool {
    input.text("client").is_some_and(|client| client == "opencode")
}

/// Reads what happened, from what the plugin has passed on.
pub(crate) fn read_hook(event: &mut HookEvent, input: &Object) {
    use EventKind::*;
    let hook = input.text("hook").unwrap_or_default();
    let data = input.object("data");
    let error = data.object("error");
    event.kind = match hook.as_str() {
        "load" => PluginLoad,
        "session.start" => SessionStart,
        "chat.message" => UserPromptSubmit,
        "tool.execute.before" => PreToolUse,
        "tool.execute.after" => PostToolUse,
        "permission.asked" | "question.asked" => PermissionRequest,
        // The turn goes on, and no tool's result is there to carry a reply.
        "permission.replied" | "question.replied" | "question.rejected" => PostToolUseFailure,
        "session.idle" if event.agent_id.is_some() => SubagentStop,
        "session.idle" => Stop,
        "session.error" if error.text("name").as_deref() == Some("MessageAbortedError") => {
            Interrupt
        }
        "session.error" => StopFailure,
        "dispose" => SessionEnd,
        _ => Other,
    };
    let tool = |name, input: &Object| Tool::read(name, input, event.cwd.as_deref());
    event.tool = match hook.as_str() {
        "question.asked" => Some(tool("question".to_owned(), &data)),
        "permission.asked" => data.text("permission").map(|it| tool(it, &data.object("metadata"))),
        "tool.execute.before" => data.text("tool").map(|it| tool(it, &data.object("args"))),
        _ => None,
    };
    if event.kind == StopFailure {
        let message = error.object("data").text("message").or_else(|| error.text("name"));
        event.error = message.as_deref().map(summarize);
    }
    event.call_id = data.text("callID");
    event.says_headless = input.text("subcommand").is_some_and(|word| word == "run");
    event.ignores_reply = matches!(event.kind, PreToolUse | PostToolUseFailure | Stop);
    event.comes_after_failure_too = matches!(event.kind, PostToolUse | Stop);
}
