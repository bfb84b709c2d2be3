//! Importing plans, and importing them again.

use task_board::{Authority, Edit, Error, Imported, PlanSource, Status};

use crate::{Demo, ids, refusal, the};

impl Demo {
    pub(crate) fn import(&self, file: &str, text: &str) -> Result<Imported, Error> {
        let worktree = self.team.store().root();
        std::fs::write(worktree.join(file), text).unwrap();
        self.board().import(PlanSource::read(&worktree.join(file), worktree)?)
    }

    /// The tasks, as in `a ✓; b; c < b`.
    fn shape(&self) -> String {
        let mut cards = self.board().list().unwrap().cards;
        cards.sort_by_key(|card| card.task.created_at);
        let lines = cards.iter().map(|card| match card.waiting_for.join(" ") {
            _ if card.task.status == Status::Completed => format!("{} ✓", card.task.id),
            others if others.is_empty() => card.task.id.to_string(),
            others => format!("{} < {others}", card.task.id),
        });
        Vec::from_iter(lines).join("; ")
    }

    fn finish(&self, id: &str) -> String {
        self.board()
            .complete(&the(id), &Authority::Force, Some(&format!("made {id}")))
            .unwrap()
            .to_string()
    }

    fn briefing(&self, id: &str) -> String {
        self.board().briefing(&the(id)).unwrap().to_string()
    }
}

const PARTS: &str = "- [ ] 1. Store\n  - [ ] 1.1 Define\n  - [ ] 1.2 Save\n- [ ] 2. Show\n";

#[test]
fn a_parent_is_completed_with_its_last_part_and_gives_their_results() {
    let demo = Demo::new();
    demo.import("plan.md", PARTS).unwrap();
    demo.finish("1.1");
    assert_eq!(demo.finish("1.2"), "completed 1.2; now ready: 2");
    assert_eq!(demo.shape(), "1 ✓; 1.1 ✓; 1.2 ✓; 2");
    assert!(demo.briefing("2").contains("> made 1.1") && demo.briefing("2").contains("> made 1.2"));

    demo.import("plan.md", &PARTS.replace("- [ ] 2.", "  - [ ] 1.3 Load\n- [ ] 2.")).unwrap();
    assert_eq!(demo.shape(), "1 < 1.3; 1.1 ✓; 1.2 ✓; 2 < 1; 1.3");
}

#[test]
fn a_parent_that_was_left_ready_is_never_handed_out() {
    let demo = Demo::new();
    demo.import("plan.md", PARTS).unwrap();
    demo.finish("1.1");
    demo.board().update(&the("1"), Edit { not_after: ids("1.2"), ..Edit::default() }).unwrap();
    demo.board().claim(&the("1.2"), &the("lead")).unwrap();
    assert_eq!(
        demo.board().claim_next(&the("lead")).unwrap().into_task().unwrap().id.as_str(),
        "2"
    );
}

#[test]
fn a_second_import_changes_only_what_the_plan_has_changed() {
    let demo = Demo::new();
    let plan = "Be careful.\n\n1. A\n2. B\n3. C\n4. D\n5. E\n6. F\n";
    demo.import("plan.md", plan).unwrap();
    demo.add("mine", "");
    demo.board().update(&the("f"), Edit { after: ids("mine"), ..Edit::default() }).unwrap();
    demo.finish("a");
    assert_eq!(demo.import("plan.md", plan).unwrap().to_string(), "0 new, 6 already on the board");
    assert!(demo.briefing("b").contains("> made a"));

    let edited = "Be quick.\n\n1. New\n1. A\n2. F\n   Staff only.\n3. ✅ C\n4. ~~D~~\n5. B\n";
    let imported = demo.import("plan.md", edited).unwrap();
    assert_eq!(
        imported.to_string(),
        "1 new, 4 already on the board; updated f, b; completed c; dropped d, e"
    );
    assert_eq!(demo.shape(), "a ✓; b < f; c ✓; f < mine new; mine; new");
    let briefing = demo.briefing("f");
    assert!(
        briefing.contains("Staff only.\n\n## From the plan plan.md")
            && briefing.contains("Be quick."),
        "{briefing}"
    );
    let repair = demo.board().check().unwrap();
    assert!(repair.mendable.is_empty() && repair.remaining.is_empty(), "{repair:?}");
}

#[test]
fn renumbered_tasks_are_known_by_their_titles_and_reworded_ones_by_their_ids() {
    let demo = Demo::new();
    demo.import("plan.md", "- [ ] T1 A\n- [ ] T2 B\n- [ ] T3 C").unwrap();
    demo.finish("T1");
    demo.import("plan.md", "- [ ] T1 New\n- [ ] T2 A\n- [ ] T3 C, reworded\n- [ ] T4 B").unwrap();
    assert_eq!(demo.shape(), "T1 ✓; T2 < T3; T3 < T1-2; T1-2");
}

#[test]
fn another_plan_s_task_is_another_task() {
    let demo = Demo::new();
    let plan = "- [ ] T001 Set up\n- [ ] Write tests (after: T001)";
    demo.import("one.md", plan).unwrap();
    demo.finish("T001");
    demo.import("two.md", plan).unwrap();
    assert_eq!(demo.shape(), "T001 ✓; write-tests; T001-2; write-tests-2 < T001-2");

    // A file that is used again for other work is another plan too.
    let other = "- [ ] T001 Paint\n- [ ] T002 Dry";
    demo.import("one.md", other).unwrap();
    assert_eq!(demo.import("one.md", other).unwrap().to_string(), "0 new, 2 already on the board");
    assert_eq!(demo.shape(), "T001 ✓; T001-2; write-tests-2 < T001-2; T001-3; T002 < T001-3");
}

#[test]
fn text_with_no_name_may_add_tasks_but_not_pass_for_others() {
    let demo = Demo::new();
    let import = |text| demo.board().import(PlanSource::from_text("stdin", text).unwrap());
    import("- [ ] T1: Back up").unwrap();
    import("- [ ] T2: Drop (after: T1)").unwrap();
    assert_eq!(demo.shape(), "T1; T2 < T1");
    assert!(
        refusal(import("- [ ] T1: Other"))
            .starts_with("stdin:1: the board has a task T1 that differs")
    );
}

#[test]
fn a_task_that_needs_a_deferred_one_starts_only_once_that_is_taken_up() {
    let demo = Demo::new();
    demo.import("plan.md", "- [ ] a: A (deferred)\n- [ ] b: B (after: a)").unwrap();
    assert_eq!(demo.shape(), "b < a");
    demo.import("plan.md", "- [ ] a: A\n- [ ] b: B (after: a)").unwrap();
    assert_eq!(demo.finish("a"), "completed a; now ready: b");
}

#[test]
fn what_was_added_by_hand_is_never_stranded_or_tied_in_a_cycle() {
    let demo = Demo::new();
    demo.import("plan.md", "- [ ] a: A\n- [ ] b: B").unwrap();
    demo.add("mine", "a");
    assert!(
        refusal(demo.import("plan.md", "- [ ] b: B")).contains("drops a, but mine waits for it")
    );
    assert!(
        refusal(demo.import("plan.md", "- [ ] a: A (after: mine)"))
            .contains("cycle: a -> mine -> a")
    );
    assert_eq!(demo.shape(), "a; b; mine < a");
}
