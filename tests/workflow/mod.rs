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

#[test]
fn the_installed_version_of_a_plugin_beats_a_higher_one_that_was_left_behind() {
    let sandbox = Sandbox::new();
    for version in ["1", "2", "3", "4"] {
        sandbox.write(
            &format!("/config/plugins/cache/m/tool/{version}/.claude-plugin/plugin.json"),
            "",
        );
    }
    let ran = sandbox.sh(r#"
        export CLAUDE_CONFIG_DIR=$(cd ~/../../config; pwd)
        cache=$CLAUDE_CONFIG_DIR/plugins/cache/m/tool
        find_in() { (cd "$1"; version=$(sidewire plugin find tool); echo "${version##*/}"); }
        touch $cache/4/.orphaned_at; find_in .
        cat >$CLAUDE_CONFIG_DIR/plugins/installed_plugins.json <<END
        {"version": 2, "plugins": {"tool@m": [
            {"scope": "project", "projectPath": "/elsewhere", "installPath": "$cache/3"},
            {"scope": "user", "installPath": "$cache/2"},
            {"scope": "project", "projectPath": "$PWD", "installPath": "$cache/1"}]}}
END
        find_in .; find_in ~
    "#);
    assert_eq!(ran.to_string(), "3\n1\n2\n");
}

#[test]
fn a_session_id_has_one_spelling() {
    let seen = Sandbox::new().ok("
        sidewire phase set iv-1 planned --session a:b 2>&1
        sidewire status --json | grep -o iv-1
        sidewire sentinel check 'clavain-bead-{session}.json' --session a:b
    ");
    assert_eq!(seen, "iv-1\n");
}
