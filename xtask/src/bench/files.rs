use std::fs::{self, File};
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::Bench;
use super::measure::time;
use crate::lab::Lab;

/// How many agents the reservations are spread over.
const AGENTS: usize = 50;

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    for count in [1000, 10_000] {
        fill(lab, count)?;
    }
    let edit = |count| move || time(&mut hook_on_edit(lab, count)?);
    bench.against_true(
        "`hook event` on an edit, among 1,000 reservations",
        lab,
        edit(1000),
        3.0,
    )?;
    bench.ratio("the same among 10,000", edit(10_000), ("1,000", edit(1000)), Some(10.0))?;

    let reserve = |count| in_project(lab, count, "sidewire files reserve src/free/*.rs --as me");
    bench.against_true("`files reserve` among 1,000, synced", lab, reserve(1000), 6.0)?;
    bench.growth("the same among 10,000", reserve(10_000), reserve(1000))
}

/// Makes a project with so many reservations, each from a request of its own. The editing agent
/// holds one too, so its hook has something to renew.
fn fill(lab: &Lab, count: usize) -> Result<()> {
    let project = lab.path(count.to_string());
    crate::lab::make_git_dir(&project)?;
    lab.sh(&format!(
        "cd {count}
        for ((n = 0; n < {count}; n++)); do
            kinds=(\"src/module_$n/file.rs\" \"lib/part_$n/**\" \"gen/**/generated_$n.rs\")
            sidewire files reserve \"${{kinds[n % 3]}}\" --reason \"task $n\" --as agent-$((n % {AGENTS})) --ttl 2h
        done >/dev/null
        CLAUDE_CODE_SESSION_ID=editor sidewire files reserve src/mine.rs --ttl 2h"
    ))?;
    let event = json!({
        "hook_event_name": "PreToolUse",
        "session_id": "editor",
        "cwd": project,
        "tool_name": "Edit",
        "tool_input": { "file_path": project.join("src/free/a.rs") },
    });
    Ok(fs::write(project.join("event.json"), event.to_string())?)
}

fn hook_on_edit(lab: &Lab, count: usize) -> Result<Command> {
    let mut hook = in_project(lab, count, "sidewire hook event");
    hook.stdin(File::open(lab.path(format!("{count}/event.json")))?);
    Ok(hook)
}

fn in_project(lab: &Lab, count: usize, line: &str) -> Command {
    let mut command = lab.command(line);
    command.current_dir(lab.path(count.to_string()));
    command
}
