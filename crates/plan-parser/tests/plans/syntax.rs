//! The ways to write a task, and what is not one.

use plan_parser::Priority;
use serde_json::json;

use crate::{graph, refusal, shape, told};

#[test]
fn an_id_and_dependencies_may_be_written_in_many_ways() {
    for line in [
        "- [ ] T3: Ship it (after: T1, T2)",
        "* [ ] **T3**: Ship it (depends on T1 and T2)",
        "+ [] **T3:** Ship it — depends on: `T1`, `T2`",
        "3. [ ] T3 Ship it [blocked by t1 & t2]",
        "-[ ] [T3] Ship it _(after T1 T2)_",
        "- [ ] `T3` - Ship it, depends on T1-T2.",
        "- [ ] Ship it (id: T3; needs: [T1, T2])",
        "- [ ] T3: Ship it after:T1,T2",
        "☐ T3. Ship it. After: First, second",
        "-\u{a0}[\u{a0}]\u{a0}T3: Ship it (after: T1 - T2)",
        "- [ ] **T3: Ship it**\n\t- **Depends on:** T1, and T2",
        "- [ ] Ship it\n  id: T3\n\n  Requires: #T1\n  Requires: task T2",
        "- [ ] T3: Ship it (requires T1) (needs T2)",
        "- [ ] T3: Ship it (blockedBy: T1) (dependsOn: T2)",
        "- [ ] T3: Ship it *depends on: T1, T2*",
        "- [!] T3: Ship it (after T1 through T2)",
        "- [ ] T3: Ship it (after T1 and T2 are merged)",
        "- [ ] T3: Ship it (after: T1,\n  T2)",
        "- [ ] T3: Ship it\nDepends on: T1\n- Depends on: T2",
        "- [ ] T3: Ship it\n  - Depends on:\n    - T1\n    - [ ] T2\n  - Files: x",
        "- [ ] T3: Ship it\n  **Dependencies**\n  - T1: why\n  - T2 - why",
        "- [ ] T3: Ship it\n  - After T1\n  - Requires T2",
        "- [ ] T3: Ship it\n  - Effort: 2h | Depends on: T1 | Owner: bob\n  Do it. Depends on T2.",
        "- [ ] T3: Ship it\n  - Depends on: T1 (for the schema, mostly), T2 for the rest",
        "- [ ] T3: Ship it\n  - _Depends on:_ T1\n  - *Depends on*: T2\n  - Deps: None (can start)",
    ] {
        let plan = format!("- [ ] T1: First\n- [ ] T2: Second (after: none)\n{line}");
        assert_eq!(shape(&plan), "T1; T2; T3 < T1 T2", "{line}");
        assert_eq!(graph(&plan).tasks[2].title, "Ship it", "{line}");
    }
}

#[test]
fn other_remarks_may_share_the_brackets_of_a_setting() {
    let plan = "- [ ] A (blocks: D) (high priority)\n- [ ] B (2h, depends on A)\n\
                - [ ] C (after: A, owner: bob)\n- [ ] D (priority: low)";
    assert_eq!(shape(plan), "A; B (2h) < A; C (owner: bob) < A; D < A");
    let priorities = Vec::from_iter(graph(plan).tasks.iter().map(|task| task.priority));
    assert_eq!(priorities, [Priority::High, Priority::Normal, Priority::Normal, Priority::Low]);
}

#[test]
fn a_title_that_only_looks_like_markup_or_settings_is_kept_whole() {
    for title in [
        "Compare 2**8 and 2**16 in __init__.py",
        "Clean up after the build",
        "Write the parser (needs a test)",
        "Docs: update the README",
        "3 tests fail on macOS",
        "`parse()` panics on [links](a.md)",
        "**UTF-8 names** too",
        "OAuth2 login",
        "Rename `f(after: x)` to g",
        "Implement find(id: string)",
        "Add columns (name, id: uuid)",
        "Delete old logs (after 30 days)",
        "Upload it (requires S3)",
        "Install dependencies: serde, tokio",
        "Add badges for urgent, high priority, and overdue items",
        "Show a spinner (before, after)",
        "Filter by state (done, open, cancelled)",
        "List them (cancelled orders)",
        "Add the state CANCELLED",
        "Sort the list by priority: high first",
    ] {
        assert_eq!(
            shape(&format!("- [ ] {title}")),
            title.replace("**UTF-8 names**", "UTF-8 names")
        );
    }
    assert_eq!(shape("- [ ] fix: one\n- [ ] fix: two"), "fix: one; fix: two");
}

#[test]
fn a_title_that_an_editor_has_wrapped_is_whole() {
    let plan = "- [ ] Write a test in\n  `tests/storage/connection_pool_exhaustion_test.rs` that opens\n  one too many\n  Be quick.";
    let task = &graph(plan).tasks[0];
    assert!(
        task.title.starts_with("Write a test in `tests")
            && task.title.ends_with("opens one too many")
    );
    assert_eq!(task.text, "Be quick.");
}

#[test]
fn what_is_no_work_is_never_open() {
    for rest in [
        "- [❌] Drop",
        "- [ ] ~~Drop~~ (too risky)",
        "- [ ] T2: ~~Drop~~",
        "- [ ] Drop (cancelled)",
        "- [ ] (Stage 2, deferred) Drop",
        "- [ ] Drop — deferred to v2",
        "- [ ] Drop **SKIPPED**",
        "- [ ] [DEFERRED] Drop",
        "- [ ] DEFERRED: Drop",
        "- [ ] Drop\n  Status: on hold",
        "## Out of scope\n- [ ] Drop\n### Data\n- [ ] Drop too",
        "\n**Non-goals:**\n- [ ] Drop",
        "## Phase 9: Cleanup (deferred)\n- [ ] Drop",
        "## Risks and mitigations\n- [ ] Drop",
        "## Example\n- [ ] Drop",
        "  - Acceptance criteria:\n    - [ ] Drop",
        "\n```\n- [ ] Drop\n```",
        "\n> - [ ] Drop",
    ] {
        assert_eq!(shape(&format!("## Tasks\n- [ ] Build\n{rest}")), "Build", "{rest}");
    }
    assert_eq!(shape("## Done\n- A\n## Todo\n- B\n## Out of scope\n- C"), "A ✓; B");
    assert_eq!(
        shape("## Task 1: A ✅\n## Task 2: B\n**Status:** Done\n## Task 3: C"),
        "A ✅ ✓; B ✓; C"
    );
    assert_eq!(shape("## Cancelled orders\n- [ ] A\n## Release notes\n- [ ] B"), "A; B < A");
}

#[test]
fn a_list_of_progress_ticks_the_headings_that_it_repeats() {
    let plan = "- [x] Task 1: A\n- [ ] Task 2: B\n\n## Task 1: A\nText\n## Task 2: B\nText";
    assert_eq!(shape(plan), "A ✓; B");
}

#[test]
fn text_reaches_the_worker_unchanged() {
    let plan = "# Plan\n\nDo **NOT** touch production.\n\n## One\n\nFor one.\n\n- [ ] A\n  More.\n\n  \
                ```\n  a  *b*\n  ```\n\n## Two\n\nFor two.\n\n- [ ] B\n\n## Constraints\n\n- Be quick";
    assert_eq!(
        told(plan, "A"),
        "# Plan\n\nDo **NOT** touch production.\n\n## Constraints\n\n- Be quick\n\
         ## One\n\nFor one.\nOne\nMore.\n\n```\na  *b*\n```"
    );
    let plan = r#"{"title": "Fix", "notes": "never production", "files": ["a.rs"], "cost": null}"#;
    assert_eq!(told(plan, "Fix"), "notes: never production\n\nfiles:\n- a.rs");
}

#[test]
fn a_heading_that_is_typed_badly_is_still_a_task() {
    let plan = "## Task 1: A\n\n##\u{a0}Task\u{a0}2: B\n\n##Task 3: C";
    assert_eq!(shape(plan), "A; B < A; C < B");
    assert_eq!(shape("**Task 1: A**\n\nText\n\n**Task 2: B**"), "A; B < A");
}

#[test]
fn a_plan_may_be_indented_or_in_a_code_block() {
    for block in ["- [ ] A", "1. A", r#"[{"title": "A"}]"#] {
        assert_eq!(shape(&format!("Here:\n```\n{block}\n```\nNotes:\n- It is short")), "A");
    }
    assert_eq!(shape("\u{feff}    # Plan\r\n\r\n    - [ ] A\r    - [ ] B"), "A; B");
}

#[test]
fn json_has_many_names_for_each_key() {
    for key in ["after", "requires", "prerequisites", "depends-on", "Depends On", "blockedBy"] {
        let plan = json!([{"subject": "A", "blocks": "c"}, {"name": "B", "completed": true},
            {"task_id": "c", "task": "C"}, {"description": "D\nMore", key: "a, c"}]);
        assert_eq!(shape(&plan.to_string()), "A; B ✓; c < A; D < A c");
    }
    let plan = r#"{"plan": [{"step": 1, "task": "A"}, {"id": "x", "task": "B", "after": 1}]}"#;
    assert_eq!(shape(plan), "A; x < A");
    let plan = r#"{"phases": [{"name": "P", "tasks": ["A"]}, {"name": "Q", "tasks": ["B"]}]}"#;
    assert_eq!(shape(plan), "[P] < A; A; [Q] < B; B < P");
    assert_eq!(shape(r#"{"project": "P", "features": [{"title": "A"}]}"#), "A");
}

#[test]
fn what_is_unclear_is_refused_with_its_line() {
    for (plan, start) in [
        ("- [ ] A\n- [-] B", "plan:2: [-] may mean"),
        ("- [ ] A\n- [?] B", "plan:2: [?] may mean"),
        ("## Task 1: A\nStatus: Mulling", "plan:2: the status"),
        ("[\n{\"title\": \"A\", \"status\": \"mulling\"}]", "plan:2: the status"),
        ("## Backend\n- A\n## Frontend\n- B", "plan:4: it is unclear"),
        ("| Task | Depends on |\n|-|-|\n| A | |\n\n- A remark", "plan:1: it is unclear"),
        ("1. A\n```\n- [ ] B\n```", "plan:2: it is unclear"),
        ("- [ ] A\n\n```\n- [ ] B", "plan:4: Markdown does not"),
        ("- [ ] A\n\n<!--\n- [ ] B", "plan:4: Markdown does not"),
        ("<details>\n- [ ] A\n</details>", "plan:2: Markdown does not"),
        ("- [ ] A\n- [ ] B (blocks: c)", "plan:2: what a task blocks"),
        ("- [ ] T1: A\n- [ ] T1: B", "plan:2: the id T1 is used at plan:1"),
        ("- [ ] A\n- [ ] A\n- [ ] B (after: A)", "plan:3: several tasks"),
        ("- [ ] A\n- [ ]", "plan:2: this task has no title"),
        ("{\"tasks\": [\"A\"],\n\"dependencies\": {\"b\": [\"a\"]}}", "plan:2: dependencies are"),
        ("[{\"id\": \"a\",\n]", "plan:2: invalid JSON"),
        ("Nothing to see", "plan: it holds no task"),
        ("", "plan: it holds no task"),
    ] {
        assert!(refusal(plan).starts_with(start), "{plan}\n{}", refusal(plan));
    }
    assert_eq!(
        shape("- [ ] A (requires T9)\n- [ ] B (depends on the backup)"),
        "A < ?T9; B < ?the backup"
    );
}
