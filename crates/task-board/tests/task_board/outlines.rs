//! Plans as people and models write them.

use proptest::prelude::*;
use serde_json::json;
use task_board::{Outline, Priority, Status, Task};
use team_store::Scope;

use crate::{Demo, refusal, seeded};

fn import(demo: &Demo, plan: &str) -> Result<Vec<Task>, task_board::Error> {
    Ok(demo.board().preview_import(&Outline::parse(plan, "plan")?)?.added)
}

/// Each task as `id|title|dependencies`, with `!` for high priority and `✓` for completed.
fn lines(plan: &str) -> Vec<String> {
    let line = |task: &Task| {
        let urgent = if task.priority == Priority::High { "!" } else { "" };
        let done = if task.status == Status::Completed { "✓" } else { "" };
        format!("{}|{}|{}{urgent}{done}", task.id, task.title, task.dependencies.join(" "))
    };
    import(&Demo::new(), plan)
        .unwrap_or_else(|error| panic!("{plan}: {error}"))
        .iter()
        .map(line)
        .collect()
}

/// The places that an import of `plan` warns of.
fn doubts(demo: &Demo, plan: &str) -> Vec<String> {
    let (env, repo) = demo.project();
    let scope = Scope::new(&env, &repo);
    task_board::Board::of(&scope.team().unwrap())
        .preview_import(&Outline::parse(plan, "plan").unwrap())
        .unwrap();
    scope.take_warnings().iter().map(|it| it.split(": ").next().unwrap().to_owned()).collect()
}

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
        "- [ ] **T3: Ship it**\n\t- **Depends on:** T1, and T2",
        "- [ ] Ship it\n  id: T3\n\n  Requires: #T1\n  Requires: task T2",
        "- [ ] T3: Ship it (requires T1) (needs T2)",
        "- [ ] T3: Ship it (blockedBy: T1) (dependsOn: T2)",
        "- [ ] T3: Ship it *depends on: T1, T2*",
        "- [ ] T3: Ship it (after T1 through T2)",
        "- [ ] T3: Ship it (after T1 and T2 are merged)",
        "- [ ] T3: Ship it (after: T1,\n  T2)",
        "- [ ] T3: Ship it\nDepends on: T1\n- Depends on: T2",
        "- [ ] T3: Ship it\n  - Depends on:\n    - T1\n    - [ ] T2\n  - Files: x",
        "- [ ] T3: Ship it\n  **Dependencies**\n  - T1: why\n  - T2 - why",
        "- [ ] T3: Ship it\n  - After T1\n  - Requires T2",
        "- [ ] T3: Ship it\n  - Effort: 2h | Depends on: T1 | Owner: bob\n  Do it. Depends on T2.",
        "- [ ] T3: Ship it\n  - Depends on: T1 (for the schema, mostly), T2 for the rest",
        "- [ ] T3: Ship it\n  - _Depends on:_ T1\n  - *Depends on*: T2\n  - Deps: None (can start now)",
        "- [ ] T3: Ship it\n  Depends\u{a0}on: T1, T2",
        "- [!] T3: Ship it (after: T1 - T2)",
    ] {
        let plan = format!("- [ ] T1: First\n- [ ] T2: Second (after: none)\n{line}");
        assert_eq!(lines(&plan), ["T1|First|", "T2|Second|", "T3|Ship it|T1 T2"], "{line}");
        assert_eq!(doubts(&Demo::new(), &plan), [""; 0], "{line}");
    }
}

#[test]
fn a_title_that_only_looks_like_settings_is_kept_whole() {
    for title in [
        "Clean up after the build",
        "Write the parser (needs a test)",
        "Docs: update the README",
        "3 tests fail on macOS",
        "Support `src/**` and `a/**`",
        "`parse()` panics on [links](a.md)",
        "OAuth2 login",
        "Rename `f(after: x)` to g",
        "Implement find(id: string)",
        "Add columns (name, id: uuid)",
        "Delete old logs (after 30 days)",
        "Upload it (requires S3)",
        "Install dependencies: serde, tokio",
    ] {
        assert_eq!(import(&Demo::new(), &format!("- [ ] {title}")).unwrap()[0].title, title);
    }
    assert_eq!(lines("- [ ] fix: one\n- [ ] fix: two"), ["fix-one|fix: one|", "fix-two|fix: two|"]);
}

#[test]
fn only_the_checklist_of_a_document_counts() {
    let plan = "---\ntitle: x\n---\n# Plan\n\n- a remark\n\n<!--\n- [ ] hidden\n-->\n\
        ```\n- [ ] example\n```\n- [X] Done\n- [ ] Open (high priority)\n  More words.\n  - a point\n\nThe end.";
    assert_eq!(lines(plan), ["done|Done|✓", "open|Open|!"]);
    let description = import(&Demo::new(), plan).unwrap().remove(1).description;
    assert_eq!(description.unwrap(), "More words.\n- a point");
}

#[test]
fn a_numbered_list_needs_no_boxes_and_may_be_in_a_code_block() {
    let plan = "Here it is:\n```markdown\n1. Test (after step 2)\n2) Build\n3. Build (after: tasks 1-2)\n```";
    assert_eq!(lines(plan), ["test|Test|build", "build|Build|", "build-2|Build|test build"]);
}

#[test]
fn a_task_waits_for_its_parts_and_they_for_what_it_waits_for() {
    let plan = "- [ ] a: A\n- [ ] b: B (after: a, d)\n    - [ ] c: C\n    - [ ] d: D (after: c)";
    assert_eq!(lines(plan), ["a|A|", "b|B|a d c", "c|C|a", "d|D|a c"]);
}

#[test]
fn json_may_be_a_list_an_object_or_lines() {
    let first = r#"{"id": 1, "title": "A", "after": ["b"], "priority": "High"}"#;
    let second = r#"{"id": "b", "subject": "B", "depends_on": null}"#;
    for plan in [
        format!("[{first}, {second}]"),
        format!(r#"{{"name": "Plan", "tasks": [{first}, {second}]}}"#),
        format!("{first}\r\n{second}\r\n"),
        format!("```json\n[{first},\n{second}]\n```"),
    ] {
        assert_eq!(lines(&plan), ["1|A|b!", "b|B|"]);
    }
}

#[test]
fn other_remarks_may_share_the_brackets_of_a_dependency() {
    let plan = "- [ ] T1: A (blocks: T5)\n- [ ] T2: B (2h, depends on T1)\n\
        - [ ] T3: C (owner: bob, after: T1)\n- [ ] T4: D (after: T1, owner: bob)\n- [ ] T5: E";
    let expected =
        ["T1|A|", "T2|B (2h)|T1", "T3|C (owner: bob)|T1", "T4|D (owner: bob)|T1", "T5|E|T1"];
    assert_eq!(lines(plan), expected);
}

#[test]
fn a_range_with_spaces_has_its_middle() {
    let plan = "- [ ] T1 A\n- [ ] T2 B\n- [ ] T3 C\n- [ ] T4 D\n  Depends on: T1 - T3";
    assert_eq!(lines(plan)[3], "T4|D|T1 T2 T3");
}

#[test]
fn a_ticket_in_bold_is_an_id() {
    assert_eq!(lines("- [ ] **BE-1** A\n- [ ] **UTF-8 names** too")[0], "BE-1|A|");
}

#[test]
fn any_sign_may_be_in_a_box() {
    let plan = "- [ ] A\n- [>] B\n- [?] C\n- [*] D\n- [ ]* E\n- [✅] F";
    assert_eq!(lines(plan), ["a|A|", "b|B|", "c|C|", "d|D|", "e|E|", "f|F|✓"]);
}

#[test]
fn headings_may_be_the_tasks() {
    for (first, second) in [
        ("## Task 1: Schema", "## Task 2: API"),
        ("**Task 1: Schema**", "**Task 2: API**"),
        ("### 1. Schema", "### 2. API"),
    ] {
        let plan =
            format!("# Plan\n{first}\n- Files: x\n{second}\n- Depends on: Task 1\n## Notes\n- y");
        assert_eq!(lines(&plan), ["schema|Schema|", "api|API|schema"], "{first}");
    }
    let plan = "## Phase 1\n- [ ] A\n## Phase 2 (after Phase 1)\n- [ ] B";
    assert_eq!(
        lines(plan),
        ["phase-1|Phase 1|a", "a|A|", "phase-2|Phase 2|phase-1 b", "b|B|phase-1"]
    );
}

#[test]
fn a_plan_in_a_code_block_is_not_lost_to_the_notes_after_it() {
    for block in ["- [ ] A", "1. A", r#"[{"title": "A"}]"#] {
        let plan = format!("Here:\n```\n{block}\n```\nNotes:\n- T1 is first");
        assert_eq!(lines(&plan), ["a|A|"]);
        assert_eq!(doubts(&Demo::new(), &plan), ["plan:6"]);
    }
    assert_eq!(lines("- Write this:\n```json\n{\"name\": \"x\"}\n```").len(), 1);
}

#[test]
fn what_may_be_a_task_or_a_dependency_is_never_passed_over_in_silence() {
    let demo = Demo::new();
    demo.add("deploy", "");
    for (rest, place) in [
        ("- [ ] T3: C depends on T1", "plan:3"),
        ("- [ ] T3: C (needs deploy)", "plan:3"),
        ("- [ ] T3: C (after the first one)", "plan:3"),
        ("- [ ] T3: C\n  Do not start until\n  T1 has landed.", "plan:4"),
        ("- [ ] T3: C\n  Depends on: T1 (and T2)", "plan:4"),
        ("\n## Order\n- T2 must wait for T1", "plan:5"),
        ("\n```mermaid\nT1 --> T2\n```", "plan:5"),
        ("\nDepends on: T1", "plan:4"),
        ("\n## Dependencies\n- T2: T1", "plan:5"),
        ("- [ ] Set it up\n- [ ] This depends on Set it up", "plan:4"),
        ("> - [ ] C", "plan:3"),
        ("- [ ] T3: C ← T1", "plan:3"),
        ("- ❌ C", "plan:3"),
        ("\n```\n- [ ] C\n```", "plan:4"),
        ("- [ ] New\n  - [ ] deploy", "plan:4"),
    ] {
        assert_eq!(doubts(&demo, &format!("- [ ] T1: A\n- [ ] T2: B\n{rest}")), [place], "{rest}");
    }
    for key in [r#""before": [1]"#, r#""details": "After task 1.""#, r#""jobs": [{"title": "C"}]"#]
    {
        let plan = format!("{{\"id\": 1, \"title\": \"A\"}}\n{{\"title\": \"B\", {key}}}");
        assert_eq!(doubts(&demo, &plan), ["plan:2"], "{key}");
    }
    for key in [r#""dependencies": {"b": ["a"]}"#, r#""later": [{"name": "C"}]"#] {
        let plan = format!("{{\"tasks\": [\"A\", \"B\"],\n{key}}}");
        assert_eq!(doubts(&demo, &plan), ["plan:2"], "{key}");
    }
    let sound = "1. T1: A\n2. T2: B (after: T1)\n   It needs 2 tests.\n\nSo T2 depends on T1.";
    assert_eq!(doubts(&demo, sound), [""; 0]);
}

#[test]
fn a_plan_that_could_be_misread_is_refused_with_the_line() {
    for (plan, place) in [
        ("## Schema\n- Depends on: none", "plan:2:"),
        ("| Task | Depends on |\n|-|-|\n| A | |\n\n- A note", "plan:1:"),
        ("Here:\n[{\"title\": \"A\"}]\n- A note", "plan:2:"),
        ("1. A\n```\n- [ ] B\n```", "plan:2:"),
        ("```\n- [ ] A\n```\n```\n- [ ] B\n```", "plan:1:"),
        ("- [ ] A\n- [ ] B (requires T9)", "plan:2:"),
        ("- [ ] A\n- [ ] B (blocks: c)", "plan:2:"),
    ] {
        let error = import(&Demo::new(), plan).unwrap_err().to_string();
        assert!(error.starts_with(place), "{plan}: {error}");
    }
}

#[test]
fn an_id_that_the_board_has_under_another_title_is_refused() {
    let demo = Demo::new();
    demo.add("T1", "");
    let refused = refusal(import(&demo, "- [ ] T2: Drop (after: T1)\n- [ ] T1: Back up"));
    assert!(refused.starts_with("plan:2: the board has a task T1 with another title"), "{refused}");
}

#[test]
fn json_has_the_words_of_markdown_and_may_nest() {
    for key in ["requires", "prerequisites", "depends-on", "Depends On"] {
        let plan = json!([{"title": "A", "blocks": "c"}, {"title": "B", "completed": true},
            {"id": "c", "title": "C"}, {"description": "D", key: "a, c"}]);
        assert_eq!(lines(&plan.to_string()), ["a|A|", "b|B|✓", "c|C|a", "d|D|a c"]);
    }
    assert_eq!(lines(r#"{"name": "Checkout", "steps": [{"title": "A"}, "B"]}"#), ["a|A|", "b|B|"]);
    assert_eq!(
        lines(r#"[{"name": "P", "tasks": [{"title": "A", "steps": ["x"]}]}]"#),
        ["p|P|a", "a|A|"]
    );
    let plan = r#"{"plan": [{"step": 1, "task": "A"}, {"task_id": "x", "task": "B", "after": 1}]}"#;
    assert_eq!(lines(plan), ["a|A|", "x|B|a"]);
    let plan = r#"[{"id": 1, "title": "A", "subtasks":
        [{"id": 1, "title": "B"}, {"id": 2, "title": "C", "dependencies": [1]}]}]"#;
    assert_eq!(lines(plan), ["1|A|1.1 1.2", "1.1|B|", "1.2|C|1.1"]);
}

#[test]
fn what_only_looks_like_a_task_or_a_setting_is_neither() {
    for plan in [
        "# Sprint 3\n\nDependencies: none\n\n1. A\n2. B\n",
        "1. A\n2. B\n   1. Tag\n   2. After step 1, push\n",
        "### Task 1: A\n1. Make\n2. Move\n3. After step 2, seed\n### Task 2: B\nRoute\n",
        "1. A\n2. B\n\nExample body:\n\n```json\n{\"title\": \"Hello\"}\n```\n",
        r#"{"name": "Plan", "dependencies": ["react"], "tasks": [{"title": "A"}, {"title": "B"}]}"#,
    ] {
        assert_eq!(lines(plan), ["a|A|", "b|B|"], "{plan}");
    }
    for title in [
        "Add badges for urgent, high priority, and overdue items",
        "Show a spinner (before, after)",
        "Sort the list by priority: high first",
    ] {
        assert_eq!(lines(&format!("- [ ] t1: {title}")), [format!("t1|{title}|")]);
    }
    let ornaments = "### 📦 Step 1: Install\n### ✅ Step 2: Verify\n";
    assert_eq!(doubts(&Demo::new(), ornaments).len(), 1);
}

#[test]
fn tasks_are_taken_in_the_order_of_the_plan() {
    let demo = Demo::new();
    demo.board().import(&Outline::parse("- [ ] z\n- [ ] m\n- [ ] a", "plan").unwrap()).unwrap();
    let listing = demo.board().list().unwrap();
    assert_eq!(Vec::from_iter(listing.tasks().map(|task| task.id.as_str())), ["z", "m", "a"]);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_text_is_a_sound_plan_or_is_refused_by_name(
        plans in prop::collection::vec(
            r#"( {0,4}(- \[[ x]\] |1\. |## Task [12]|```|<!--|\[\{"title":"|\{)?(T[12]:? |é: |\(|\)|after:? ?|needs |blocks: |id: |[12]|, |\*\*|`|— |"\}\]|\PC){0,7}\n){1,5}"#,
            16,
        ),
    ) {
        let demo = Demo::new();
        for plan in plans {
            match import(&demo, &plan) {
                Ok(tasks) => prop_assert!(tasks.iter().all(|task| !task.title.trim().is_empty())),
                Err(error) => prop_assert!(error.to_string().starts_with("plan"), "{}", error),
            }
        }
    }

    #[test]
    fn a_graph_is_the_same_in_markdown_and_in_json(edges in prop::collection::vec(prop::collection::btree_set(0..8_usize, 0..3), 8)) {
        let after = |n: usize| Vec::from_iter(edges[n].iter().filter(|it| **it > n).map(|it| format!("t{it}")));
        let markdown: String = (0..8).map(|n| format!("- [ ] t{n}: Task (after: {})\n", after(n).join(", "))).collect();
        let json = json!(Vec::from_iter((0..8).map(|n| json!({"id": format!("t{n}"), "title": "Task", "after": after(n)}))));
        let expected = Vec::from_iter((0..8).map(|n| format!("t{n}|Task|{}", after(n).join(" "))));
        prop_assert_eq!(&lines(&markdown), &expected);
        prop_assert_eq!(&lines(&json.to_string()), &expected);
    }
}
