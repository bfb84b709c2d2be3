//! Which task waits for which.

use plan_parser::{Order, Plan, State};

use crate::{graph, refusal, shape, shape_of};

#[test]
fn sections_and_numbered_items_take_turns_and_plain_boxes_do_not() {
    assert_eq!(shape("- [ ] A\n- [ ] B"), "A; B");
    assert_eq!(shape("1. A\n1. B\n1. C"), "A; B < A; C < B");
    assert_eq!(shape("## X\n- [ ] A\n- [ ] B\n## Y\n- [ ] C"), "A; B; C < A B");
    assert_eq!(shape("**Phase 1**\n- [ ] A\n**Phase 2**\n- [ ] B"), "A; B < A");
    assert_eq!(shape("1. Back\n   - [ ] A\n2. Front\n   - [ ] B"), "A; B < A");
    assert_eq!(shape(r#"{"steps": ["A", "B"]}"#), "A; B < A");
    assert_eq!(shape(r#"["A", "B"]"#), "A; B");
}

#[test]
fn numbered_parts_of_a_plain_box_hold_up_only_each_other() {
    let plan = "- [ ] A\n  1. [ ] B\n  2. [ ] C\n- [ ] D\n  1. [ ] E\n  2. [ ] F";
    assert_eq!(shape(plan), "[A] < B C; B; C < B; [D] < E F; E; F < E");
}

#[test]
fn a_plan_without_phases_keeps_exactly_its_own_graph() {
    assert_eq!(shape("- [ ] T1: A\n- [ ] T2: B (after: T3)\n- [ ] T3: C"), "T1; T2 < T3; T3");
    assert_eq!(shape("## X\n- [ ] a: A\n## Y\n- [ ] b: B\n- [ ] c: C (after: a)"), "a; b; c < a");
}

#[test]
fn what_is_stated_wins_over_the_written_order_and_keeps_the_rest() {
    let plan = "## Phase 1\n1. A (after: C)\n2. B\n3. C\n## Phase 2\n1. D";
    assert_eq!(shape(plan), "A < C; B; C < B; D < A");
    let stated = Plan::parse("plan", plan).unwrap().into_graph(Order::Stated).unwrap();
    assert_eq!(shape_of(&stated), "A < C; B; C; D");
    let plan = "## Phase 1 (after Phase 2)\n- [ ] A\n## Phase 2\n- [ ] B";
    assert_eq!(shape(plan), "[Phase 1] < Phase 2 A; A < Phase 2; [Phase 2] < B; B");
}

#[test]
fn a_task_waits_for_an_earlier_one_that_it_mentions() {
    assert_eq!(
        shape("- [ ] save: Back up\n- [ ] Drop it once save ends"),
        "save; Drop it once save ends < save"
    );
    let plan = "- [ ] T1: A (after: T2)\n- [ ] T2: B, for T1\n- [ ] T3: C\n  Wait until T2 is in.";
    assert_eq!(shape(plan), "T1 < T2; T2; T3 < T2");
}

#[test]
fn the_order_passes_through_what_is_done_or_left_out() {
    assert_eq!(shape("1. A\n2. ✅ B\n3. ~~C~~\n4. D"), "A; B ✓; D < A");
    let plan = "- [ ] a: A\n- [ ] ~~b: B (after: a)~~\n- [ ] c: C (after: b)";
    assert_eq!(shape(plan), "a; c < a");
    let mut plan = Plan::parse("plan", "1. A\n2. B\n3. C").unwrap();
    plan.tasks[1].state = State::Done;
    assert_eq!(shape_of(&plan.into_graph(Order::Auto).unwrap()), "A; B ✓; C < A");
}

#[test]
fn a_whole_waits_for_its_parts_and_they_for_what_it_waits_for() {
    let plan = "- [ ] a: A\n- [ ] b: B (after: a, d)\n    - [ ] c: C\n    - [ ] d: D (after: c)";
    assert_eq!(shape(plan), "a; [b] < a d c; c < a; d < a c");
    assert_eq!(shape("- [ ] A\n  - [x] B\n  - [ ] ~~C~~"), "[A] ✓; B ✓");
    assert_eq!(shape("- [ ] ~~A~~\n  - [ ] B\n- [ ] C"), "C");
}

#[test]
fn a_cycle_is_refused_with_its_line() {
    assert_eq!(
        refusal("- [ ] x: X (after: a)\n- [ ] a: A (after: b)\n- [ ] b: B (after: a)"),
        "plan:2: the dependencies would form a cycle: a -> b -> a"
    );
}

#[test]
fn twenty_thousand_tasks_in_phases_have_a_linear_number_of_dependencies() {
    for size in [10, 10_000] {
        let heading = |n| if n % size == 0 { format!("## Phase {n}\n") } else { String::new() };
        let graph =
            graph(&String::from_iter((0..20_000).map(|n| format!("{}- [ ] Do {n}\n", heading(n)))));
        assert!(graph.tasks.iter().map(|task| task.after.len()).sum::<usize>() <= 40_000);
        assert_eq!(graph.width, size);
    }
}

#[test]
fn a_lone_id_that_ends_in_a_digit_is_a_name_and_no_number() {
    assert_eq!(shape("- [ ] db: Store\n- [ ] s3: Upload\n- [ ] ui: Show"), "db; s3; ui");
    assert_eq!(shape("- [ ] s1: Store\n- [ ] s2: Upload"), "s1; s2 < s1");
}
