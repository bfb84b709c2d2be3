use serde_json::json;
use task_board::{Authority, Edit, Error, Finding, NewTask, Next, Repair, Status, TaskId};

use crate::{Demo, NOON, ids, refusal, the};

fn after(tasks: &str) -> Edit {
    Edit { after: ids(tasks), ..Edit::default() }
}

#[test]
fn a_generated_id_is_the_time_and_eight_hex_digits() {
    let demo = Demo::new();
    let [one, two] = [1, 2].map(|_| demo.board().add(NewTask::titled("t")).unwrap().id);
    let digits = one.as_str().strip_prefix("1771329600000-").unwrap();
    assert!(digits.len() == 8 && u32::from_str_radix(digits, 16).is_ok(), "{one}");
    assert_ne!(one, two);
}

#[test]
fn either_end_of_a_generated_id_will_do_unless_it_fits_several() {
    let demo = Demo::new();
    let [first, second] = ["1798000000000-0a1b2c3d", "1798000000001-ffffffff"];
    for id in [first, second, "api-docs"] {
        demo.add(id, "");
    }
    for (part, id) in [("2c3d", first), ("1798000000001", second)] {
        assert_eq!(demo.task(part).id.as_str(), id);
    }
    let several = demo.board().get(&the("1798")).unwrap_err();
    assert_eq!(several.to_string(), format!("\"1798\" fits several tasks: {first}, {second}"));
    assert_eq!(refusal(demo.board().get(&the("c3d"))), "there is no task c3d");
    assert!(refusal(demo.board().get(&the("docs"))).contains("if you mean api-docs"));
}

#[test]
fn a_cycle_is_refused_with_its_path() {
    let demo = Demo::new();
    for (id, after) in [("a", ""), ("b", "a"), ("c", "b")] {
        demo.add(id, after);
    }
    let refused = refusal(demo.board().update(&the("a"), after("c")));
    assert_eq!(refused, "the dependencies would form a cycle: a -> c -> b -> a");
}

#[test]
fn a_forced_claim_warns_until_the_last_dependency_is_completed() {
    let demo = Demo::new();
    let board = demo.board();
    for (id, after) in [("a", ""), ("b", ""), ("c", "a b")] {
        demo.add(id, after);
    }
    assert_eq!(
        refusal(board.claim(&the("c"), &the("ann"))),
        "task c is blocked: it waits for a, b"
    );
    board.force_claim(&the("c"), &the("ann")).unwrap();
    assert_eq!(refusal(board.force_claim(&the("c"), &the("bob"))), "task c is claimed by ann");

    board.complete(&the("a"), &Authority::Force, None).unwrap();
    let warning = "Warning: Task c dependencies are not met. Proceed with caution.";
    assert_eq!(demo.task("c").warning.as_deref(), Some(warning));
    assert_eq!(board.complete(&the("b"), &Authority::Force, None).unwrap().now_ready, []);
    assert_eq!(demo.task("c").warning, None);
}

#[test]
fn a_completed_dependency_that_is_still_listed_does_not_block() {
    let demo = Demo::new();
    let board = demo.board();
    for (id, after) in [("a", ""), ("b", ""), ("c", "a b"), ("d", "a")] {
        demo.add(id, after);
    }
    demo.edit("tasks/demo/a.json", |task| task["status"] = json!("completed"));

    assert!(board.get(&the("d")).unwrap().is_ready());
    assert_eq!(board.complete(&the("b"), &Authority::Force, None).unwrap().now_ready, ids("c"));
    board.claim(&the("d"), &the("ann")).unwrap();
}

#[test]
fn the_next_task_is_the_most_urgent_and_then_the_oldest() {
    let demo = Demo::new();
    for (id, priority, year) in
        [("a", "low", 2001), ("b", "normal", 2003), ("c", "normal", 2002), ("d", "high", 2004)]
    {
        let created = format!("{year}-01-01T00:00:00Z");
        let task =
            json!({"id": id, "status": "pending", "priority": priority, "createdAt": created});
        demo.write(&format!("tasks/demo/{id}.json"), task.to_string());
    }
    let next = || demo.board().claim_next(&the("ann")).unwrap().next;
    for id in ids("d c b a") {
        assert!(matches!(next(), Next::Claimed(task) if task.id == id));
    }
    assert_eq!(next(), Next::NoneReady);
    for id in ids("a b c d") {
        demo.board().complete(&id, &Authority::Owner(the("ann")), None).unwrap();
    }
    assert_eq!(next(), Next::AllCompleted);
}

#[test]
fn releasing_an_owner_frees_only_what_it_has_in_progress() {
    let demo = Demo::new();
    let board = demo.board();
    for (id, owner) in [("a", "ann"), ("b", "ann"), ("c", "bob")] {
        board.claim(&demo.add(id, "").id, &the(owner)).unwrap();
    }
    board.complete(&the("a"), &Authority::Owner(the("ann")), None).unwrap();

    assert_eq!(
        board.release_all(&the("ann"), &task_board::Authority::Anonymous).unwrap().cards.len(),
        1
    );
    let statuses = ["a", "b", "c"].map(|id| demo.task(id).status);
    assert_eq!(statuses, [Status::Completed, Status::Pending, Status::InProgress]);
    assert_eq!((demo.task("b").owner, demo.task("b").claimed_at), (None, None));
}

#[test]
fn in_a_hierarchical_team_only_leaders_and_task_managers_claim() {
    let demo = Demo::new();
    let board = demo.board();
    demo.edit("teams/demo/config.json", |team| team["topology"] = json!("hierarchical"));
    demo.write("agents/ann.json", r#"{"role": "task-manager"}"#);
    demo.write("agents/bob.json", r#"{"role": "worker"}"#);
    let [a, b] = ["a", "b"].map(|id| demo.add(id, "").id);

    for agent in ["bob", "stranger"] {
        assert!(refusal(board.force_claim(&a, &the(agent))).contains("may not claim"));
        assert!(refusal(board.claim_next(&the(agent))).contains("may not claim"));
    }
    board.claim(&a, &the("lead")).unwrap();
    board.claim(&b, &the("ann")).unwrap();
}

#[test]
fn a_damaged_task_is_named_and_kept_and_blocks_only_its_dependents() {
    let demo = Demo::new();
    let board = demo.board();
    for (id, after) in [("a", ""), ("bad", "a"), ("c", "a"), ("d", "bad")] {
        demo.add(id, after);
    }
    demo.write("tasks/demo/bad.json", "{");
    let path = demo.path("tasks/demo/bad.json");

    assert_eq!(
        refusal(board.delete(&the("a"), &task_board::Authority::Anonymous)),
        "task a is a dependency of c, bad"
    );
    let done = board.complete(&the("a"), &Authority::Force, None).unwrap();
    assert_eq!((done.now_ready, &done.damaged[0].path), (ids("c"), &path));
    assert_eq!(board.get(&the("d")).unwrap().waiting_for, ids("bad"));
    assert!(matches!(
        board.delete(&the("bad"), &task_board::Authority::Anonymous),
        Err(Error::Damaged(_))
    ));
    let new = NewTask::titled("t").id(the::<TaskId>("bad"));
    assert_eq!(refusal(board.add(new)), "task bad already exists");

    let repair = board.repair().unwrap();
    assert_eq!(repair.mendable, []);
    assert!(matches!(&repair.remaining[..], [Finding::Damaged(damage)] if damage.path == path));
    assert_eq!(demo.files()[&path], b"{");
}

#[test]
fn a_check_changes_nothing_and_foretells_the_repair() {
    let demo = Demo::new();
    let board = demo.board();
    for (id, after) in [("a", ""), ("b", "a"), ("c", "b")] {
        demo.add(id, after);
    }
    demo.edit("tasks/demo/a.json", |task| task["status"] = json!("completed"));
    demo.edit("tasks/demo/b.json", |task| task["blocks"] = json!(["gone"]));
    demo.write("tasks/demo/.sidewire-tmp.x", "{");

    let before = demo.files();
    let found = board.check().unwrap();
    assert_eq!(demo.files(), before);
    let leftover = Finding::Leftover(demo.path("tasks/demo/.sidewire-tmp.x"));
    let expected = [Finding::UnfinishedCascade(the("b")), Finding::WrongIndex(the("b")), leftover];
    assert_eq!(found.mendable, expected);

    assert_eq!(board.repair().unwrap(), found);
    assert_eq!((demo.task("b").dependencies, demo.task("b").blocks), (ids(""), ids("c")));
    assert_eq!(board.check().unwrap(), Repair::default());
}

#[test]
fn a_stored_cycle_and_a_missing_dependency_are_reported_and_can_be_edited_away() {
    let demo = Demo::new();
    let board = demo.board();
    demo.add("a", "");
    demo.add("b", "a");
    demo.edit("tasks/demo/a.json", |task| task["dependencies"] = json!(["b", "gone"]));

    let remaining = board.repair().unwrap().remaining;
    let expected =
        ["task a waits for gone, which does not exist", "dependencies form a cycle: a -> b -> a"];
    assert_eq!(Vec::from_iter(remaining.iter().map(Finding::to_string)), expected);

    let edit = Edit { not_after: ids("b gone"), ..Edit::default() };
    assert_eq!(board.update(&the("a"), edit).unwrap().updated_at.unwrap().to_string(), NOON);
    assert_eq!(board.check().unwrap(), Repair::default());
}

#[test]
fn an_invalid_task_is_refused_before_its_dependencies_are_touched() {
    let demo = Demo::new();
    demo.add("a", "");
    let before = demo.files();
    let add = |new: NewTask| demo.board().add(new.after(ids("a"))).unwrap_err();

    let huge = NewTask::titled("t").description("x".repeat(1 << 20));
    assert!(matches!(add(huge), Error::TooLarge { .. }));
    assert!(matches!(add(NewTask::titled(" ")), Error::Store(team_store::Error::Invalid { .. })));
    assert_eq!(demo.files(), before);
}
