use insta::assert_snapshot;
use serde_json::json;

use super::{demo, session};

#[test]
fn a_plan_is_the_same_plan_from_any_folder_and_its_parents_run_nothing() {
    assert_snapshot!(session(&demo(), r#"
        mkdir docs; printf -- '- [ ] 1. Store\n  - [ ] 1.1 Define\n  - [ ] 1.2 Save\n- [ ] 2. Show\n' > docs/plan.md
        try task import docs/plan.md --dry-run --order stated
        try task import docs/plan.md
        (cd docs; try task import ./plan.md)
        sidewire task work --as lead -- sh -c 'echo "$SIDEWIRE_TASK" >> ran' > /dev/null 2>&1; cat ran
        sidewire task wait > /dev/null
        try task repair --dry-run
    "#), @r"
    1.1: Define
    └─ 1: Store (after 1.1, 1.2)
    1.2: Save
    └─ 1 (see above)
    2: Show
    ordered by the dependencies that it states; 3 can run at once
    would import 4 new, 0 already on the board
    1: Store (after 1.1, 1.2)
    1.1: Define
    1.2: Save (after 1.1)
    2: Show (after 1)
    imported 4 new, 0 already on the board
    imported 0 new, 4 already on the board
    1.1
    1.2
    2
    nothing to repair
    ");
}

#[test]
fn a_folder_of_backlog_md_is_imported_with_its_completed_tasks() {
    let sandbox = demo();
    for (path, id, status, after) in [
        ("completed", 1, "Done", ""),
        ("tasks", 10, "To Do", "task-9"),
        ("tasks", 9, "To Do", "task-1"),
    ] {
        let front =
            format!("id: task-{id}\ntitle: No. {id}\nstatus: {status}\ndependencies: [{after}]");
        sandbox.write(&format!("backlog/{path}/task-{id} - A.md"), format!("---\n{front}\n---\n"));
    }
    sandbox.write("backlog/tasks/readme.md", "Tasks go here.");
    assert_snapshot!(session(&sandbox, "try task import backlog; try task import backlog/tasks"), @"
    task-9: No. 9
    task-10: No. 10 (after task-9)
    task-1: No. 1 (completed)
    imported 3 new, 0 already on the board
    imported 0 new, 3 already on the board
    ");
}

#[test]
fn a_plan_that_cannot_stand_is_refused_with_its_line() {
    assert_snapshot!(session(&demo(), r#"
        plan() { printf '%s\n' "$@" | try task import -; }
        plan '# Plan' '- [ ] ok: Fine' '- [ ] a: A (after: b)' '- [ ] b: B (after: a)'
        plan '- [ ] a: A' '- [ ] b: B' '  - depends on: a, nowhere'
        plan '- [ ] T1: A' '- [ ] T1: B'
        plan '[' '{"id": "a", "title": "A"},' '{"id": "b", "title": "B", "after": ["c"]}' ']'
        plan '[' '{"id": "../a", "title": "A"}]'
        plan '[{"id": "a",' ']'
        plan 'Nothing to see'
        try task import absent.md
        try task list
    "#), @r#"
    sidewire: stdin:3: the dependencies would form a cycle: a -> b -> a
    [1]
    sidewire: stdin:3: there is no task "nowhere", in the plan or on the board
    [1]
    sidewire: stdin:2: the id T1 is used at stdin:1 too
    [1]
    sidewire: stdin:3: there is no task "c", in the plan or on the board
    [1]
    sidewire: stdin:2: "../a" is not a usable name: it contains "/"
    [3]
    sidewire: stdin:2: invalid JSON: key must be a string at line 2 column 1
    [3]
    sidewire: stdin: it holds no task: give lines such as "- [ ] Build it", or JSON with nothing before it
    [3]
    sidewire: absent.md: there is no such file
    [3]
    "#);
}

#[test]
fn claude_code_s_own_list_is_imported() {
    let sandbox = demo();
    for (id, subject, status, blocks, blocked_by) in [
        ("1", "Design", "completed", vec!["2"], vec![]),
        ("2", "Build", "in_progress", vec!["10"], vec!["1"]),
        ("10", "Ship", "pending", vec![], vec![]),
    ] {
        let task = json!({"id": id, "subject": subject, "description": "", "status": status, "blocks": blocks, "blockedBy": blocked_by});
        sandbox.write(&format!("/home/me/.claude/tasks/one/{id}.json"), task.to_string());
    }
    assert_snapshot!(session(&sandbox, "
        try task import --from-claude
        mkdir ~/.claude/tasks/two; echo '{' > ~/.claude/tasks/two/1.json
        try task import --from-claude
        try task import --from-claude two
        CLAUDE_CODE_TASK_LIST_ID=one try task import --from-claude
    "), @"
    1: Design (completed)
    2: Build
    10: Ship (after 2)
    imported 3 new, 0 already on the board
    sidewire: /home/me/.claude/tasks: name one of these lists: one, two
    [3]
    sidewire: /home/me/.claude/tasks/two/1.json:2: invalid JSON: EOF while parsing an object at line 2 column 0
    [3]
    imported 0 new, 3 already on the board
    ");
}
