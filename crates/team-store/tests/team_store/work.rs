use team_store::{Cancel, Worker};

use crate::{Demo, the};

#[test]
fn a_command_runs_in_the_directory_that_its_worker_was_given() {
    let demo = Demo::new();
    demo.add("a", "");
    demo.write("elsewhere/note", "found");
    let worker = Worker::new("cat", ["note"]).working_dir(demo.path("elsewhere")).attempts(1);
    worker.run(&demo.team, &Cancel::new(), drop).unwrap();
    assert_eq!(demo.team.board().get(&the("a")).unwrap().result.as_deref(), Some("found"));
}
