//! The stores that `stores/c8d1cba.sh` made.

use super::{sandbox_with_stores_of, shows};
use crate::sandbox::Sandbox;

fn stores() -> Sandbox {
    sandbox_with_stores_of("c8d1cba")
}

#[test]
fn envelopes_and_signals_open() {
    let sandbox = stores();
    let show = "sidewire interband show build progress job-7";
    shows(&sandbox, show, &[r#"{"step":"link","done":0.9,"note":"naïve \"quoted\" ✓"}"#]);
    let keys = ["job-7", "project-a1", "project-a2", r#""key":"s1""#, r#""key":"s2""#];
    shows(&sandbox, "sidewire interband list --json", &keys);
    shows(&sandbox, "sidewire signal tail", &["reserved src/*.go", "tests pass"]);
}

#[test]
fn guards_open() {
    let sandbox = stores();
    assert_eq!(sandbox.sh("sidewire sentinel claim clavain-handoff-s1").code, 1);
    assert_eq!(sandbox.sh("sidewire throttle clavain-compound-last-s1 --every 1h").code, 1);
    shows(&sandbox, "sidewire cache get brief.cache --ttl 1h -- echo missed", &["cached"]);
    shows(&sandbox, "sidewire mutex list --json", &["/tmp/sprint-lock-iv-1", r#""pid":1111"#]);
}

#[test]
fn a_swarm_opens() {
    let sandbox = stores();
    let summary = ["completed: 3", "total_size: 24", "auth.fail: exit status 1: 429 rate limit"];
    shows(&sandbox, "swarm-verify summary tmp/swarm/audit", &summary);
    let states = [r#""name":"db","state":"dead""#, r#""name":"late","state":"missing""#];
    shows(&sandbox, "swarm-verify status tmp/swarm/audit --json", &states);
    shows(&sandbox, "swarm-verify paths tmp/swarm/audit", &["api.md\ndocs.md\nui.md\n"]);
}

#[test]
fn the_workflow_opens() {
    let sandbox = stores();
    let checkpoint = ["iv-2", "executing", r#"["plan","schema"]"#, "use SQLite", "plans/login.md"];
    shows(&sandbox, "sidewire checkpoint show --json", &checkpoint);
    shows(&sandbox, "sidewire phase show iv-2 --artifact docs/plans/login.md", &["planned"]);
    shows(&sandbox, "sidewire phase show iv-2 --session s2", &["planned"]);
    shows(&sandbox, "sidewire handoff show", &["Next: run the migration."]);
    shows(&sandbox, "sidewire inflight take", &["agent-1", "review the parser"]);
}

#[test]
fn a_team_opens_with_its_tasks_and_mail() {
    let sandbox = stores();
    shows(&sandbox, "sidewire team show", &["The shop", "lead", "ann"]);
    shows(&sandbox, "sidewire team shutdown show --json", &[r#""approvals":["ann"]"#]);
    let tasks = [
        "design [completed by ann, high] Design the API",
        "build [in_progress by ann] Build it",
        "docs [ready, low] Document it",
        "release [blocked] Release",
    ];
    shows(&sandbox, "sidewire task list", &tasks);
    shows(&sandbox, "sidewire task show design", &["REST, versioned"]);
    shows(&sandbox, "sidewire task complete build --as ann", &["build"]);
    let mail = ["already read", "review the release", "main is green"];
    shows(&sandbox, "sidewire inbox read --include-read --as ann", &mail);
    shows(&sandbox, "sidewire inbox read --as lead", &["main is green", "requests team shutdown"]);
}

#[test]
fn decks_open_with_the_alert_that_was_not_delivered() {
    let sandbox = stores();
    let decks = ["auth.jsonl", "billing.jsonl", r#""name":"lead""#, "0b6c1f52", r#""dj":true"#];
    shows(&sandbox, "sidewire deck list --json", &decks);
    shows(&sandbox, "sidewire deck alerts --peek", &["billing", "its turn failed"]);
    assert!(!sandbox.ok("sidewire deck alerts").contains("auth"));
}
