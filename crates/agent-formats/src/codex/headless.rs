//! The options of `codex exec`, and the events that it prints.

use serde_json::Value;

use crate::headless::fact::{Fact, items, sum, text, used};
use crate::headless::grammar::Grammar;
use crate::headless::{Failure, Usage};

pub(crate) const GRAMMAR: Grammar = Grammar {
    subcommands: "exec e",
    events: "--json",
    switches: "--json --experimental-json --full-auto --yolo --oss --search --approve-for-me --trust \
        --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --worktree \
        --skip-git-repo-check --ephemeral --ignore-user-config --ignore-rules --strict-config \
        --no-daemon --no-alt-screen",
    lists: "-i --image",
    refused: "resume fork review --cloud",
    unresumable: "--ephemeral",
    changes_directory: "-C --cd --worktree",
    resumes_anywhere: true,
    stops_at_denial: false,
};

pub(crate) fn read(kind: &str, event: &Value, facts: &mut Vec<Fact>) {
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
            facts.extend([Fact::SessionTotal(usage(&event["usage"])), Fact::Ended])
        }
        _ => {}
    }
}

/// Cached and reasoning tokens are counted among these two already.
pub(crate) fn usage(usage: &Value) -> Usage {
    Usage { tokens: sum([&usage["input_tokens"], &usage["output_tokens"]]), cost_usd: None }
}
