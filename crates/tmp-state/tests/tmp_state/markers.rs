use std::fs;
use std::time::{Duration, SystemTime};

use tmp_state::{Claim, Removal, SWEPT_MARKERS, Turn};

use crate::{HOUR, make_old, scratch, set_mtime, winners, yielding_clock};

#[test]
fn a_sentinel_has_one_winner_until_it_is_cleared() {
    let (_dir, tmp) = scratch();
    let sentinel = tmp.sentinel("once").unwrap();
    for _ in 0..50 {
        assert!(!sentinel.is_claimed().unwrap());
        assert_eq!(winners(|_| sentinel.claim().unwrap() == Claim::Won), 1);
        assert!(sentinel.clear().unwrap());
    }
    assert!(!sentinel.clear().unwrap());
}

#[test]
fn a_throttle_that_is_being_swept_has_one_winner() {
    let (dir, tmp) = scratch();
    let tmp = tmp.with_clock(yielding_clock);
    let throttle = tmp.throttle("clavain-stop-1", HOUR).unwrap();
    for round in 0..200 {
        let passed = winners(|racer| {
            if racer < round % 4 * 4 {
                let swept = tmp.sweep(SWEPT_MARKERS, HOUR, Removal::Remove).unwrap();
                assert!(swept.problems.is_empty());
            }
            throttle.pass().unwrap() == Turn::Due
        });
        assert_eq!(passed, 1, "round {round}");
        make_old(&dir.path().join("clavain-stop-1"));
    }
}

#[test]
fn a_peek_and_a_throttled_call_leave_the_stamp_alone() {
    let (dir, tmp) = scratch();
    let (throttle, path) = (tmp.throttle("t", HOUR).unwrap(), dir.path().join("t"));
    assert_eq!(throttle.peek().unwrap(), Turn::Due);
    assert!(!path.exists());

    fs::write(&path, "").unwrap();
    let stamp = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000);
    set_mtime(&path, stamp);
    assert_eq!(throttle.peek().unwrap(), Turn::Due);
    let soon_after = tmp.with_clock(|| SystemTime::UNIX_EPOCH + Duration::from_secs(1_003_599));
    assert_eq!(soon_after.throttle("t", HOUR).unwrap().pass().unwrap(), Turn::Throttled);
    assert_eq!(path.metadata().unwrap().modified().unwrap(), stamp);
}

#[test]
fn a_stamp_far_in_the_future_does_not_mute_a_throttle() {
    let (dir, tmp) = scratch();
    let throttle = tmp.throttle("t", HOUR).unwrap();
    assert_eq!(throttle.pass().unwrap(), Turn::Due);
    for (ahead, turn) in [(HOUR / 2, Turn::Throttled), (HOUR * 2, Turn::Due)] {
        set_mtime(&dir.path().join("t"), SystemTime::now() + ahead);
        assert_eq!(throttle.pass().unwrap(), turn);
    }
    assert_eq!(throttle.pass().unwrap(), Turn::Throttled);
}

#[test]
fn a_sweep_takes_only_old_regular_files_that_match() {
    let (dir, tmp) = scratch();
    let at = |name: &str| dir.path().join(name);
    fs::create_dir(at("clavain-stop-dir")).unwrap();
    for old in ["clavain-stop-old", "clavain-handoff-1", ".hidden", "clavain-stop-dir/x"] {
        fs::write(at(old), "").unwrap();
        make_old(&at(old));
    }
    fs::write(at("clavain-stop-new"), "").unwrap();
    std::os::unix::fs::symlink(".hidden", at("clavain-stop-link")).unwrap();

    let sweep = |patterns: &[&str], removal| tmp.sweep(patterns, HOUR, removal).map(|s| s.removed);
    assert_eq!(sweep(SWEPT_MARKERS, Removal::DryRun).unwrap(), [at("clavain-stop-old")]);
    assert_eq!(sweep(SWEPT_MARKERS, Removal::Remove).unwrap(), [at("clavain-stop-old")]);
    assert!(sweep(&["*/x"], Removal::Remove).is_err());
    assert!(sweep(&["!other"], Removal::Remove).unwrap().is_empty());
    assert_eq!(sweep(&["*", "*-[0-9]"], Removal::Remove).unwrap(), [at("clavain-handoff-1")]);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 4);
}
