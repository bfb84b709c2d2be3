//! What is optional, put off or done, and what that means for the tasks around it.

use plan_parser::{Order, Plan};
use serde_json::json;

use crate::{shape, shape_of, warnings};

#[test]
fn a_part_that_says_that_it_is_optional_is_like_one_with_a_star() {
    for part in ["1.1 (OPTIONAL) Test it", "1.1 Test it (optional)"] {
        let plan = format!("- [ ] 1. Parse\n  - Read the header\n- [ ] {part}");
        assert_eq!(shape(&plan), "1; 1.1 < 1");
        assert_eq!(shape(&plan.replace("[ ] 1. ", "[x] 1. ")), "1 ✓");
    }
    assert_eq!(shape("- [ ] a: A\n  Do it.\n  - [ ] b: B (optional)"), "a; b < a");
}

#[test]
fn a_skipped_part_is_named_with_the_reason() {
    assert_eq!(
        warnings("- [x] 1. Parse\n  - [ ]* 1.1 Test it"),
        ["plan:2: 1.1 is skipped: it is an optional part of 1, which is done"]
    );
}

#[test]
fn what_is_for_the_future_or_blocked_by_no_task_is_deferred() {
    for rest in [
        "(future)",
        "(OPTIONAL - Future work)",
        "(optional, later)",
        "(BLOCKED - needs a key)",
        "(blocked on legal)",
        "**BLOCKED**",
        "\n  Status: blocked",
    ] {
        assert_eq!(shape(&format!("- [ ] T1 A\n- [ ] T2 B {rest}")), "T1", "{rest}");
    }
    for rest in
        ["(blocked) (after: T1)", "(BLOCKED - needs T1)", "\n  Status: blocked\n  Needs: T1"]
    {
        assert_eq!(shape(&format!("- [ ] T1 A\n- [ ] T2 B {rest}")), "T1; T2 < T1", "{rest}");
    }
    for rest in ["(future dates)", "(blocked in Safari)", "(past events, future)", "(optional)"] {
        assert_eq!(shape(&format!("- [ ] T1 A {rest}")), "T1", "{rest}");
    }
}

#[test]
fn a_phase_that_has_met_all_its_criteria_is_done() {
    let plan = |rest: &str| format!("## Phase 1\n### 1. A\n{rest}\n## Phase 2\n### 1. B");
    assert_eq!(shape(&plan("### Success Criteria:\n#### Automated\n- [x] Builds")), "A ✓; B");
    assert_eq!(shape(&plan("### Success Criteria:\n- [ ] Runs\n- [x] Builds")), "A; B < A");
    assert_eq!(shape(&plan("### Questions\n- [x] Which port?")), "A; B < A");
    assert_eq!(shape(&plan("### Criteria\n- [x] Builds\n### 2. C")), "A; C < A; B < C");
}

#[test]
fn what_waits_for_a_whole_that_is_done_waits_for_its_open_parts() {
    let plan = json!([
        {"id": 1, "title": "A", "status": "done",
            "subtasks": [{"id": 1, "title": "B", "status": "done"}, {"id": 2, "title": "C"}]},
        {"id": 2, "title": "D", "dependencies": [1]}]);
    assert_eq!(shape(&plan.to_string()), "[1] ✓; 1.1 ✓; 1.2; 2 < 1 1.2");
}

#[test]
fn a_backlog_with_its_own_prefix_may_still_say_task() {
    let file = |id: &str, more: &str| {
        (format!("{id}.md"), format!("---\nid: {id}\ntitle: It\nstatus: To Do\n{more}\n---\n"))
    };
    let files = [
        file("SHOP-1", ""),
        file("SHOP-2", ""),
        file("SHOP-2.1", "dependencies: [task-1, task-3]\nparent_task_id: TASK-2"),
        file("task-3", ""),
    ];
    let graph = Plan::parse_folder("tasks", &files).unwrap().into_graph(Order::Auto).unwrap();
    assert_eq!(shape_of(&graph), "SHOP-1; [SHOP-2] < SHOP-2.1; SHOP-2.1 < SHOP-1 task-3; task-3");
}
