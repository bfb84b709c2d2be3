//! Tests of the public API.
#![cfg(test)]

mod health;
mod inboxes;
mod large;
mod model;
mod outlines;
mod records;
mod rough_plans;
mod tasks;
mod teams;
#[cfg(feature = "watch")]
mod waits;
#[cfg(feature = "work")]
mod work;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::{Duration, UNIX_EPOCH};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use team_store::{Error, Member, NewTask, NewTeam, Store, Task, TaskId, Team};
use tempfile::TempDir;

const NOON: &str = "2026-02-17T12:00:00.000Z";

/// Team `demo` of `lead`, `ann` and `bob`, in a store whose clock stands at [`NOON`].
struct Demo {
    root: TempDir,
    store: Store,
    team: Team,
}

impl Demo {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let store = Store::at(root.path()).lock_timeout(Duration::ZERO);
        let store = store.with_clock(|| UNIX_EPOCH + Duration::from_secs(1_771_329_600));
        let team = store.create(&the("demo"), NewTeam::led_by(Member::new(&the("lead")))).unwrap();
        for member in ["ann", "bob"] {
            team.join(Member::new(&the(member))).unwrap();
        }
        Self { root, store, team }
    }

    fn add(&self, id: &str, after: &str) -> Task {
        self.team.board().add(NewTask::titled(id).id(the::<TaskId>(id)).after(ids(after))).unwrap()
    }

    fn task(&self, id: &str) -> Task {
        self.team.board().get(&the(id)).unwrap().task
    }

    fn path(&self, file: &str) -> PathBuf {
        self.root.path().join(file)
    }

    fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), bytes).unwrap();
    }

    fn json(&self, file: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(file)).unwrap()).unwrap()
    }

    /// Changes a stored file as another program would.
    fn edit(&self, file: &str, change: impl FnOnce(&mut Value)) {
        let mut value = self.json(file);
        change(&mut value);
        self.write(file, value.to_string());
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        files_under(self.root.path())
    }
}

fn files_under(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => BTreeMap::from([(path.to_owned(), fs::read(path).unwrap())]),
    }
}

fn the<T: FromStr<Err = Error>>(name: &str) -> T {
    name.parse().unwrap()
}

fn ids(words: &str) -> Vec<TaskId> {
    words.split_whitespace().map(the).collect()
}

#[track_caller]
fn refusal(result: Result<impl Debug, Error>) -> String {
    match result {
        Err(Error::Refused(refusal)) => refusal.to_string(),
        other => panic!("not a refusal: {other:?}"),
    }
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
