//! The Messages API, which Claude Code calls.

use serde_json::{Value, json};

use super::conversation::{Conversation, Entry, elements, text_of};
use super::http::{Request, Response};
use super::{Step, new_id};

pub(super) fn read(request: &Request) -> Conversation {
    let mut entries = Vec::new();
    for message in elements(&request.body["messages"]) {
        match &message["content"] {
            _ if message["role"] == "assistant" => entries.push(Entry::Answer),
            Value::String(text) => entries.push(Entry::Text(text.clone())),
            blocks => entries.extend(elements(blocks).iter().map(read_block)),
        }
    }
    Conversation {
        session: request.headers.get("x-claude-code-session-id").cloned().unwrap_or_default(),
        entries,
        is_side_call: elements(&request.body["tools"]).is_empty(),
    }
}

fn read_block(block: &Value) -> Entry {
    if block["type"] == "tool_result" {
        Entry::ToolResult(text_of(&block["content"]))
    } else {
        Entry::Text(text_of(&block["text"]))
    }
}

pub(super) fn respond(step: &Step, request: &Request) -> Response {
    let model = &request.body["model"];
    match step {
        Step::Say(text) => {
            let block = json!({"type": "text", "text": ""});
            message(model, &block, &json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Step::Fail(message) => {
            let error = json!({"type": "invalid_request_error", "message": message});
            Response::error(400, &json!({"type": "error", "error": error}))
        }
        Step::Run(command) => tool_use(model, "Bash", &json!({"command": command})),
        Step::Write { path, text } => {
            tool_use(model, "Write", &json!({"file_path": path, "content": text}))
        }
        Step::Call { tool, input } => tool_use(model, tool, input),
        Step::Mcp { tool, input } => tool_use(model, &format!("mcp__sidewire__{tool}"), input),
    }
}

fn tool_use(model: &Value, tool: &str, input: &Value) -> Response {
    let block = json!({"type": "tool_use", "id": new_id("toolu"), "name": tool, "input": {}});
    let delta = json!({"type": "input_json_delta", "partial_json": input.to_string()});
    message(model, &block, &delta, "tool_use")
}

fn message(model: &Value, block: &Value, delta: &Value, stop_reason: &str) -> Response {
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let message = json!({
        "id": new_id("msg"), "type": "message", "role": "assistant", "model": model,
        "content": [], "usage": usage,
    });
    Response::events(&[
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ])
}
