//! What needs `--force`, or is refused outright, because someone would go on with a wrong result.

use insta::assert_snapshot;
use serde_json::json;

use super::{demo, session, write_task};

#[test]
fn a_task_is_not_taken_from_an_agent_or_a_worker_that_is_at_work_on_it() {
    assert_snapshot!(session(&demo(), r#"
        sidewire task add A --id a; sidewire task add B --id b
        as_agent() { env -u OPENCODE_AGENT_ID CLAUDE_CODE_SESSION_ID=s1 CLAUDE_PID=$$ "$@"; }
        as_agent sidewire task claim a
        name=$(sidewire task show a | sed -n 's/^owner: //p')
        mkfifo started; sidewire task work --as w -- sh -c 'echo >started; exec sleep 100' &>/dev/null &
        read -r <started
        for command in 'release a' "release --owner $name" 'delete a' 'release b' 'update b --after a'; do
            try task $command 2>&1 | sed "s/$name/AGENT/"
        done
        try task delete b --force; kill $!; wait
        as_agent sidewire task release a
    "#), @"
    a
    b
    a
    sidewire: AGENT is at work on task a; --force takes it away
    [1]
    sidewire: AGENT is at work on task a; --force takes it away
    [1]
    sidewire: AGENT is at work on task a; --force takes it away
    [1]
    sidewire: w is at work on task b; --force takes it away
    [1]
    sidewire: task b is claimed by w
    [1]
    deleted b
    released a
    ");
}

#[test]
fn a_result_that_is_still_needed_is_neither_deleted_nor_replaced() {
    assert_snapshot!(session(&demo(), "
        sidewire task add A --id a; sidewire task complete a --force --result KEY=42
        sidewire task add B --id b --after a
        try task delete a
        try task complete a --force --result KEY=43
        try task show b --inputs | tail -1
        try task delete a --force
    "), @"
    a
    completed a
    b
    sidewire: b will need the result of task a; --force deletes it
    [1]
    sidewire: task a was completed before, and cannot be given another result
    [1]
    > KEY=42
    deleted a
    ");
}

#[test]
fn a_task_that_waits_for_another_is_completed_only_by_force() {
    assert_snapshot!(session(&demo(), "
        for id in a d; do sidewire task add x --id $id; done; sidewire task add x --id e --after d
        sidewire task claim d; sidewire task update d --after a
        try task complete d
        sidewire task release d; sidewire task claim d --force
        try task complete d
        sidewire task add x --id f; try task update d --after f
    "), @"
    a
    d
    e
    d
    updated d
    sidewire: task d is blocked: it waits for a
    [1]
    released d
    sidewire: Warning: Task d dependencies are not met. Proceed with caution.
    d
    completed d; now ready: e
    f
    sidewire: task d was completed by lead
    [1]
    ");
}

#[test]
fn a_task_with_its_dependencies_under_another_key_is_not_handed_out() {
    let sandbox = demo();
    write_task(&sandbox, "deploy", json!({ "depends_on": ["test"] }));
    let ran = session(&sandbox, "try task claim --next");
    assert!(
        ran.stdout.contains(r#"it has "depends_on""#) && ran.stdout.ends_with("[3]\n"),
        "{ran}"
    );
}
