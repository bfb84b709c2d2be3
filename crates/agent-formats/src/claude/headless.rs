//! The options of `claude -p`, and the events that it prints.

use serde_json::Value;

use crate::headless::fact::{Fact, items, subject, sum, text, unix_time, used};
use crate::headless::grammar::Grammar;
use crate::headless::{Failure, Usage};

pub(crate) const GRAMMAR: Grammar = Grammar {
    subcommands: "",
    events: "--output-format stream-json --verbose",
    switches: "-p --print --verbose --bare --brief --chrome --no-chrome --ide --restricted \
        --dangerously-skip-permissions --allow-dangerously-skip-permissions --safe-mode \
        --disable-slash-commands --exclude-dynamic-system-prompt-sections --strict-mcp-config \
        --forward-subagent-text --include-hook-events --include-partial-messages \
        --no-session-persistence",
    lists: "--add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --betas \
        --file --mcp-config --tools",
    refused: "-c --continue -r --resume --from-pr --teleport --bg --background --cloud --desktop \
        --environment --tmux",
    unresumable: "--no-session-persistence",
    changes_directory: "-w --worktree",
    resumes_anywhere: true,
    stops_at_denial: false,
};

pub(crate) fn read(kind: &str, event: &Value, facts: &mut Vec<Fact>) {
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
        "result" => read_result(event, facts),
        _ => {}
    }
}

fn read_result(result: &Value, facts: &mut Vec<Fact>) {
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
