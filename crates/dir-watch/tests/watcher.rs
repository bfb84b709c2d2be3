//! The watcher against a real filesystem.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use dir_watch::{Stopped, Until, Wake, Watcher};

/// A watcher that only events can wake, already past its first rescan.
fn events_only(dir: &Path) -> Watcher {
    let mut watcher = Watcher::new().rescan_every(Duration::MAX);
    watcher.add(dir);
    assert_eq!(watcher.wait(&Until::forever()), Ok(Wake::Rescan));
    watcher
}

fn long_enough() -> Until {
    Until::after(Duration::from_secs(30))
}

/// Writes `file` again after each rescan, until a wake names it.
fn assert_reports(watcher: &mut Watcher, file: &Path) {
    loop {
        fs::write(file, "x").unwrap();
        match watcher.wait(&long_enough()) {
            Ok(Wake::Changed(paths)) if paths.contains(file) => return,
            Err(Stopped::Deadline) => panic!("no event for {}", file.display()),
            _ => {}
        }
    }
}

#[test]
fn a_change_is_named_under_the_directory_as_given() {
    let dir = tempfile::tempdir().unwrap();
    fs::create_dir(dir.path().join("real")).unwrap();
    let link = dir.path().join("link");
    std::os::unix::fs::symlink("real", &link).unwrap();
    assert_reports(&mut events_only(&link), &link.join("file"));
}

#[test]
fn a_directory_may_come_late_go_and_come_again() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path().join("a/b/c");
    let mut watcher = events_only(&dir);
    for round in 0..20 {
        fs::create_dir_all(&dir).unwrap();
        assert_reports(&mut watcher, &dir.join(round.to_string()));
        fs::remove_dir_all(scratch.path().join("a")).unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn reading_is_not_a_change() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("file"), "x").unwrap();
    let mut watcher = events_only(dir.path());
    fs::read(dir.path().join("file")).unwrap();
    let soon = Instant::now() + Duration::from_millis(50);
    assert_eq!(watcher.wait(&Until::at(soon)), Err(Stopped::Deadline));
}

#[test]
fn rescans_keep_coming_without_events() {
    let mut watcher = Watcher::new().without_events().rescan_every(Duration::from_millis(5));
    watcher.add(Path::new("absent"));
    for _ in 0..3 {
        assert_eq!(watcher.wait(&long_enough()), Ok(Wake::Rescan));
    }
}

#[test]
fn a_waker_ends_the_wait_and_a_past_deadline_wins() {
    let dir = tempfile::tempdir().unwrap();
    let mut watcher = events_only(dir.path());
    watcher.waker().wake();
    assert_eq!(watcher.wait(&Until::after(Duration::ZERO)), Err(Stopped::Deadline));
    assert_eq!(watcher.wait(&long_enough()), Ok(Wake::Rescan));
}

#[test]
fn what_came_with_no_event_is_found_at_the_deadline() {
    let mut watcher = Watcher::new().without_events().rescan_every(Duration::MAX);
    let until = Until::after(Duration::from_millis(20));
    let found = watcher.look_until(&until, |_| Ok::<_, ()>(until.check().err()));
    assert_eq!(found, Ok(Ok(Stopped::Deadline)));
}

#[test]
fn a_cancel_from_another_thread_ends_the_wait_with_no_further_look() {
    let dir = tempfile::tempdir().unwrap();
    let (mut watcher, cancel) = (events_only(dir.path()), until::Cancel::new());
    let until = Until::forever().or_cancelled(&cancel);
    let (looked, looks) = std::sync::mpsc::channel();
    let waiter = std::thread::spawn(move || {
        watcher.look_until(&until, |_| looked.send(()).map(|()| None::<()>))
    });
    looks.recv().unwrap();
    cancel.cancel();
    assert_eq!(waiter.join().unwrap(), Ok(Err(Stopped::Cancelled)));
    assert_eq!(looks.iter().count(), 0);
}
