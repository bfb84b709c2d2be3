//! The watcher against a real filesystem.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use dir_watch::{Wake, Watcher};

/// A watcher that only events can wake, already past its first rescan.
fn events_only(dir: &Path) -> Watcher {
    let mut watcher = Watcher::new().rescan_every(Duration::MAX);
    watcher.add(dir);
    assert_eq!(watcher.wait(None), Wake::Rescan);
    watcher
}

fn patiently() -> Option<Instant> {
    Some(Instant::now() + Duration::from_secs(30))
}

/// Writes `file` again after each rescan, until a wake names it.
fn assert_reports(watcher: &mut Watcher, file: &Path) {
    loop {
        fs::write(file, "x").unwrap();
        match watcher.wait(patiently()) {
            Wake::Changed(paths) if paths.contains(file) => return,
            Wake::Deadline => panic!("no event for {}", file.display()),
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
    assert_eq!(watcher.wait(Some(soon)), Wake::Deadline);
}

#[test]
fn rescans_keep_coming_without_events() {
    let mut watcher = Watcher::new().without_events().rescan_every(Duration::from_millis(5));
    watcher.add(Path::new("absent"));
    for _ in 0..3 {
        assert_eq!(watcher.wait(patiently()), Wake::Rescan);
    }
}

#[test]
fn a_waker_ends_the_wait_and_a_past_deadline_wins() {
    let dir = tempfile::tempdir().unwrap();
    let mut watcher = events_only(dir.path());
    watcher.waker().wake();
    assert_eq!(watcher.wait(Some(Instant::now())), Wake::Deadline);
    assert_eq!(watcher.wait(patiently()), Wake::Rescan);
}
