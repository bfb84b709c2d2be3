//! A team for the tests of this crate, and of those that keep files in a team's folders.
#![allow(dead_code, reason = "each crate's tests use a part of this")]

use std::collections::BTreeMap;
use std::fmt::{Debug, Display};
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;
use team_store::{Env, Error, ErrorKind, Member, NewTeam, Repo, Store, Team};
use tempfile::TempDir;

pub(crate) const NOON: &str = "2026-02-17T12:00:00.000Z";

/// Team `demo` of `lead`, `ann` and `bob`, in a store whose clock stands at [`NOON`].
pub(crate) struct Demo {
    pub(crate) root: TempDir,
    pub(crate) store: Store,
    pub(crate) team: Team,
}

impl Demo {
    pub(crate) fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let store = Store::at(root.path()).lock_timeout(Duration::ZERO);
        let store = store.with_clock(|| UNIX_EPOCH + Duration::from_secs(1_771_329_600));
        let team = store.create(&the("demo"), NewTeam::led_by(Member::new(&the("lead")))).unwrap();
        for member in ["ann", "bob"] {
            team.join(Member::new(&the(member))).unwrap();
        }
        Self { root, store, team }
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.root.path().join(file)
    }

    pub(crate) fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), bytes).unwrap();
    }

    pub(crate) fn json(&self, file: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(file)).unwrap()).unwrap()
    }

    /// Changes a stored file as another program would.
    pub(crate) fn edit(&self, file: &str, change: impl FnOnce(&mut Value)) {
        let mut value = self.json(file);
        change(&mut value);
        self.write(file, value.to_string());
    }

    pub(crate) fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = files_under(self.root.path());
        files.remove(&self.path(".gitignore"));
        files
    }
}

pub(crate) fn files_under(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => BTreeMap::from([(path.to_owned(), fs::read(path).unwrap())]),
    }
}

pub(crate) fn the<T: FromStr<Err = Error>>(name: &str) -> T {
    name.parse().unwrap()
}

/// The message of a call that must have been refused. `kind_of` is its error's `kind`.
#[track_caller]
pub(crate) fn refusal_by<E: Debug + Display>(
    kind_of: fn(&E) -> ErrorKind,
    result: Result<impl Debug, E>,
) -> String {
    let error = result.unwrap_err();
    assert_eq!(kind_of(&error), ErrorKind::Refusal, "{error:?}");
    error.to_string()
}

impl Demo {
    pub(crate) fn project(&self) -> (Env, Repo) {
        let env = Env::from_iter([
            ("OPENCODE_TEAMS_DIR", self.root.path()),
            ("SIDEWIRE_PROJECT", self.root.path()),
        ]);
        let repo = Repo::find(&env, self.root.path()).unwrap();
        (env, repo)
    }
}
