//! Work that a plan describes is a task, or else its author is told that it is not.

use crate::{refusal, shape, warnings};

#[test]
fn boxes_on_the_side_do_not_replace_the_work() {
    for (plan, line) in [
        ("## Phase 1\n### 1. Oil it\nAll over.\n## Progress\n- [ ] 1.1 Quiet\n- [ ] 1.2 Fast", 1),
        ("## Phase 1\n### 1. Oil it\n## Progress\n### Phase 1\n- [ ] 1.1 Quiet", 1),
        ("# Bike\n## Changes\n### 1. Oil it\n## Verification\n- [ ] 1.1 Ride", 2),
        ("# Bike\n## Sign-off\n- [ ] Agree\n## Proposed Changes\n### chain.rs\n- Oil it", 4),
        ("## Steps\n1. Oil it\n2. Pump it\n## Testing\n- [ ] Ride", 1),
    ] {
        let refusal = refusal(plan);
        assert!(refusal.starts_with(&format!("plan:{line}: it is unclear whether")), "{refusal}");
    }
}

#[test]
fn a_change_in_prose_beside_changes_in_lists_is_refused() {
    let (list, prose) = ("### chain.rs\n- Oil it\n", "### tyre.rs\nPump it.\n");
    assert!(refusal(&format!("## Changes\n{list}{prose}")).starts_with("plan:4: it is unclear"));
    assert!(refusal(&format!("## Changes\n{prose}{list}")).starts_with("plan:2: it is unclear"));
    assert_eq!(shape(&format!("## Changes\n### Overview\nIt squeaks.\n{list}")), "Oil it");
    assert_eq!(shape("## Plan\n### Approach\nGently.\n### Steps\n- Oil it"), "Oil it");
}

#[test]
fn work_without_boxes_beside_the_plan_s_own_tasks_draws_a_warning() {
    for rest in ["## Next steps\n1. Pump it", "## Phase 2\nPump it."] {
        let plan = format!("## Phase 1\n- [ ] Oil it\n{rest}");
        assert_eq!(shape(&plan), "Oil it");
        assert!(warnings(&plan).concat().starts_with("plan:3: nothing under"), "{plan}");
    }
    let plan = "## Progress\n- [ ] Oil it\n- [ ] Pump it\n## Plan of work\n- Go gently";
    assert_eq!((shape(plan).as_str(), warnings(plan).len()), ("Oil it; Pump it", 1));
}

#[test]
fn a_section_that_only_talks_of_the_work_draws_none() {
    for rest in [
        "## Implementation Strategy\n### Phase 1\n1. Begin",
        "## Implementation\nGo gently.",
        "## Phase 0 ✅\nBought it.",
        "## Tools\n- A rag",
    ] {
        assert_eq!(warnings(&format!("## Tasks\n- [ ] T1 Oil it\n{rest}")), [""; 0], "{rest}");
    }
}

#[test]
fn a_final_task_is_a_task_and_comes_last() {
    for plan in [
        "### Task 1: A\n### Final Task: Ship\n- [ ] Tag\n- [ ] Push",
        "### Task 1: A\n## Last task — Ship\nTag it.",
        "**Task 1: A**\n\n**Final Task: Ship**",
        "## Step 1: A\n## Final step: Ship",
        "### 1. A\n### Final Task: Ship",
    ] {
        assert_eq!(shape(plan), "A; Ship < A", "{plan}");
    }
    let graph = "## Task 1: A\n## Task 2: B\nDepends on: none\n## Final Task: Ship";
    assert_eq!(shape(graph), "A; B; Ship < A B");
    assert_eq!(shape("## Task 1: A\n## Final task list\nSee above."), "A");
    assert_eq!(shape("## Task 1: A\n### Final task: Commit"), "A");
}
