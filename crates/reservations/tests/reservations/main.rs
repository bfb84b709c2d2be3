//! The store, through its public calls.

#![cfg(test)]

mod endings;
mod granting;
mod journal;

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use reservations::{Env, Event, Repo, Request, Reservations};
use tempfile::TempDir;

struct Project {
    store: Reservations,
    repo: Repo,
    /// What the requests so far have caused.
    events: Mutex<Vec<Event>>,
    _dir: TempDir,
}

impl Project {
    fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let home = dir.path().canonicalize().unwrap();
        fs::create_dir_all(home.join("project/.git")).unwrap();
        fs::write(home.join("project/.git/HEAD"), "ref: refs/heads/main\n").unwrap();
        let env = Env::from_iter([("HOME", &home)]);
        let repo = Repo::find(&env, home.join("project")).unwrap();
        Self { store: Reservations::of(&env, &repo), repo, events: Mutex::default(), _dir: dir }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.repo.root().join(path)
    }

    fn journal(&self) -> PathBuf {
        self.path(".git/sidewire/reservations/journal")
    }

    fn create(&self, files: &[&str]) {
        for file in files {
            fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
            fs::write(self.path(file), "").unwrap();
        }
    }

    fn is_granted(&self, request: &Request) -> bool {
        let answer = self.store.try_reserve(request).unwrap();
        assert_eq!(answer.warnings, [""; 0]);
        self.events.lock().unwrap().extend(answer.events.clone());
        answer.is_granted()
    }

    fn reserve(&self, agent: &str, patterns: &[&str]) -> bool {
        self.is_granted(&Request::new(agent, patterns.iter().copied()))
    }

    /// `AGENT PATTERN` for each reservation.
    fn held(&self) -> Vec<String> {
        let listing = self.store.list().unwrap();
        listing.reservations.iter().map(|it| format!("{} {}", it.agent, it.pattern)).collect()
    }

    /// What those requests have done to an agent, oldest first, as `Granted a`.
    fn events(&self, agent: &str) -> Vec<String> {
        let events = self.events.lock().unwrap();
        let its = events.iter().filter(|event| event.holder == agent);
        its.map(|event| format!("{:?} {}", event.kind, event.patterns.join(" "))).collect()
    }

    /// Makes every grant and every renewal older.
    fn pass_minutes(&self, minutes: u64) {
        let age = Duration::from_mins(minutes);
        let older = |line: &str| {
            let mut fields: Vec<_> = line.split('\t').map(str::to_owned).collect();
            if fields[0] == "+" {
                fields[5] = (fields[5].parse::<u128>().unwrap() - age.as_millis()).to_string();
            }
            fields.join("\t") + "\n"
        };
        let text: String = fs::read_to_string(self.journal()).unwrap().lines().map(older).collect();
        fs::write(self.journal(), text).unwrap();
        for file in fs::read_dir(self.path(".git/sidewire/reservations/renewed")).unwrap() {
            let file = fs::File::open(file.unwrap().path()).unwrap();
            let renewed: SystemTime = file.metadata().unwrap().modified().unwrap();
            file.set_modified(renewed - age).unwrap();
        }
    }
}
