//! Boards that are large enough to get a hint at which tasks are ready.

use std::time::{Duration, SystemTime};

use serde_json::json;
use task_board::{Authority, Edit, NewTask, Next, Priority, TaskId};

use crate::{Demo, NOON, ids, refusal, the};

const HINT: &str = "tasks/demo/.extra/queue-v1";

impl Demo {
    /// A board of `t000` to `t199`, as `fields` has them.
    fn large(fields: impl Fn(usize) -> serde_json::Value) -> Self {
        let demo = Self::new();
        for n in 0..200 {
            let mut task =
                json!({"id": format!("t{n:03}"), "status": "pending", "createdAt": NOON});
            task.as_object_mut().unwrap().extend(fields(n).as_object().unwrap().clone());
            demo.write(&format!("tasks/demo/t{n:03}.json"), task.to_string());
        }
        demo
    }

    /// Claims the next task as on a board so large that the hint is believed.
    fn next(&self) -> String {
        if self.path(HINT).exists() {
            self.edit(HINT, |hint| {
                hint["files"] = json!(1_000_000);
                hint["scanned_at"] = json!(SystemTime::now() - Duration::from_secs(1));
            });
        }
        match self.board().claim_next(&the("ann")).unwrap().next {
            Next::Claimed(task) => task.id.to_string(),
            other => format!("{other:?}"),
        }
    }

    fn edit_task(&self, id: &str, change: impl FnOnce(&mut serde_json::Value)) {
        self.edit(&format!("tasks/demo/{id}.json"), change);
    }
}

#[test]
fn the_hint_follows_our_own_changes_and_spares_reading_the_rest() {
    let demo = Demo::large(|_| json!({}));
    let board = demo.board();
    assert_eq!(demo.next(), "t000");
    demo.write("tasks/demo/t100.json", "{");

    let urgent = NewTask::titled("t").id(the::<TaskId>("u")).priority(Priority::High);
    board.add(urgent.after(ids("t000"))).unwrap();
    board.update(&the("t050"), Edit { priority: Some(Priority::High), ..Edit::default() }).unwrap();
    board.delete(&the("t001"), &task_board::Authority::Anonymous).unwrap();
    assert_eq!([demo.next(), demo.next()], ["t050", "t002"]);
    board.complete(&the("t000"), &Authority::Force, None).unwrap();
    board.release(&the("t002"), &task_board::Authority::Anonymous).unwrap();
    assert_eq!([demo.next(), demo.next()], ["u", "t002"]);
    assert_eq!(demo.json(HINT)["damaged_stems"], json!([]));
}

#[test]
fn every_task_is_handed_out_in_order_though_the_hint_lists_only_the_first() {
    let demo = Demo::large(|_| json!({}));
    for n in 0..200 {
        assert_eq!(demo.next(), format!("t{n:03}"));
    }
    assert_eq!(demo.next(), "NoneReady");
}

#[test]
fn no_edit_behind_the_hint_s_back_gets_a_wrong_task_claimed_or_a_ready_one_missed() {
    let demo = Demo::large(|n| if n < 4 { json!({}) } else { json!({"status": "completed"}) });
    assert_eq!(demo.next(), "t000");
    demo.edit_task("t001", |task| task["dependencies"] = json!(["t000"]));
    assert_eq!(demo.next(), "t002");
    demo.edit_task("t003", |task| task["status"] = json!("completed"));
    assert_eq!(demo.next(), "NoneReady");
    demo.edit_task("t150", |task| task["status"] = json!("pending"));
    assert_eq!(demo.next(), "t150");
}

#[test]
fn a_task_that_another_program_adds_voids_the_hint_and_a_garbled_hint_is_replaced() {
    let demo = Demo::large(|_| json!({}));
    assert_eq!(demo.next(), "t000");
    let urgent = json!({"id": "u", "status": "pending", "priority": "high", "createdAt": NOON});
    demo.write("tasks/demo/u.json", urgent.to_string());
    // The folder's time moves only with the system's clock tick.
    std::fs::File::open(demo.path("tasks/demo"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    assert_eq!(demo.next(), "u");
    demo.write(HINT, "{}");
    assert_eq!(demo.next(), "t001");
}

#[test]
fn a_new_task_that_closes_a_long_cycle_is_refused() {
    let before = |n: usize| n.checked_sub(1).map_or("gone".to_owned(), |n| format!("t{n:03}"));
    let demo = Demo::large(|n| json!({"dependencies": [before(n)]}));
    demo.add("fine", "t199");
    let closing = NewTask::titled("t").id(the::<TaskId>("gone")).after(ids("t199"));
    assert!(refusal(demo.board().add(closing)).contains("cycle: gone -> t199"));
}

#[test]
fn a_new_task_that_closes_a_long_cycle_through_an_import_is_refused() {
    let demo = Demo::large(|_| json!({}));
    demo.next();
    let before = |n: usize| n.checked_sub(1).map_or("later".to_owned(), |n| format!("p{n}"));
    let chain = (0..40).map(|n| format!("- [ ] p{n}: Step (after: {})\n", before(n)));
    demo.import("plan.md", &format!("- [ ] later: L (deferred)\n{}", String::from_iter(chain)))
        .unwrap();
    let closing = NewTask::titled("t").id(the::<TaskId>("later")).after(ids("p39"));
    assert!(refusal(demo.board().add(closing)).contains("cycle: later -> p39"));
}
