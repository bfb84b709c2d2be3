//! Tests of the public API.
#![cfg(test)]

#[path = "../../team-store/tests/team_store/demo.rs"]
mod demo;

use demo::{Demo, the};
use task_board::{Board, NewTask};
use task_work::Worker;
use until::Cancel;

#[test]
fn a_command_runs_in_the_directory_that_its_worker_was_given() {
    let demo = Demo::new();
    let board = Board::of(&demo.team);
    board.add(NewTask::titled("a").id(Some(the("a")))).unwrap();
    demo.write("elsewhere/note", "found");
    let worker = Worker::new("cat", ["note"]).working_dir(demo.path("elsewhere")).attempts(1);
    worker.run(&demo.team, &Cancel::new(), drop).unwrap();
    assert_eq!(board.get(&the("a")).unwrap().result.as_deref(), Some("found"));
}
