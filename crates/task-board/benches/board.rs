//! What a worker pays inside the library on a board of 1,000 tasks.
#![expect(clippy::unwrap_used)]

use task_board::{Board, NewTask, Next};
use team_store::{Member, NewTeam, Store};

fn main() {
    let root = tempfile::tempdir().unwrap();
    let me = "lead".parse().unwrap();
    let new = NewTeam::led_by(Member::new(&me));
    let team = Store::at(root.path()).create(&"bench".parse().unwrap(), new).unwrap();
    let board = Board::of(&team);
    for n in 0..1000 {
        board.add(NewTask::titled(format!("Task {n}"))).unwrap();
    }
    let claim_and_release = || match board.claim_next(&me).unwrap().next {
        Next::Claimed(task) => board.release(&task.id, &task_board::Authority::Anonymous).unwrap(),
        other => panic!("nothing was claimed: {other:?}"),
    };
    criterion::Criterion::default()
        .configure_from_args()
        .bench_function("list", |b| b.iter(|| board.list().unwrap()))
        .bench_function("claim the next and release it", |b| b.iter(claim_and_release))
        .final_summary();
}
