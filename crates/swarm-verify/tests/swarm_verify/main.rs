//! Tests of the public API. Those that need real processes are with the programs.
#![cfg(test)]

mod signals;
mod summary;
mod truth;
mod waiting;
mod wording;

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use swarm_verify::{Criteria, Name, Session};

/// A session in a scratch directory.
struct Scratch {
    session: Session,
    _dir: tempfile::TempDir,
}

impl Scratch {
    /// Each file is a second newer than the one before, and all are long settled.
    fn with(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let scratch = Self { session: Session::new(dir.path().join("s")), _dir: dir };
        for (second, (path, text)) in (1..).zip(files) {
            scratch.write(path, text);
            let file = File::open(scratch.session.dir().join(path)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        }
        scratch
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.session.dir().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// As `w1=done w2=missing`.
    fn states(&self, criteria: &Criteria) -> String {
        let workers = self.session.status(criteria).unwrap().workers;
        workers.iter().map(|w| format!("{}={}", w.name, w.state)).collect::<Vec<_>>().join(" ")
    }
}

fn name(name: &str) -> Name {
    Name::parse(name).unwrap()
}

fn criteria(set: impl FnOnce(&mut Criteria)) -> Criteria {
    let mut criteria = Criteria::default();
    set(&mut criteria);
    criteria
}
