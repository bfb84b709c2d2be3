//! The options of `opencode run`, and the events that it prints.

use serde_json::Value;

use crate::headless::fact::{Fact, subject, sum, text, used};
use crate::headless::grammar::Grammar;
use crate::headless::{Failure, Usage};

pub(crate) const GRAMMAR: Grammar = Grammar {
    subcommands: "run",
    events: "--format json",
    switches: "--auto --share --thinking --pure --print-logs --dangerously-skip-permissions",
    lists: "-f --file",
    refused: "-c --continue -s --session --fork -i --interactive",
    unresumable: "",
    changes_directory: "--dir --attach",
    // It would edit the files of the first directory, whatever `--dir` says, and print nothing.
    resumes_anywhere: false,
    stops_at_denial: true,
};

pub(crate) fn read(kind: &str, event: &Value, facts: &mut Vec<Fact>) {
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
