//! The lines that each client prints, in one vocabulary. No two clients use the same `type`, but for
//! `error`, so a line is read without knowing whose it is.

use std::time::{Duration, SystemTime};

use serde_json::Value;
use state_file::{parse_json, printable, replace_lone_surrogates, shorten};

use super::{Failure, Usage};

/// What a line tells. One line may tell several things.
pub(super) enum Fact {
    Session(String),
    /// The model said this. Its last such message is its answer.
    Said(String),
    /// It used a tool, which is named with what it was used on.
    Used(String),
    DeniedEdit(String),
    LimitResetsAt(SystemTime),
    /// An error after which the client may try again.
    Trouble(String),
    Failed(Failure),
    /// The turn is over, unless more follows.
    Ended,
    SessionTotal(Usage),
    Spent(Usage),
}

/// A client's event as one line for a person, without control characters. It is empty if the event
/// tells a person nothing, and `None` if `line` is no event.
pub fn readable(line: &str) -> Option<String> {
    let event = parse(line)?;
    let is_result = event["type"] == "result";
    let phrases = facts(&event)?.into_iter().filter_map(|fact| match fact {
        Fact::Said(text) if !is_result => Some(text),
        Fact::Used(tool) => Some(format!("→ {tool}")),
        Fact::DeniedEdit(path) => Some(format!("denied: {path}")),
        Fact::Trouble(message) => Some(format!("trouble: {message}")),
        Fact::Failed(failure) => Some(format!("failed: {}", failure.message)),
        Fact::SessionTotal(Usage { tokens: Some(tokens), cost_usd }) => {
            let cost = cost_usd.map(|cost| format!(", ${cost:.2}")).unwrap_or_default();
            Some(format!("the session has used {tokens} tokens{cost}"))
        }
        _ => None,
    });
    let text = Vec::from_iter(phrases).join("; ");
    let text = Vec::from_iter(text.split_whitespace()).join(" ");
    Some(printable(&shorten(&text, 500)).into_owned())
}

/// The line as JSON, if it is a client's event.
pub(super) fn parse(line: &str) -> Option<Value> {
    let event: Value = parse_json(&replace_lone_surrogates(line.trim())).ok()?;
    let kind = event["type"].as_str()?;
    let has_session = event["session_id"].is_string() || event["sessionID"].is_string();
    let is_codexs = ["thread.", "turn.", "item."].iter().any(|it| kind.starts_with(it));
    let is_known = matches!(kind, "result" | "error" | "assistant" | "rate_limit_event");
    (has_session || is_codexs || is_known).then_some(event)
}

pub(super) fn facts(event: &Value) -> Option<Vec<Fact>> {
    let session = ["session_id", "thread_id", "sessionID"].iter().find_map(|key| text(&event[key]));
    let mut facts = Vec::from_iter(session.map(Fact::Session));
    let kind = event["type"].as_str()?;
    if event["sessionID"].is_string() {
        of_opencode(kind, event, &mut facts);
    } else {
        of_claude(kind, event, &mut facts);
        of_codex(kind, event, &mut facts);
    }
    Some(facts)
}

fn of_claude(kind: &str, event: &Value, facts: &mut Vec<Fact>) {
    match kind {
        "assistant" => {
            for block in items(&event["message"]["content"]) {
                facts.extend(
                    text(&block["text"])
                        .filter(|_| event["parent_tool_use_id"].is_null())
                        .map(Fact::Said),
                );
                facts.extend(text(&block["name"]).map(|name| used(&name, &block["input"])));
            }
        }
        "system" if event["subtype"] == "api_retry" => {
            facts.extend(text(&event["error"]).map(Fact::Trouble))
        }
        "rate_limit_event" if event["rate_limit_info"]["status"] == "rejected" => {
            facts.extend(unix_time(&event["rate_limit_info"]["resetsAt"]).map(Fact::LimitResetsAt));
        }
        "result" => of_claude_result(event, facts),
        _ => {}
    }
}

fn of_claude_result(result: &Value, facts: &mut Vec<Fact>) {
    let is_edit = |denial: &&Value| {
        ["Write", "Edit", "MultiEdit", "NotebookEdit"].iter().any(|it| denial["tool_name"] == *it)
    };
    for denial in items(&result["permission_denials"]).iter().filter(is_edit) {
        facts.push(Fact::DeniedEdit(subject(&denial["tool_input"]).unwrap_or("a file".to_owned())));
    }
    // The subtype is `success` even after an API error.
    if result["is_error"] == true
        || result["subtype"].as_str().is_some_and(|it| it.starts_with("error"))
    {
        let message = [&result["result"], &result["errors"][0], &result["subtype"]]
            .into_iter()
            .find_map(text);
        facts.push(Fact::Failed(Failure::of_client(
            &message.unwrap_or_default(),
            result["api_error_status"].as_u64(),
        )));
    } else if result["structured_output"].is_null() {
        facts.extend(result["result"].as_str().map(|it| Fact::Said(it.to_owned())));
    } else {
        facts.push(Fact::Said(result["structured_output"].to_string()));
    }

    // `modelUsage` and the cost are the session's. `usage` is this call's, without its subagents.
    let cost_usd = result["total_cost_usd"].as_f64();
    let models = result["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
    let kinds = ["inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"];
    let tokens = sum(models.flat_map(|model| kinds.map(|kind| &model[kind])));
    if tokens.is_none() {
        let kinds = [
            "input_tokens",
            "output_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
        ];
        facts.push(Fact::Spent(Usage {
            tokens: sum(kinds.map(|kind| &result["usage"][kind])),
            cost_usd: None,
        }));
    }
    facts.extend([Fact::SessionTotal(Usage { tokens, cost_usd }), Fact::Ended]);
}

fn of_codex(kind: &str, event: &Value, facts: &mut Vec<Fact>) {
    let item = &event["item"];
    match (kind, item["type"].as_str().unwrap_or_default()) {
        ("item.completed", "agent_message") => facts.extend(text(&item["text"]).map(Fact::Said)),
        ("item.started", "command_execution") => facts.push(used("run", item)),
        ("item.started", "mcp_tool_call") => facts.extend(text(&item["tool"]).map(Fact::Used)),
        ("item.completed", "file_change") => {
            facts.extend(items(&item["changes"]).iter().map(|it| used("edit", it)))
        }
        ("error", _) => facts.extend(text(&event["message"]).map(Fact::Trouble)),
        ("turn.failed", _) => {
            let message = text(&event["error"]["message"]).unwrap_or_default();
            facts.extend([Fact::Failed(Failure::of_client(&message, None)), Fact::Ended]);
        }
        ("turn.completed", _) => {
            facts.extend([Fact::SessionTotal(codex_usage(&event["usage"])), Fact::Ended])
        }
        _ => {}
    }
}

/// Cached and reasoning tokens are counted among these two already.
pub(super) fn codex_usage(usage: &Value) -> Usage {
    Usage { tokens: sum([&usage["input_tokens"], &usage["output_tokens"]]), cost_usd: None }
}

fn of_opencode(kind: &str, event: &Value, facts: &mut Vec<Fact>) {
    let part = &event["part"];
    match kind {
        "text" => facts.extend(text(&part["text"]).map(Fact::Said)),
        "tool_use" => {
            let tool = text(&part["tool"]).unwrap_or_default();
            let state = &part["state"];
            facts.push(used(&tool, &state["input"]));
            let is_rejected =
                state["error"].as_str().is_some_and(|it| it.contains("rejected permission"));
            if is_rejected && ["write", "edit", "apply_patch"].contains(&tool.as_str()) {
                facts.push(Fact::DeniedEdit(
                    subject(&state["input"]).unwrap_or("a file".to_owned()),
                ));
            }
        }
        "step_finish" => {
            let of = &part["tokens"];
            let kinds = [
                &of["input"],
                &of["output"],
                &of["reasoning"],
                &of["cache"]["read"],
                &of["cache"]["write"],
            ];
            let tokens = of["total"].as_u64().or(sum(kinds));
            // It says 0 for a model whose price it does not know.
            facts.push(Fact::Spent(Usage {
                tokens,
                cost_usd: part["cost"].as_f64().filter(|cost| *cost > 0.0),
            }));
            facts.extend((part["reason"] == "stop").then_some(Fact::Ended));
        }
        "error" => {
            let error = &event["error"];
            let message =
                text(&error["data"]["message"]).or(text(&error["name"])).unwrap_or_default();
            let status = error["data"]["statusCode"]
                .as_u64()
                .or((error["name"] == "ProviderAuthError").then_some(401));
            facts.extend([Fact::Failed(Failure::of_client(&message, status)), Fact::Ended]);
        }
        _ => {}
    }
}

fn used(tool: &str, input: &Value) -> Fact {
    Fact::Used(subject(input).map_or(tool.to_owned(), |subject| format!("{tool} {subject}")))
}

/// What a tool is used on.
fn subject(input: &Value) -> Option<String> {
    let keys = [
        "command",
        "file_path",
        "filePath",
        "notebook_path",
        "pattern",
        "path",
        "url",
        "description",
    ];
    keys.iter().find_map(|key| text(&input[key]))
}

pub(super) fn unix_time(seconds: &Value) -> Option<SystemTime> {
    // A number that no clock can show must not reach one.
    let seconds = u32::try_from(seconds.as_u64()?).ok()?;
    Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into()))
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn sum<'a>(counts: impl IntoIterator<Item = &'a Value>) -> Option<u64> {
    counts.into_iter().filter_map(Value::as_u64).reduce(u64::saturating_add)
}
