//! Tests of the public API.
#![cfg(test)]

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use signal_writer::{Env, Event, Project, Signal, Tail};

fn project(home: &Path) -> Project {
    Project::new(&Env::from_iter([("HOME", home)]), home.join("signals"), "shop").unwrap()
}

fn signal(text: &str, second: u64) -> Signal {
    Signal::new(Event::Message, text, UNIX_EPOCH + Duration::from_secs(second)).unwrap()
}

fn texts(tail: &mut Tail) -> Vec<String> {
    let signals = tail.read().unwrap().into_iter();
    signals.map(|sent| sent.unwrap().signal.text().to_owned()).collect()
}

/// Runs as one of the racing processes if the variable is set, and as their parent otherwise.
#[test]
fn sixteen_processes_lose_no_line_to_a_rotation() {
    if let Some(home) = std::env::var_os("RACER_HOME") {
        let log = project(Path::new(&home)).log("a").unwrap().rotate_at(600_000);
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        for n in 0..500 {
            log.emit(&signal(&format!("{} {n}", std::process::id()), 0)).unwrap();
        }
        return;
    }
    let home = tempfile::tempdir().unwrap();
    let start = |_| {
        let mut racer = Command::new(std::env::current_exe().unwrap());
        racer.arg("sixteen_processes").env("RACER_HOME", home.path());
        racer.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap()
    };
    let mut racers: Vec<_> = (0..16).map(start).collect();
    racers.iter_mut().for_each(|racer| drop(racer.stdin.take()));
    assert!(racers.iter_mut().all(|racer| racer.wait().unwrap().success()));

    let read = |name| fs::read_to_string(home.path().join("signals").join(name)).unwrap();
    let all = read("shop-a.jsonl.1") + &read("shop-a.jsonl");
    let texts = all.lines().map(|line| line.parse::<Signal>().unwrap().text().to_owned());
    assert_eq!((all.lines().count(), texts.collect::<BTreeSet<_>>().len()), (8000, 8000));
}

/// One rotation is seldom contested, so here there are a thousand.
#[test]
fn a_log_that_is_not_full_never_replaces_the_archive() {
    let home = tempfile::tempdir().unwrap();
    let line = signal("hi", 0).to_string().len() as u64 + 1;
    // With no home, no time goes on the mirror.
    let project = Project::new(&Env::empty(), home.path(), "shop").unwrap();
    let log = project.log("a").unwrap().rotate_at(8 * line);
    let emit = |_| {
        log.emit(&signal("hi", 0)).unwrap();
        if let Ok(archive) = home.path().join("shop-a.jsonl.1").metadata() {
            assert_eq!(archive.len(), 8 * line);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..1000).for_each(emit));
        }
    });
}

#[test]
fn latest_skips_what_is_not_a_signal_and_looks_behind_a_rotation() {
    let home = tempfile::tempdir().unwrap();
    let log = project(home.path()).log("a").unwrap();
    assert_eq!(log.latest().unwrap(), None);
    log.emit(&signal("old", 0)).unwrap();
    let dir = home.path().join("signals");
    assert_eq!(dir.metadata().unwrap().permissions().mode() & 0o777, 0o700);

    fs::rename(log.path(), dir.join("shop-a.jsonl.1")).unwrap();
    fs::write(log.path(), "{\"version\":2}\n\n{\"version\":1,\"lay").unwrap();
    assert_eq!(log.latest().unwrap(), Some(signal("old", 0)));
    log.emit(&signal("new", 1)).unwrap();
    assert_eq!(log.latest().unwrap(), Some(signal("new", 1)));
}

#[test]
fn a_tail_merges_agents_by_time_and_gives_each_signal_once() {
    let home = tempfile::tempdir().unwrap();
    let project = project(home.path());
    let (a, b) = (project.log("a").unwrap().rotate_at(1), project.log("b").unwrap());
    let mut tail = project.tail();
    a.emit(&signal("2", 2)).unwrap();
    fs::write(b.path(), signal("1", 1).to_string()).unwrap();
    assert_eq!(texts(&mut tail), ["1", "2"]);

    a.emit(&signal("3", 3)).unwrap();
    b.emit(&signal("4", 4)).unwrap();
    a.emit(&signal("5", 5)).unwrap();
    assert_eq!(texts(&mut tail), ["3", "4", "5"]);
    assert!(texts(&mut tail).is_empty());
}

#[test]
fn a_tail_follows_more_agents_than_it_keeps_open_across_a_rotation() {
    let home = tempfile::tempdir().unwrap();
    let project = Project::new(&Env::empty(), home.path(), "shop").unwrap();
    let two_lines = 2 * signal("1", 0).to_string().len() as u64;
    let logs = (0..50).map(|n| project.log(&format!("a{n}")).unwrap().rotate_at(two_lines));
    let logs: Vec<_> = logs.collect();
    let mut tail = project.tail();
    for round in [[1].as_slice(), &[2, 3], &[4, 5], &[]] {
        let mut expected = Vec::new();
        for &second in round {
            for log in &logs {
                log.emit(&signal(&second.to_string(), second)).unwrap();
                expected.push(second.to_string());
            }
        }
        assert_eq!(texts(&mut tail), expected);
    }
}

#[test]
fn an_unreadable_log_is_named_once_and_hides_no_other() {
    let home = tempfile::tempdir().unwrap();
    let project = project(home.path());
    project.log("good").unwrap().emit(&signal("hi", 0)).unwrap();
    fs::create_dir(project.log("bad").unwrap().path()).unwrap();

    let mut tail = project.tail();
    let [Err(error), Ok(_)] = &tail.read().unwrap()[..] else { panic!("one of each expected") };
    assert!(error.to_string().contains("shop-bad.jsonl: it is a directory"), "{error}");
    assert!(tail.read().unwrap().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_bytes_in_a_log_cost_no_signal(noise: Vec<u8>) {
        let home = tempfile::tempdir().unwrap();
        let log = project(home.path()).log("a").unwrap();
        log.emit(&signal("before", 0)).unwrap();
        fs::write(log.path(), [fs::read(log.path()).unwrap(), noise].concat()).unwrap();
        prop_assert_eq!(log.latest().unwrap(), Some(signal("before", 0)));
        log.emit(&signal("after", 1)).unwrap();
        prop_assert_eq!(texts(&mut project(home.path()).tail()), ["before", "after"]);
    }
}
