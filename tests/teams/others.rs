//! Mistakes, damage, and the files of other programs.

use std::fs::File;

use insta::assert_snapshot;
use rustix::fs::{FlockOperation, fcntl_lock};
use serde_json::json;

use super::{ROOT, demo, session, write_task};

#[test]
fn only_a_generated_id_is_abbreviated() {
    assert_snapshot!(session(&demo(), "
        for id in 1 12 t20 api-docs 1798000000000-0a1b2c3d; do sidewire task add x --id $id; done >/dev/null
        try task delete 1
        try task delete 1
        try task delete 2c3d
        try task delete docs
        try task add y --after t2
        try task claim docs
        try task list
    "), @"
    deleted 1
    sidewire: there is no task 1
    [1]
    deleted 1798000000000-0a1b2c3d
    sidewire: there is no task docs; if you mean api-docs, give its whole id
    [1]
    sidewire: there is no task t2
    [1]
    sidewire: there is no task docs; if you mean api-docs, give its whole id
    [1]
    12 [ready] x
    t20 [ready] x
    api-docs [ready] x
    ");
}

#[test]
fn an_unreadable_task_is_not_taken_for_a_finished_one() {
    assert_snapshot!(session(&demo(), "
        echo '{' > $TASKS/a.json
        for command in 'claim --next' 'claim --next --wait 1m' wait 'work -- true'; do
            try task $command 2>&1 | grep -v warning | cut -d: -f1,2
        done
    "), @"
    sidewire: no other task can be done
    [3]
    sidewire: no other task can be done
    [3]
    sidewire: no other task can be done
    [3]
    sidewire: no other task can be done
    [3]
    ");
}

#[test]
fn a_task_too_large_to_claim_is_passed_over() {
    let sandbox = demo();
    write_task(&sandbox, "big", json!({"title": "x".repeat((1 << 20) - 100), "priority": "high"}));
    write_task(&sandbox, "small", json!({}));
    assert_snapshot!(session(&sandbox, "
        try task claim --next
        try task complete small
        try task claim --next
    "), @"
    sidewire: warning: passed over ROOT/tasks/demo/big.json: the task would be over the limit of 1048576 bytes
    small
    completed small
    sidewire: warning: passed over ROOT/tasks/demo/big.json: the task would be over the limit of 1048576 bytes
    sidewire: no other task can be done: passed over ROOT/tasks/demo/big.json: the task would be over the limit of 1048576 bytes
    [3]
    ");
}

#[test]
fn what_opencode_teams_writes_is_accepted() {
    let sandbox = demo();
    write_task(
        &sandbox,
        "old",
        json!({"status": "completed", "completedAt": "2025-01-01T00:00:00.000Z"}),
    );
    write_task(&sandbox, "new", json!({"title": "cut @", "dependencies": ["old"]}));
    assert_snapshot!(session(&sandbox, r#"
        edit() { sed "$1" $2 > edited; mv edited $2; }
        edit 's/@/\\ud83d/' $TASKS/new.json
        edit 's/"bob"/".dot"/' $INBOXES/../config.json
        : > $INBOXES/ann.json
        echo '[{"from":"x","to":"lead","message":"\ud83d","timestamp":"2026-01-01T00:00:00Z"}]' > $INBOXES/lead.json
        try task list --ready
        try task repair --dry-run
        try inbox broadcast hi
        try inbox read --as .dot
        try inbox read
    "#), @"
    new [ready] cut �
    nothing to repair
    sent to ann, .dot
    lead to all: hi
    x: �
    ");
}

#[test]
fn mail_stays_unread_if_stdout_is_closed() {
    let sandbox = demo();
    sandbox.ok("sidewire inbox send ann hi --as lead");
    assert_eq!(sandbox.sh("sidewire inbox read --as ann >&-").code, 3);
    assert_eq!(sandbox.ok("sidewire inbox read --as ann"), "lead: hi\n");
}

#[test]
fn a_private_inbox_stays_private_and_so_is_its_history() {
    assert_snapshot!(session(&demo(), "
        sidewire inbox send ann hi; chmod 600 $INBOXES/ann.json
        seq 40000 | sidewire inbox send ann -
        sidewire inbox read --as ann > /dev/null
        ls -l $INBOXES/ann.json $INBOXES/.ann.history* | cut -c1-10
    "), @"
    -rw-------
    -rw-------
    ");
}

#[test]
fn a_repeated_success_is_synced_too() {
    let sandbox = demo();
    if sandbox.sh("strace -o /dev/null true").code != 0 {
        crate::container::skipped::<()>("strace cannot be used");
        return;
    }
    sandbox.ok("sidewire task add A --id a; sidewire task complete a --force");
    for (command, file) in [("task complete a", "a.json>"), ("team join demo", "config.json>")] {
        let calls =
            sandbox.ok(&format!("strace -y -e trace=fsync sidewire {command} --as ann 2>&1"));
        assert!(calls.contains(file) && calls.contains("/demo>"), "{calls}");
    }
}

#[test]
fn a_wait_keeps_its_own_deadline_while_a_lock_is_held() {
    let sandbox = demo();
    let _held = ["tasks", "teams"].map(|folder| {
        let path = sandbox.path(&format!("{ROOT}/{folder}/demo/.lock"));
        let lock = File::options().write(true).open(path).unwrap();
        fcntl_lock(&lock, FlockOperation::LockExclusive).unwrap();
        lock
    });
    for wait in ["task claim --next --wait", "task wait --timeout", "inbox wait --timeout"] {
        let ran = sandbox.sh(&format!("sidewire {wait} 100ms --as ann"));
        let is_told = ran.stderr.contains("timed out after 100ms") && ran.stderr.contains(".lock");
        assert!(ran.code == 124 && is_told, "{ran}");
    }
}

#[test]
fn a_claim_of_a_member_who_has_left_is_a_problem() {
    assert_snapshot!(session(&demo(), "
        { sidewire task add A --id a; sidewire task claim a --as ann
          sidewire task add B --id b; sidewire task claim b --as stranger; } > /dev/null
        try task repair
        try team leave --as ann
        try task repair
        try team join demo --as ann
        try task repair
    "), @"
    nothing to repair
    problem: task a is claimed by ann, who has left the team; `sidewire task release a` frees it
    [1]
    nothing to repair
    ");
}
