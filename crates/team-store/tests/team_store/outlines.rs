//! Plans as people and models write them.

use proptest::prelude::*;
use serde_json::json;
use team_store::{Outline, Priority, Status, Task};

use crate::{Demo, seeded};

fn import(demo: &Demo, plan: &str) -> Result<Vec<Task>, team_store::Error> {
    Ok(demo.team.board().try_import(&Outline::parse(plan, "plan")?)?.added)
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
    ] {
        let plan = format!("- [ ] T1: First\n- [ ] T2: Second (after: none)\n{line}");
        assert_eq!(lines(&plan), ["T1|First|", "T2|Second|", "T3|Ship it|T1 T2"], "{line}");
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
fn tasks_are_taken_in_the_order_of_the_plan() {
    let demo = Demo::new();
    demo.team
        .board()
        .import(&Outline::parse("- [ ] z\n- [ ] m\n- [ ] a", "plan").unwrap())
        .unwrap();
    let listing = demo.team.board().list().unwrap();
    assert_eq!(Vec::from_iter(listing.tasks().map(|task| task.id.as_str())), ["z", "m", "a"]);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_text_is_a_sound_plan_or_is_refused_by_name(
        plans in prop::collection::vec(
            r#"( {0,4}(- \[[ x]\] |1\. |```|<!--|\[\{"title":"|\{)?(T[12]:? |é: |\(|\)|after:? ?|id: |[12]|, |\*\*|`|— |"\}\]|\PC){0,7}\n){1,5}"#,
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
