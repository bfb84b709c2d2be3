//! Tests of the public API.
#![cfg(test)]

#[path = "../../../team-store/tests/team_store/demo.rs"]
mod demo;

mod claims;
mod large;
mod model;
mod plans;
mod records;
mod tasks;
mod teams;
#[cfg(feature = "watch")]
mod waits;

use demo::{Demo, NOON, the};
use proptest::test_runner::{Config, RngSeed};
use task_board::{Board, NewTask, Task, TaskId};

impl Demo {
    fn board(&self) -> Board<'_> {
        Board::of(&self.team)
    }

    fn add(&self, id: &str, after: &str) -> Task {
        self.board().add(NewTask::titled(id).id(the::<TaskId>(id)).after(ids(after))).unwrap()
    }

    fn task(&self, id: &str) -> Task {
        self.board().get(&the(id)).unwrap().task
    }
}

fn ids(words: &str) -> Vec<TaskId> {
    words.split_whitespace().map(the).collect()
}

#[track_caller]
fn refusal(result: Result<impl std::fmt::Debug, task_board::Error>) -> String {
    demo::refusal_by(task_board::Error::kind, result)
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
