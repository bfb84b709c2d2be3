//! The commands that need no daemon.

use insta::assert_snapshot;

use super::*;

#[test]
fn a_file_that_is_no_transcript_is_never_just_unknown() {
    let ran = Sandbox::new().sh(r#"
        exec 2>&1
        printf '{"type":"us' >half.jsonl; sidewire deck state half.jsonl
        printf '[{"type":"user"}]' >a.jsonl; sidewire deck state a.jsonl
        sidewire deck wait a.jsonl --timeout 0
        sidewire deck add a --transcript a.jsonl; sidewire deck wait a --timeout 0
        sidewire deck list
    "#);
    assert_snapshot!(ran, @"
    unknown
    sidewire: warning: a.jsonl: lines skipped as not JSON records, or over 64 MiB: 1
    unknown
    sidewire: warning: a.jsonl: lines skipped as not JSON records, or over 64 MiB: 1
    sidewire: timed out after 0s, waiting for a.jsonl, last seen as: unknown
    sidewire: warning: cannot tell a state from /home/me/project/a.jsonl: it has lines that are not JSON records
    sidewire: timed out after 0s, waiting for a, last seen as: unknown
    a: unknown, cannot tell a state from /home/me/project/a.jsonl: it has lines that are not JSON records
    ");
}

#[test]
fn state_gives_the_last_state_or_every_change() {
    let sandbox = Sandbox::new();
    sandbox.record("a", &[PROMPT, "noise", ANSWER, END, PROMPT]);
    let ran = sandbox.sh("
        exec 2>&1
        sidewire deck state a.jsonl --trace
        sidewire deck state a.jsonl
        touch -t 202001010000 a.jsonl; sidewire deck state a.jsonl
        sidewire deck state b.jsonl; echo $?
        sidewire deck state .; echo $?
    ");
    assert_snapshot!(ran, @"
    sidewire: warning: a.jsonl: lines skipped as not JSON records, or over 64 MiB: 1
    1 working
    3 idle answered
    4 idle turn-ended
    5 working
    working
    working stalled
    sidewire: there is no transcript at b.jsonl
    1
    sidewire: cannot use .: it is a directory, not a regular file
    3
    ");
}

#[test]
fn list_puts_problems_first() {
    let sandbox = Sandbox::new();
    for (name, flags, record) in [("lead", "--dj", END), ("auth", "", FAILURE), ("gone", "", END)] {
        sandbox.add_deck(name, flags);
        sandbox.record(name, &[record]);
    }
    sandbox.ok("sidewire deck add new --session s1; sidewire deck remove gone");
    assert_snapshot!(sandbox.ok("sidewire deck list | sed 's/[0-9][0-9]*[sm]$/AGE/'"), @"
    auth: error failed, AGE
    lead (DJ): idle turn-ended, AGE
    new: unknown, no transcript yet
    ");
    let json: Value = serde_json::from_str(&sandbox.ok("sidewire deck list --json")).unwrap();
    assert_eq!(
        [&json[0]["name"], &json[0]["state"], &json[0]["reason"]],
        ["auth", "error", "failed"]
    );
}

#[test]
fn add_explains_what_it_refuses_and_keeps_the_projects_own_check() {
    let sandbox = Sandbox::new();
    sandbox.write(".booth/check.md", "Ours");
    let ran = sandbox.sh(r#"
        try() { sidewire deck "$@" 2>&1 | sed -n 1p; echo "[${PIPESTATUS[0]}]"; }
        try add a
        try add ../a --pane %1
        try add a --pane main:0
        try add a --dj --pane %1
        try add b --dj --pane %2
        try remove b
    "#);
    assert_snapshot!(ran, @r#"
    sidewire: cannot add deck "a": it needs a transcript, a session id or a pane
    [3]
    error: invalid value '../a' for '<NAME>': "../a" is not a usable name: it contains "/"
    [3]
    error: invalid value 'main:0' for '--pane <%N>': "main:0" is not a tmux pane id such as %3
    [3]
    [0]
    sidewire: cannot add a second DJ: remove "a" first
    [3]
    sidewire: there is no deck "b"
    [1]
    "#);
    assert_eq!(sandbox.read(".booth/check.md"), "Ours");
}

#[test]
fn racing_registrations_are_all_kept() {
    let sandbox = Sandbox::new();
    let adders = sandbox.race(16, "sidewire deck add d$N --session s$N");
    assert!(adders.iter().all(|adder| adder.to_string().is_empty()));
    assert_eq!(sandbox.ok("sidewire deck list").lines().count(), 16);
}

#[test]
fn wait_exits_by_how_the_agent_stopped() {
    let sandbox = Sandbox::new();
    sandbox.add_deck("auth", "");
    sandbox.record("auth", &[PROMPT]);
    let by_name = sandbox.spawn("sidewire deck wait auth --quiet 10ms");
    let by_path = sandbox.spawn("sidewire deck wait late.jsonl");
    assert_snapshot!(sandbox.sh("sidewire deck wait auth --timeout 20ms; echo $?; sidewire deck wait atuh"), @r#"
    124
    [stderr] sidewire: timed out after 20ms, waiting for auth, last seen as: working
    [stderr] sidewire: there is no deck "atuh"
    [exit 3]
    "#);
    sandbox.record("auth", &[ANSWER]);
    sandbox.record("late", &[PROMPT, MARKER]);
    assert_eq!(by_name.finish().to_string(), "idle answered\n");
    assert_eq!(by_path.finish().to_string(), "needs-attention marker\n[exit 1]\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_record_over_1_mib_gives_its_state_without_a_detail() {
    for (numbers, detail) in [(500_000, Value::from("quota")), (530_000, Value::Null)] {
        let sandbox = Sandbox::new();
        let padding = "0,".repeat(numbers);
        let record =
            format!(r#"{{"type":"turn.failed","error":{{"message":"quota"}},"x":[{padding}0]}}"#);
        sandbox.record("a", &[&record]);
        let printed = sandbox.ok("ulimit -v 262144; sidewire deck state a.jsonl --json");
        let state: Value = serde_json::from_str(&printed).unwrap();
        assert_eq!((&state["reason"], &state["detail"]), (&"failed".into(), &detail));
    }
}

#[test]
fn add_remove_and_show_print_json_and_the_old_flag_works() {
    let ran = Sandbox::new().sh("
        sidewire deck add a --session s1 --json
        sidewire deck show a --json | grep -o '\"session_id\":\"s1\"'
        sidewire deck remove a --json
        sidewire deck show a
    ");
    assert_snapshot!(ran, @r#"
    {"added":"a"}
    "session_id":"s1"
    {"removed":"a"}
    [stderr] sidewire: there is no deck "a"
    [exit 1]
    "#);
}
