//! The library from outside. The daemon and tmux are tested through the `sidewire` binary.
#![expect(clippy::unwrap_used)]

mod reacting;
#[path = "../../../agent-formats/tests/agent_formats/records.rs"]
mod records;
mod sessions;
mod storage;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use deck_monitor::{Deck, Project};
use proptest::test_runner::{Config, RngSeed};
use repo_context::Repo;
use state_file::{Env, Name};
use tempfile::TempDir;

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn project() -> (TempDir, Project) {
    let dir = tempfile::tempdir().unwrap();
    let env = Env::from_iter([("HOME", dir.path())]);
    let project = Project::of_repo(&env, &Repo::find(&env, dir.path()).unwrap()).unwrap();
    (dir, project)
}

/// A deck whose session has its name.
fn deck(name: &str) -> Deck {
    let mut deck = Deck::new(Name::parse(name).unwrap(), SystemTime::now());
    deck.session_id = Some(deck.name.clone());
    deck
}

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    File::options()
        .create(true)
        .append(true)
        .open(path)
        .unwrap()
        .write_all(bytes.as_ref())
        .unwrap();
}
