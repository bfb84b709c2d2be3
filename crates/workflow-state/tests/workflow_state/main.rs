//! Workflow state through the library. The races between processes are in the `sidewire` package.
#![allow(clippy::expect_used, clippy::unwrap_used)]

mod checkpoints;
mod dispatches;
mod phases;
mod scratch;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;
use workflow_state::{Env, Workflow};

/// A home, a shared directory and a project, with no program on `PATH`.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(site.path("project/.git")).unwrap();
        fs::write(site.path("project/.git/HEAD"), "ref: refs/heads/main\n").unwrap();
        site
    }

    fn workflow(&self) -> Workflow {
        self.workflow_in("project")
    }

    fn workflow_in(&self, dir: &str) -> Workflow {
        let env = Env::from_iter([("HOME", self.path("")), ("SIDEWIRE_TMP", self.path("tmp"))]);
        Workflow::from_env(&env, self.path(dir))
    }

    fn session(&self, id: &str) -> Workflow {
        self.workflow().with_session(id.parse().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

/// 2026-02-17T12:00:00Z.
fn noon() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_771_329_600)
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases: 64, ..Config::default() }
}
