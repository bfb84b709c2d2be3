//! The Chat Completions API, which OpenCode calls.

use serde_json::{Value, json};

use super::conversation::{Conversation, Entry, elements, text_of};
use super::http::{Request, Response};
use super::{Step, new_id};

pub(super) fn read(request: &Request) -> Conversation {
    let read_message = |message: &Value| match message["role"].as_str()? {
        "assistant" => Some(Entry::Answer),
        "tool" => Some(Entry::ToolResult(text_of(&message["content"]))),
        "user" => Some(Entry::Text(text_of(&message["content"]))),
        _ => None,
    };
    Conversation {
        session: request.headers.get("x-opencode-session-id").cloned().unwrap_or_default(),
        entries: elements(&request.body["messages"]).iter().filter_map(read_message).collect(),
        is_side_call: elements(&request.body["tools"]).is_empty(),
    }
}

pub(super) fn respond(step: &Step) -> Response {
    let (delta, reason) = match step {
        Step::Say(text) => (json!({"content": text}), "stop"),
        Step::Fail(message) => {
            return Response::error(400, &json!({"error": {"message": message}}));
        }
        Step::Run(command) => call("bash", &json!({"command": command, "description": "a step"})),
        Step::Write { path, text } => call("write", &json!({"filePath": path, "content": text})),
        Step::Call { tool, input } => call(tool, input),
        Step::Mcp { tool, input } => call(&format!("sidewire_{tool}"), input),
    };
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
    Response::events(&[
        json!({"choices": [{"index": 0, "delta": delta}]}),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}),
    ])
}

fn call(tool: &str, input: &Value) -> (Value, &'static str) {
    let function = json!({"name": tool, "arguments": input.to_string()});
    let call = json!({"index": 0, "id": new_id("call"), "type": "function", "function": function});
    (json!({"tool_calls": [call]}), "tool_calls")
}
