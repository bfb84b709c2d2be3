//! Checkpoints, phases, dispatches and the rest of what hooks remember.

mod checkpoint;
mod dispatch;
mod phase;
mod scratch;

use insta::assert_snapshot;
use serde_json::Value;

use crate::sandbox::Sandbox;

fn telemetry(sandbox: &Sandbox) -> Vec<Value> {
    let log = sandbox.read("/home/me/.clavain/telemetry.jsonl");
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn racing_events_are_whole_lines() {
    let sandbox = Sandbox::new();
    let racers = sandbox.race(16, "for i in 1 2 3 4; do sidewire telemetry e n:=$N t='a\nb'; done");
    assert!(racers.iter().all(|racer| racer.to_string().is_empty()));
    let sum: u64 = telemetry(&sandbox).iter().map(|event| event["n"].as_u64().unwrap()).sum();
    assert_eq!(sum, 4 * (1..=16).sum::<u64>());
}

#[test]
fn telemetry_neither_fails_nor_waits() {
    let ran = Sandbox::new().sh("
        set -e; mkdir ~/.clavain; mkfifo ~/.clavain/telemetry.jsonl
        sidewire telemetry e; HOME= sidewire telemetry e; sidewire telemetry e 'n:={' 2>/dev/null
    ");
    assert_snapshot!(ran, @"
    [stderr] sidewire: warning: cannot use /home/me/.clavain/telemetry.jsonl: it is a FIFO, not a regular file
    [stderr] sidewire: warning: cannot find the home directory: set HOME
    ");
}

#[test]
fn a_plugin_is_its_variable_or_its_highest_whole_version() {
    let sandbox = Sandbox::new();
    for file in [
        ".DS_Store",
        "a/interphase/1.10.0/hooks/lib-gates.sh",
        "b/interphase/1.9.0/hooks/lib-gates.sh",
        "b/interphase/2.0.0/.claude-plugin/plugin.json",
        "b/my-tool/0.1/.claude-plugin/plugin.json",
    ] {
        sandbox.write(&format!("/home/me/.claude/plugins/cache/{file}"), "");
    }
    let ran = sandbox.sh("
        INTERPHASE_ROOT= sidewire plugin find interphase
        sidewire plugin find interphase --marker .claude-plugin/plugin.json
        sidewire plugin find my-tool
        MY_TOOL_ROOT=/opt/tool sidewire plugin find my-tool --json
        sidewire plugin find interlock
    ");
    assert_snapshot!(ran, @r#"
    /home/me/.claude/plugins/cache/a/interphase/1.10.0
    /home/me/.claude/plugins/cache/b/interphase/2.0.0
    /home/me/.claude/plugins/cache/b/my-tool/0.1
    {"path":"/opt/tool"}
    [exit 1]
    "#);
}
