//! Slots and attempts with real commands. Killed holders are tested through the programs.
#![cfg(test)]

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use job_runner::{
    Attempt, Cancel, Ending, Error, Hold, Log, Name, Pace, Slot, SlotState, Stopped, Take, Until,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

fn slot() -> (TempDir, Slot) {
    let dir = tempfile::tempdir().unwrap();
    let slot = Slot::new(dir.path(), &Name::parse("j").unwrap());
    (dir, slot)
}

#[track_caller]
fn take(slot: &Slot) -> Box<Hold> {
    match slot.try_take().unwrap() {
        Take::Taken(hold) => hold,
        other => panic!("{other:?}"),
    }
}

fn sh<'a>(script: &str) -> Attempt<'a> {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    Attempt::new(command)
}

#[test]
fn a_slot_has_one_holder_and_a_release_leaves_no_file() {
    let (dir, slot) = slot();
    let hold = take(&slot);
    assert!(matches!(slot.try_take().unwrap(), Take::Busy));
    assert!(matches!(slot.state().unwrap(), SlotState::Held(Some(_))));
    hold.release().unwrap();
    assert_eq!(slot.state().unwrap(), SlotState::Free);
    assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
}

#[test]
fn the_next_holder_reads_the_note_of_one_that_abandoned_the_slot() {
    let (_dir, slot) = slot();
    let mut hold = take(&slot);
    hold.set_note(&"a rather long note").unwrap();
    hold.set_note(&7).unwrap();
    drop(hold);
    assert!(matches!(slot.state().unwrap(), SlotState::Abandoned(_)));
    assert_eq!(take(&slot).predecessor().unwrap().note(), Some(7));
}

#[test]
fn what_a_failed_or_rejected_attempt_left_in_the_background_is_ended() {
    for status in [1, 0] {
        let (_dir, slot) = slot();
        let mut hold = take(&slot);
        // The pipe reaches its end only when every process that inherited it has gone.
        let (mut reader, writer) = std::io::pipe().unwrap();
        let attempt = sh(&format!("sleep 600 & exit {status}"));
        hold.run(attempt.with(|run| run.inherit(writer.as_fd())), &Cancel::new()).unwrap();
        if status == 0 {
            hold.end_leftovers();
        }
        drop(writer);
        assert_eq!(reader.read_to_end(&mut Vec::new()).unwrap(), 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn further_groups_of_a_failed_attempt_are_ended_with_or_without_their_leaders() {
    for job in ["sleep 600 & echo $!", "(sleep 600 & echo $!)"] {
        let (_dir, slot) = slot();
        let attempt = sh(&format!("bash -c 'set -m; {job}; exit 1'"));
        let outcome = take(&slot).run(attempt, &Cancel::new()).unwrap();
        let pid = outcome.stdout_tail.trim().parse().unwrap();
        assert!(liveness::Process::find(pid).is_none(), "{job}");
    }
}

#[test]
fn a_failure_ends_no_job_that_another_thread_is_starting() {
    let (_dir, slot) = slot();
    let mut hold = take(&slot);
    std::thread::scope(|scope| {
        let others = scope.spawn(|| {
            let (_dir, slot) = self::slot();
            let mut hold = take(&slot);
            (0..300).all(|_| hold.run(sh("true"), &Cancel::new()).unwrap().is_success())
        });
        while !others.is_finished() {
            hold.run(sh("false"), &Cancel::new()).unwrap();
        }
        assert!(others.join().unwrap());
    });
}

#[test]
fn a_group_that_is_known_only_by_its_id_is_left_alone_and_blocks_the_slot() {
    let (dir, slot) = slot();
    let mut stranger = Command::new("sleep").arg("600").process_group(0).spawn().unwrap();
    fs::write(dir.path().join(".j.run"), format!(r#"{{"pid":1,"group":{}}}"#, stranger.id()))
        .unwrap();
    let (taken, ended) = (slot.try_take().unwrap(), stranger.try_wait().unwrap());
    stranger.kill().and_then(|()| stranger.wait()).unwrap();
    assert!(matches!(taken, Take::Survivor(_)) && ended.is_none());
    take(&slot);
}

#[test]
fn a_request_to_cancel_stops_this_holder_and_not_the_next() {
    let (_dir, slot) = slot();
    assert!(!slot.request_cancel().unwrap());
    let mut hold = take(&slot);
    assert!(slot.request_cancel().unwrap());
    let outcome = hold.run(sh("exec sleep 600"), &Cancel::new()).unwrap();
    assert!(outcome.ending == Ending::Cancelled && hold.is_cancelled());
    drop(hold);
    assert_eq!(take(&slot).pause(Duration::ZERO, &Cancel::new()), Ok(()));
}

#[test]
fn a_holder_whose_slot_was_given_to_another_stops_and_touches_nothing() {
    let (dir, slot) = slot();
    let mut cut_off = take(&slot);
    // To others, locks that the file system has dropped look the same as locks on removed files.
    for file in [".j.lock", ".j.run"] {
        fs::remove_file(dir.path().join(file)).unwrap();
    }
    let successor = take(&slot);
    assert!(cut_off.run(sh("exec sleep 600"), &Cancel::new()).unwrap().is_cancelled());
    let result = dir.path().join("result");
    assert!(matches!(cut_off.commit(&result, b"late"), Err(Error::Lost(_))) && !result.exists());
    assert!(matches!(cut_off.release(), Err(Error::Lost(_))));
    successor.release().unwrap();
}

#[test]
fn a_record_of_a_later_release_is_refused_and_kept() {
    let (dir, slot) = slot();
    let (path, text) = (dir.path().join(".j.run"), r#"{"version":2,"group":"new form"}"#);
    fs::write(&path, text).unwrap();
    assert!(matches!(slot.try_take(), Err(Error::NewerVersion { version: 2, .. })));
    assert_eq!(fs::read_to_string(path).unwrap(), text);
}

#[test]
fn a_log_keeps_both_streams_of_each_attempt_and_both_ends_of_a_flood() {
    let (dir, slot) = slot();
    let (mut hold, log) = (take(&slot), Log::at(dir.path().join("logs/j.log")));
    let mut run = |script, title| hold.run(sh(script).log(&log, title), &Cancel::new()).unwrap();
    run("true", "silent");
    assert!(!log.path().exists());
    run("echo out; printf err >&2; exit 3", "first");
    let flood = run("echo start; head -c 9000000 /dev/zero; echo end", "second");
    assert!(flood.stdout_tail.len() == 64 << 10 && flood.stdout_tail.ends_with("end\n"));

    let text = fs::read_to_string(log.path()).unwrap();
    assert!(text.len() < (4 << 20) + 500);
    let text = text.replace('\0', "");
    let lines: Vec<_> = text.lines().map(|line| line.split(',').next().unwrap()).collect();
    let expected = "--- first|out|err|--- exit status 3|--- second|start||\
                    --- 4805706 bytes left out|end|--- exit status 0";
    assert_eq!(lines.join("|"), expected);
}

#[test]
fn the_back_off_doubles_with_jitter_and_only_a_rate_limit_holds_others_back() {
    let pace = Pace::new(Duration::from_secs(40));
    for (failures, least) in [(1, 40), (2, 80), (3, 160), (5, 600), (u32::MAX, 600)] {
        let delay = pace.after_failure(failures, false).as_secs();
        assert!((least..=least * 5 / 4).contains(&delay), "{failures}: {delay}");
    }
    assert_ne!(pace.after_failure(1, false), pace.after_failure(1, false));
    assert_eq!(pace.wait(&Until::after(Duration::ZERO)), Ok(()));
    pace.after_failure(5, true);
    assert_eq!(pace.wait(&Until::after(Duration::ZERO)), Err(Stopped::Deadline));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_value_is_filled_in_unchanged(value: Vec<u8>, around in "[^{]*") {
        let filled = job_runner::fill(format!("{around}{{}}{around}"), &[("{}", OsStr::from_bytes(&value))]);
        prop_assert_eq!(filled.as_bytes(), [around.as_bytes(), &value, around.as_bytes()].concat());
    }

    #[test]
    fn any_bytes_in_a_record_are_an_abandoned_slot(bytes: Vec<u8>) {
        let (dir, slot) = slot();
        fs::write(dir.path().join(".j.run"), bytes).unwrap();
        prop_assert!(matches!(slot.state().unwrap(), SlotState::Abandoned(_)));
    }
}
