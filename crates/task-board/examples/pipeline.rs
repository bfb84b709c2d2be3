//! Plans three tasks, then works through them in the order that their dependencies allow.
#![expect(clippy::print_stdout)]

use task_board::{Authority, Board, NewTask, Next, Priority};
use team_store::{Member, NewTeam, Store};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = tempfile::tempdir()?;
    let me = "lead".parse()?;
    let team =
        Store::at(root.path()).create(&"demo".parse()?, NewTeam::led_by(Member::new(&me)))?;
    let board = Board::of(&team);

    let docs = board.add(NewTask::titled("Write the docs").priority(Priority::Low))?;
    let build = board.add(NewTask::titled("Build"))?;
    board.add(NewTask::titled("Release").after([docs.id, build.id]))?;

    while let Next::Claimed(task) = board.claim_next(&me)?.next {
        let done = board.complete(&task.id, &Authority::Owner(me.clone()), None)?;
        println!("{}: done, {} became ready", task.title, done.now_ready.len());
    }
    Ok(())
}
