//! Liveness against real processes.
#![allow(clippy::unwrap_used)]

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use liveness::{Life, LifeLock, Process, ProcessInfo, ProcessState};
use rustix::process::{Pid, WaitId, WaitIdOptions};
use serde_json::{Value, json};

/// Runs a script, in a group of its own, up to its first line of output.
fn start(script: &str) -> (Child, Process) {
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = shell.spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let process = Process::find(child.id()).unwrap();
    (child, process)
}

fn kill_without_reaping(child: &mut Child) {
    child.kill().unwrap();
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    rustix::process::waitid(WaitId::Pid(Pid::from_child(child)), options).unwrap();
}

/// This process, as a record with some fields changed.
fn ours_but(changes: Value) -> Process {
    let mut record = serde_json::to_value(Process::current()).unwrap();
    record.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(record).unwrap()
}

#[test]
fn a_killed_process_is_dead_before_it_is_reaped() {
    let (mut child, process) = start("echo; read -r _");
    assert_eq!((process.life(), process.group_life()), (Life::Alive, Life::Alive));
    assert!(process.ancestors().next().unwrap().is_same_as(&Process::current()));
    kill_without_reaping(&mut child);
    assert_eq!((process.life(), process.group_life()), (Life::Dead, Life::Dead));
    child.wait().unwrap();
}

#[test]
fn a_group_is_only_proved_while_its_leader_holds_the_id() {
    let (mut child, leader) = start("exec 3<&0; cat <&3 & echo; wait");
    let _keeps_cat_running = child.stdin.take();
    kill_without_reaping(&mut child);
    assert_eq!(leader.group_life(), Life::Alive);
    child.wait().unwrap();
    assert_eq!(leader.group_life(), Life::Unknown);
}

#[test]
fn a_reused_pid_is_not_alive() {
    assert_eq!(ours_but(json!({"start": 1})).life(), Life::Dead);
    let bare = Process::with_pid(std::process::id());
    assert_eq!(bare.clone().seen_at(SystemTime::now()).life(), Life::Alive);
    assert_ne!(bare.seen_at(SystemTime::now() - Duration::from_hours(24)).life(), Life::Alive);
}

#[test]
fn a_pid_from_elsewhere_proves_nothing() {
    for pid in [std::process::id(), i32::MAX as u32] {
        let container = ours_but(json!({"pid": pid, "pid_namespace": "pid:[1]"}));
        let clone = ours_but(json!({"pid": pid, "boot": "another", "host": "another"}));
        for process in [container, clone, Process::with_pid(pid).on_host("another")] {
            assert_eq!((process.life(), process.group_life()), (Life::Unknown, Life::Unknown));
        }
    }
}

#[test]
fn a_renamed_host_keeps_its_processes() {
    assert_eq!(ours_but(json!({"host": "its old name"})).life(), Life::Alive);
}

#[test]
fn a_life_lock_has_one_holder_and_ends_with_it() {
    let dir = tempfile::tempdir().unwrap();
    let lock = LifeLock::at(dir.path().join("lock"));
    let held = lock.hold().unwrap().unwrap();
    assert!(lock.hold().unwrap().is_none());
    assert!(lock.is_held().unwrap());
    drop(held);
    assert!(!lock.is_held().unwrap());
}

#[cfg(target_os = "linux")]
#[test]
fn the_holder_of_a_lock_is_named_and_one_who_only_has_the_file_open_is_not() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let holds_it = || {
        let holders = ProcessInfo::holding_lock_on(file.path());
        holders.iter().any(|holder| holder.pid == std::process::id())
    };
    assert!(!holds_it());
    let _held = LifeLock::at(file.path()).hold().unwrap().unwrap();
    assert!(holds_it());
}

#[test]
fn the_table_shows_a_stopped_child_in_our_group_and_session() {
    use rustix::process::{Pid, WaitOptions, waitpid};
    let mut child = std::process::Command::new("sh").args(["-c", "kill -STOP $$"]).spawn().unwrap();
    waitpid(Some(Pid::from_child(&child)), WaitOptions::UNTRACED).unwrap();
    let listed = ProcessInfo::all().unwrap().into_iter().find(|it| it.pid == child.id());
    child.kill().unwrap();
    child.wait().unwrap();

    let (listed, ours) = (listed.unwrap(), ProcessInfo::of(std::process::id()).unwrap());
    assert_eq!(listed.state, ProcessState::Stopped);
    assert_eq!((listed.parent, listed.group, listed.session), (ours.pid, ours.group, ours.session));
}
