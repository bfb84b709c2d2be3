//! A plan in the shape of each tool that people plan with.

use plan_parser::{Order, Plan, Priority, Rule};
use serde_json::json;

use crate::{graph, refusal, shape, shape_of, told};

#[test]
fn spec_kit() {
    let plan = "---\ndescription: \"Tasks\"\n---\n\n# Tasks: Ferry times\n\n**Prerequisites**: plan.md\n
## Format: `[ID] [P?] [Story] Description`\n- **[P]**: may run in parallel\n
<!--\n- [ ] T000 A sample\n-->\n
## Phase 1: Setup (Shared Infrastructure)\n
- [X] T001 Make the crate\n- [ ] T002 [P] Lint\n- [ ] T003 [P] Format\n\n---\n
## Phase 2: User Story 1 - Notes (Priority: P1) 🎯 MVP\n\n**Goal**: A rider sees the next boat\n
### Tests for User Story 1 (OPTIONAL - only if tests requested) ⚠️\n
**NOTE: Write these tests FIRST**\n
- [ ] T004 [P] [US1] Test the page\n- [ ] T005 [P] [US1] Test the feed\n
### Implementation for User Story 1\n
- [ ] T006 [P] [US1] Model a boat\n- [ ] T007 [P] [US1] Model a trip, which\n  has a boat (depends on T006)
- [ ] T008 [US1] Serve it (depends on T001, FR-002)\n\n**Checkpoint**: it works\n
## Dependencies & Execution Order\n\n- **Setup (Phase 1)**: No dependencies\n
## Implementation Strategy\n\n### Phase 1: MVP\n1. Complete Phase 1\n
## Validation Checklist\n\n- [ ] Each contract has a test\n";
    assert_eq!(
        shape(plan),
        "T001 ✓; T002; T003; T004 < T002 T003; T005 < T002 T003; T006 < T004 T005; T007 < T006; \
         T008 < T001 T007"
    );
    let told = told(plan, "Serve it");
    assert!(told.contains("A rider sees") && told.contains("Each contract has"), "{told}");
    assert!(!told.contains("Write these tests") && !told.contains("Model a boat"), "{told}");
}

const KIRO: &str = "# Implementation Plan\n
- [x] 1. Start\n  - [x] 1.1 Scaffold\n  - [ ]* 1.2 Test the scaffold\n
- [ ] 2. Store\n- [-] 2.1 Define it\n  - _Requirements: 1.1, 3.1_\n- [ ] 2.2 Save it\n
- [ ] 3. Checkpoint - Ensure all tests pass\n
- [ ] 4. Show\n  - [ ] 4.1 Draw\n  - [ ]* 4.2 Test the drawing\n";

#[test]
fn kiro() {
    assert_eq!(
        shape(KIRO),
        "[1] ✓; 1.1 ✓; [2] < 2.1 2.2; 2.1; 2.2 < 2.1; 3 < 2; [4] < 4.1 4.2; 4.1 < 3; 4.2 < 4.1"
    );
    let with_own_work = "- [ ] 1. Parse\n  - Read the header\n  - [ ]* 1.1 Test it\n- [ ] 2. Print";
    assert_eq!(shape(with_own_work), "1; 1.1 < 1; 2 < 1.1");
}

#[test]
fn kiro_with_waves() {
    let with = |waves: &str| format!("{KIRO}\n## Task Dependency Graph\n\n```json\n{waves}\n```\n");
    let plan = with(r#"{"waves": [{"tasks": ["2.1", "2.2", "4.1"]}, {"tasks": [4.2]}]}"#);
    assert_eq!(
        shape(&plan),
        "[1] ✓; 1.1 ✓; [2] < 2.1 2.2; 2.1; 2.2; 3 < 2 4.1; [4] < 4.1 4.2; 4.1; 4.2 < 3"
    );
    assert_eq!((graph(&plan).rule, graph(&plan).width), (Rule::Waves, 3));
    assert!(refusal(&with(r#"{"waves": [{"tasks": ["9"]}]}"#)).contains("a wave has \"9\""));
    assert!(refusal(&with(r#"{"waves": [{"tasks": "#)).starts_with("plan:20: waves are written"));
}

#[test]
fn openspec() {
    let plan = "## 1. Storage\n- [x] 1.1 Add it\n- [ ] 1.2 Fill it\n  - Dependencies: serde\n
## 2. Examples\n- [ ] 2.1 Write one\n- [ ] 2.2 Cache it (deferred to v2)\n- [ ] 2.3 Link it\n
## 3. Future Work (Out of Scope)\n- [ ] 3.1 Port it\n\n## 4. Notes\n- Be brief";
    assert_eq!(shape(plan), "1.1 ✓; 1.2; 2.1 < 1.2; 2.3 < 2.1");
    assert!(told(plan, "Link it").contains("(Out of Scope)\n- [ ] 3.1 Port it"));
}

#[test]
fn superpowers() {
    let code = "```python\n# Task 9: no task\n\n- [ ] nor this\nDepends on: T9\n```";
    let plan = format!(
        "# Tides Implementation Plan\n\n> **For agentic workers:** go task by task.\n
## Non-goals\n\n- Currents\n\n---\n
### Task 1: Parse\n\n- [x] **Step 1: Test**\n- [x] **Step 2: Commit**\n
### Task 2: Plot\n\n**Files:**\n- Create: `plot.py`\n\n- [x] **Step 1: Test**\n\n{code}\n
Before: a table\nAfter: a plot\n\n- [ ] **Step 2: Commit**\n
### Task 3: Publish\n\n**Depends on:** Task 1\n\n**Step 1: Push**\n\n#### Step 2: Tag\n
## Self-Review\n\n- [ ] No placeholders\n"
    );
    assert_eq!(shape(&plan), "Parse ✓; Plot; Publish < Parse Plot");
    let told = told(&plan, "Plot");
    assert!(told.contains(code) && told.contains("Currents") && told.contains("Step 2"), "{told}");
}

#[test]
fn a_ralph_loop_s_checklist() {
    let plan = "# Fix Plan\n## High Priority\n- [ ] A\n- [ ] B\n## Low Priority\n- [ ] C
## Future Enhancements\n- [ ] D\n## Completed ✅\n- [x] E\n## Notes\n- Keep it short\n- [ ] F";
    assert_eq!(shape(plan), "A; B; C < A B; E ✓");
}

#[test]
fn a_ralph_loop_s_stories() {
    let story = |id, priority, passes| {
        json!({"id": id, "title": id, "priority": priority, "passes": passes, "dependsOn": [],
            "acceptanceCriteria": ["It compiles"]})
    };
    let mut plan = json!({"description": "Water the beds",
        "userStories": [story("c", 3, false), story("b", 2, true), story("a", 1, false)]});
    assert_eq!(shape(&plan.to_string()), "c < a; b ✓; a");
    let told = told(&plan.to_string(), "c");
    assert_eq!(told, "description: Water the beds\nacceptanceCriteria:\n- It compiles");
    plan["userStories"][0]["dependsOn"] = json!(["b"]);
    assert_eq!(shape(&plan.to_string()), "c < b; b ✓; a");
}

#[test]
fn plan_mode() {
    let plan =
        "# Plan: tax\n## Context\n1. Prices are net\n## Implementation\n### 1. Load\nRead it.
### 2. Add\n- Create `tax.js`\n## Files to modify\n- `index.js`\n## Verification\n1. Run it";
    assert_eq!(shape(plan), "Load; Add < Load");
    assert_eq!(shape(&plan.replace("1. Run", "- [ ] Run")), "Load; Add < Load; Run it < Add");
    assert_eq!(shape("## Phase 1\n1. A\n2. B\n## Phase 2\nWrite C."), "A; B < A; Phase 2 < B");
}

#[test]
fn task_master() {
    let task = |id, after: &[u8], status| json!({"id": id, "title": format!("t{id}"), "dependencies": after, "status": status});
    let mut whole = task(2, &[1], "in-progress");
    whole["subtasks"] =
        json!([task(1, &[], "done"), task(2, &[1], "review"), task(3, &[2], "pending")]);
    whole["testStrategy"] = json!("Compare pictures");
    let tasks =
        [task(1, &[], "pending"), whole, task(3, &[], "deferred"), task(4, &[3], "pending")];
    let plan = json!({"feature": {"tasks": [task(1, &[], "pending")]}, "master": {"tasks": tasks}});
    let plan = plan.to_string();
    assert_eq!(shape(&plan), "1; [2] < 1 2.1 2.2 2.3; 2.1 ✓; 2.2 < 1 2.1; 2.3 < 1 2.2; 4 < 3");
    assert!(graph(&plan).passages.concat().contains("testStrategy: Compare pictures"));
    assert!(refusal(&plan.replace("master", "other")).contains("none is \"master\""));
}

#[test]
fn beads() {
    let bead = |id, status, links: &[(&str, &str)]| {
        let links = Vec::from_iter(
            links.iter().map(|(kind, id)| json!({"depends_on_id": id, "type": kind})),
        );
        json!({"id": id, "title": id, "status": status, "issue_type": "task", "priority": 0, "dependencies": links})
    };
    let beads = [
        bead("b-2", "open", &[("parent-child", "b-1"), ("blocks", "b-3")]),
        bead("b-1", "open", &[]),
        bead("b-3", "in_progress", &[("discovered-from", "b-2"), ("parent-child", "gone")]),
        bead("b-4", "closed", &[("blocks", "gone")]),
        bead("b-5", "tombstone", &[]),
        json!({"_type": "memory", "key": "k", "value": "v"}),
    ];
    let plan = beads.map(|it| it.to_string()).join("\n");
    assert_eq!(shape(&plan), "b-2 < b-3; [b-1] < b-2; b-3; b-4 ✓");
    assert_eq!(graph(&plan).tasks[0].priority, Priority::High);
}

#[test]
fn backlog_md() {
    let file = |id: &str, status: &str, more: &str| {
        let front = format!(
            "id: {id}\ntitle: >-\n  It's\n  long\nstatus: {status}\nassignee: @ann\n{more}"
        );
        (
            format!("{id}.md"),
            format!("---\n{front}\n---\n\n## Acceptance Criteria\n- [ ] #1 Works\n"),
        )
    };
    let files = [
        file("TASK-1", "Done", "dependencies: []"),
        file("TASK-2", "To Do", "dependencies:\n  - task-1\n  - 'TASK-9'"),
        file("TASK-2.1", "'In Progress'", "dependencies: [\"task-3\"]\nparent_task_id: task-2"),
        file("TASK-3", "To Do", ""),
    ];
    let graph = Plan::parse_folder("tasks", &files).unwrap().into_graph(Order::Auto).unwrap();
    assert_eq!(
        shape_of(&graph),
        "TASK-1 ✓; [TASK-2] < TASK-1 TASK-2.1 ?TASK-9; TASK-2.1 < TASK-1 TASK-3 ?TASK-9; TASK-3"
    );
    assert_eq!(graph.tasks[3].title, "It's long");
    assert_eq!(graph.tasks[3].text, "## Acceptance Criteria\n- [ ] #1 Works");
    assert_eq!(shape(&files[3].1), "TASK-3");
    assert!(refusal(&file("TASK-4", "Mulling", "").1).contains("\"Mulling\" is unknown"));
}
