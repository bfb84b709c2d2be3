use insta::assert_snapshot;
use serde_json::json;

use super::{demo, session};

#[test]
fn a_plan_is_added_whole_and_only_once() {
    assert_snapshot!(session(&demo(), r"
        printf -- '- [ ] Ship it (after: test)\n- [ ] test: Test it (after: build)\n- [x] build: Build it\n' > plan.md
        try task import plan.md --dry-run
        try task list
        try task import plan.md
        try task import plan.md
        printf -- '- [ ] Lint it\n- [ ] build: Compile it\n- [ ] test: Test it (after: lint it)' > plan.md
        try task import plan.md
        sidewire task update build --title 'Compile it' > /dev/null
        try task import plan.md
        try task list
        try task repair --dry-run
    "), @r#"
    ship-it: Ship it (after test)
    test: Test it
    build: Build it (completed)
    would import 3 new, 0 already on the board
    ship-it: Ship it (after test)
    test: Test it
    build: Build it (completed)
    imported 3 new, 0 already on the board
    imported 0 new, 3 already on the board
    sidewire: plan.md:2: the board has a task build with another title, "Build it"; if this is the same task, make the titles agree (`sidewire task update build --title`), else give it another id or import into another team
    [1]
    lint-it: Lint it
    imported 1 new, 2 already on the board
    ship-it [blocked] Ship it (waits for test)
    test [blocked] Test it (waits for lint-it)
    lint-it [ready] Lint it
    build [completed] Compile it
    nothing to repair
    "#);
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
    sidewire: cannot read /home/me/.claude/tasks/two/1.json: invalid JSON: EOF while parsing an object at line 2 column 0
    [3]
    imported 0 new, 3 already on the board
    ");
}
