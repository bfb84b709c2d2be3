//! The Responses API, which Codex calls.

use serde_json::{Value, json};

use super::conversation::{Conversation, Entry, elements, text_of};
use super::http::{Request, Response};
use super::{Step, new_id};

pub(super) fn read(request: &Request) -> Conversation {
    Conversation {
        session: request.headers.get("thread-id").cloned().unwrap_or_default(),
        entries: elements(&request.body["input"]).iter().filter_map(read_item).collect(),
        // Codex offers its tools in side calls too, but only those ask for an answer in JSON.
        is_side_call: request.body["text"]["format"].is_object(),
    }
}

fn read_item(item: &Value) -> Option<Entry> {
    match item["type"].as_str()? {
        "message" if item["role"] == "assistant" => Some(Entry::Answer),
        "message" => Some(Entry::Text(text_of(&item["content"]))),
        "function_call" | "custom_tool_call" => Some(Entry::Answer),
        "function_call_output" | "custom_tool_call_output" => {
            Some(Entry::ToolResult(text_of(&item["output"])))
        }
        _ => None,
    }
}

pub(super) fn respond(step: &Step) -> Response {
    let item = match step {
        Step::Say(text) => json!({
            "type": "message", "id": new_id("msg"), "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Step::Fail(message) => {
            let error = json!({"type": "invalid_request_error", "message": message});
            return Response::error(400, &json!({"error": error}));
        }
        Step::Run(command) => {
            // A login shell would reset PATH, and by default a command is left running after 10 s.
            let input = json!({"cmd": command, "login": false, "yield_time_ms": 30_000});
            function_call("exec_command", &input)
        }
        Step::Write { path, text } => {
            let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
            json!({
                "type": "custom_tool_call", "call_id": new_id("call"), "name": "apply_patch",
                "input": format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"),
            })
        }
        Step::Call { tool, input } => function_call(tool, input),
        Step::Mcp { tool, input } => {
            let mut call = function_call(tool, input);
            call["namespace"] = "mcp__sidewire".into();
            call
        }
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
    Response::events(&[
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": new_id("resp"), "usage": usage}}),
    ])
}

fn function_call(tool: &str, input: &Value) -> Value {
    json!({
        "type": "function_call", "call_id": new_id("call"), "name": tool,
        "arguments": input.to_string(),
    })
}
