//! Runs of real programs.
#![allow(clippy::unwrap_used)]

use std::io::{Read, pipe};
use std::os::fd::AsFd;
use std::process::Command;
use std::time::Duration;

use child_run::{Ending, Error, Interrupts, Run};

fn sh(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[test]
fn endings_map_to_the_statuses_a_shell_gives() {
    let ending = |script| Run::new(sh(script)).finish().unwrap().ending;
    assert!(ending("true").is_success());
    assert_eq!(ending("exit 7").exit_code(), 7);
    let killed = ending("kill -9 $$");
    assert_eq!(killed.exit_code(), 137);
    assert_eq!(killed.to_string(), "killed by signal 9 (SIGKILL)");
}

#[test]
fn a_missing_program_is_named() {
    let error = Run::new(Command::new("no-such-program")).finish().unwrap_err();
    assert!(error.is_not_found());
    assert!(error.to_string().starts_with("cannot run no-such-program: "));
}

#[test]
fn input_larger_than_a_pipe_arrives_whole_or_may_be_ignored() {
    let input = vec![b'x'; 3 << 20];
    let run = |script| Run::new(sh(script)).input(input.clone()).capture_stdout(4 << 20);
    assert!(run("cat").finish().unwrap().stdout == input);
    assert!(run("true").finish().unwrap().ending.is_success());
}

#[test]
fn endless_output_is_refused() {
    let result = Run::new(sh("exec yes")).capture_stdout(1000).finish();
    assert!(matches!(result, Err(Error::TooMuchOutput { limit: 1000, .. })));
}

#[test]
fn only_the_end_of_stderr_is_kept() {
    let finished = Run::new(sh("seq 50000 >&2")).capture_stderr(12).finish().unwrap();
    assert_eq!(finished.stderr_tail, b"49999\n50000\n");
}

#[test]
fn the_time_limit_ends_the_whole_group_even_if_it_ignores_sigterm() {
    // The pipe reaches its end only when every process that inherited it has gone.
    let (mut reader, writer) = pipe().unwrap();
    let finished = Run::new(sh("trap '' TERM; sleep 600 & sleep 600"))
        .inherit(writer.as_fd())
        .time_limit(Duration::from_millis(100))
        .finish();
    assert_eq!(finished.unwrap().ending, Ending::TimedOut);
    drop(writer);
    assert_eq!(reader.read_to_end(&mut Vec::new()).unwrap(), 0);
}

#[test]
fn a_background_process_holding_the_pipes_does_not_hold_the_run() {
    let (reader, _keeps_cat_alive) = pipe().unwrap();
    let mut command = sh("exec 9<&0; cat <&9 & echo started");
    command.stdin(reader);
    let finished = Run::new(command).capture_stdout(100).finish().unwrap();
    assert_eq!(finished.stdout, b"started\n");
}

#[test]
fn a_signal_to_the_caller_reaches_the_program() {
    let mut interrupts = Interrupts::catch().unwrap();
    let run = Run::new(sh("kill -TERM $PPID; exec sleep 600")).forward(&mut interrupts);
    let finished = run.finish().unwrap();
    assert_eq!(finished.ending, Ending::Signalled(15));
    assert_eq!(finished.interrupt.unwrap().exit_code(), 143);
}

/// The race is open only to the first catcher of a process, so each round is a process.
#[test]
fn a_signal_that_was_taken_does_not_kill_when_its_catcher_goes() {
    for _ in 0..100 {
        let mut round = Command::new(std::env::current_exe().unwrap());
        let status = round.args(["--ignored", "take_and_drop"]).output().unwrap().status;
        assert!(status.success(), "{status}");
    }
}

#[test]
#[ignore = "one round of the test above"]
fn take_and_drop() {
    let mut interrupts = Interrupts::catch().unwrap();
    let (starting, started) = std::sync::mpsc::channel();
    let taker = std::thread::spawn(move || {
        starting.send(()).unwrap();
        // Spinning is the quickest way to get ahead of the handler.
        std::iter::repeat_with(|| interrupts.take()).flatten().next().unwrap()
    });
    started.recv().unwrap();
    signal_hook::low_level::raise(signal_hook::consts::SIGTERM).unwrap();
    assert_eq!(taker.join().unwrap().exit_code(), 143);
}
