//! Slots without commands. Killed holders are tested through the programs.
#![cfg(test)]

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use job_slot::{Error, Hold, Name, Slot, SlotState, Take};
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
    assert!(hold.should_stop() && hold.is_cancelled());
    drop(hold);
    assert!(!take(&slot).should_stop());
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
    assert!(cut_off.should_stop());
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
    assert!(matches!(
        slot.try_take(),
        Err(Error::File(state_file::Error::NewerVersion { found: 2, .. }))
    ));
    assert_eq!(fs::read_to_string(path).unwrap(), text);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_bytes_in_a_record_are_an_abandoned_slot(bytes: Vec<u8>) {
        let (dir, slot) = slot();
        fs::write(dir.path().join(".j.run"), bytes).unwrap();
        prop_assert!(matches!(slot.state().unwrap(), SlotState::Abandoned(_)));
    }
}
