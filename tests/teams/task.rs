use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{ROOT, demo, session};

#[test]
fn a_board_of_the_other_program_is_worked_and_keeps_its_unknown_fields() {
    let sandbox = demo();
    let (first, second) = ("1798000000000-0a1b2c3d", "1798000000001-4e5f6a7b");
    let file = |id| format!("{ROOT}/tasks/demo/{id}.json");
    for (id, links) in [(first, ("blocks", second)), (second, ("dependencies", first))] {
        let task = json!({
            "id": id, "status": "pending", "createdAt": "2026-12-23T04:26:40.000Z",
            links.0: [links.1], "estimate": {"hours": 1.5},
        });
        sandbox.write(&file(id), format!("{task:#}"));
    }
    assert_snapshot!(session(&sandbox, "
        try task list
        try task claim 1798
        try task claim 2c3d
        try task complete 2c3d
        try task show 6a7b
    "), @r#"
    1798000000000-0a1b2c3d [ready] Untitled Task
    1798000000001-4e5f6a7b [blocked] Untitled Task (waits for 1798000000000-0a1b2c3d)
    sidewire: "1798" fits several tasks: 1798000000000-0a1b2c3d, 1798000000001-4e5f6a7b
    [3]
    1798000000000-0a1b2c3d
    completed 1798000000000-0a1b2c3d; now ready: 1798000000001-4e5f6a7b
    id: 1798000000001-4e5f6a7b
    title: Untitled Task
    state: ready
    priority: normal
    created: 2026-12-23T04:26:40.000Z
    "#);

    let shown: Value = serde_json::from_str(&sandbox.ok("sidewire task show 2c3d --json")).unwrap();
    assert_eq!(shown, serde_json::from_str::<Value>(&sandbox.read(&file(first))).unwrap());
    assert_eq!(shown["estimate"], json!({"hours": 1.5}));
    assert!(sandbox.read(&file(second)).contains("\"estimate\": {\n    \"hours\": 1.5\n  }"));
}

#[test]
fn a_task_moves_forward_unless_it_is_released() {
    assert_snapshot!(session(&demo(), "
        try task claim --next --wait 1m
        try task add A --id a
        try task add B --id b --after a
        try task complete a
        try task claim b
        try task claim b --force --as bob
        try task claim --next --as ann
        try task claim --next
        try task claim --next --wait 10ms
        try task list --owner ann
        try task complete a
        try task release a
        try task release a
        try task release --owner bob
        try task complete a --force
        try task complete a
        try task release a
        try task list --ready
        try task list --status completed
    "), @"
    sidewire: no task is left to do
    [1]
    a
    b
    sidewire: task a has not been claimed
    [1]
    sidewire: task b is blocked: it waits for a
    [1]
    sidewire: Warning: Task b dependencies are not met. Proceed with caution.
    b
    a
    sidewire: no task is ready
    [1]
    sidewire: timed out after 10ms, waiting for a ready task
    [124]
    a [in_progress by ann] A
    sidewire: task a is claimed by ann
    [1]
    released a
    sidewire: task a has not been claimed
    [1]
    released b
    completed a; now ready: b
    completed a
    sidewire: task a is completed
    [1]
    b [ready] B
    a [completed] A
    ");
}

#[test]
fn edits_keep_the_graph_sound() {
    assert_snapshot!(session(&demo(), "
        try task add A --id a
        try task add B --id b --after a
        try task add C --after nowhere
        try task add again --id a
        try task update a --after b
        try task delete a
        try task update b --not-after a --title Better --priority LOW
        try task delete a
        try task list
    "), @"
    a
    b
    sidewire: there is no task nowhere
    [1]
    sidewire: task a already exists
    [1]
    sidewire: the dependencies would form a cycle: a -> b -> a
    [1]
    sidewire: task a is a dependency of b
    [1]
    updated b
    deleted a
    b [ready, low] Better
    ");
}

#[test]
fn damage_is_named_and_kept_while_the_rest_goes_on() {
    assert_snapshot!(session(&demo(), r#"
        for id in a b c; do sidewire task add work --id $id; done > /dev/null
        sed 's|"blocks": \[|&"../outside"|' $TASKS/a.json > edited; mv edited $TASKS/a.json
        sed 's|"c"|"outside"|' $TASKS/c.json | tee $TASKS/../outside.json > before
        : > $TASKS/b.json
        mkfifo $TASKS/pipe.json
        try task claim --next
        try task complete a --force
        try task delete ../outside
        try task complete c
        try task repair
        cmp before $TASKS/../outside.json && ls $TASKS
    "#), @r#"
    sidewire: warning: cannot read ROOT/tasks/demo/a.json: "../outside" is not a usable name: it contains "/" at line 8 column 26
    sidewire: warning: cannot read ROOT/tasks/demo/b.json: invalid JSON: it is empty
    sidewire: warning: cannot use ROOT/tasks/demo/pipe.json: it is a FIFO, not a regular file
    c
    sidewire: cannot read ROOT/tasks/demo/a.json: "../outside" is not a usable name: it contains "/" at line 8 column 26
    [3]
    error: invalid value '../outside' for '<ID>': "../outside" is not a usable name: it contains "/"

    For more information, try '--help'.
    [3]
    completed c
    problem: cannot read ROOT/tasks/demo/a.json: "../outside" is not a usable name: it contains "/" at line 8 column 26
    problem: cannot read ROOT/tasks/demo/b.json: invalid JSON: it is empty
    problem: cannot use ROOT/tasks/demo/pipe.json: it is a FIFO, not a regular file
    [1]
    a.json
    b.json
    c.json
    pipe.json
    "#);
}

#[test]
fn the_graph_has_every_edge_and_stays_narrow() {
    let sandbox = demo();
    assert_snapshot!(session(&sandbox, r#"
        { sidewire task add 'Say "<hi>"' --id a
          sidewire task add B --id b --after a
          sidewire task add C --id c --after a --after b
          sidewire task add gone --id x
          sidewire task update b --after x; } > /dev/null
        rm $TASKS/x.json
        try task graph
        try task graph --mermaid
    "#), @r#"
    a [ready] Say "<hi>"
    ├─ b [blocked] B
    │  └─ c [blocked] C
    └─ c (see above)
    x [missing or unreadable]
    └─ b (see above)
    flowchart TD
      t0["a [ready] Say #34;#60;hi#62;#34;"]
      t1["b [blocked] B"]
      t2["c [blocked] C"]
      t3["x [missing or unreadable]"]
      t0 --> t1
      t0 --> t2
      t1 --> t2
      t3 --> t1
    "#);

    sandbox.ok("sidewire task add N --id n0; for n in {1..30}; do
        sidewire task add N --id n$n --after n$((n - 1)); done");
    let tree = sandbox.ok("sidewire task graph --all");
    assert_eq!((tree.matches("] N").count(), tree.matches("(see below)").count()), (31, 3));
    assert!(tree.lines().all(|line| line.chars().count() < 60), "{tree}");
}
