//! Runs of real programs.
#![allow(clippy::unwrap_used)]

use std::io::{Read, Write, pipe};
use std::ops::ControlFlow;
use std::os::fd::AsFd;
use std::process::Command;
use std::time::Duration;

use child_run::{Cancel, Ending, Error, Event, Interrupts, Replay, Run};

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
    assert_eq!(killed.to_string(), "killed by SIGKILL");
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
fn waiting_for_stdout_gives_what_a_command_substitution_would() {
    // The second line is written only once the program itself has ended, and closed the inner pipe.
    let script =
        "exec 3>&1; exec bash -c 'exec 4> >(cat; sleep 0.1; echo two >&3); echo one; exit 7'";
    let finished = Run::new(sh(script)).capture_stdout(100).wait_for_stdout().finish().unwrap();
    assert_eq!((finished.ending, &finished.stdout[..]), (Ending::Exited(7), &b"one\ntwo\n"[..]));

    let held = Run::new(sh("sleep 600 &")).capture_stdout(100).wait_for_stdout();
    let finished = held.time_limit(Duration::from_millis(50)).finish().unwrap();
    assert_eq!(finished.ending, Ending::TimedOut);
}

#[test]
fn another_thread_stops_the_whole_group_and_a_trapped_exit_is_no_success() {
    let (mut reader, writer) = pipe().unwrap();
    let mut command = sh("trap 'exit 0' TERM; sleep 600 & echo up; wait");
    command.stdout(writer);
    let cancel = Cancel::new();
    let running = Run::new(command).cancel_on(&cancel).start().unwrap();
    reader.read_exact(&mut [0; 3]).unwrap();
    let canceller = std::thread::spawn(move || cancel.cancel());
    assert_eq!(running.finish().unwrap().ending, Ending::Cancelled);
    canceller.join().unwrap();
    assert_eq!(reader.read_to_end(&mut Vec::new()).unwrap(), 0);
}

#[test]
fn an_observer_sees_both_streams_and_can_stop_the_program() {
    let mut command = sh("echo out; echo err >&2; exec sleep 600");
    command.stdout(std::process::Stdio::piped());
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let finished = Run::new(command).capture_stderr(0).start().unwrap().finish_with(|event| {
        match event {
            Event::Stdout(bytes) => out.extend_from_slice(bytes),
            Event::Stderr(bytes) => err.extend_from_slice(bytes),
            _ if !err.is_empty() => return ControlFlow::Break(()),
            _ => {}
        }
        ControlFlow::Continue(())
    });
    assert_eq!(finished.unwrap().ending, Ending::Cancelled);
    assert_eq!((&out[..], &err[..]), (&b"out\n"[..], &b"err\n"[..]));
}

#[test]
fn a_relay_delivers_every_byte_and_one_that_nobody_drains_does_not_delay_the_time_limit() {
    let (mut reader, writer) = pipe().unwrap();
    let drain = std::thread::spawn(move || std::io::copy(&mut reader, &mut std::io::sink()));
    Run::new(sh("head -c 5000000 /dev/zero")).relay_stdout(writer.into()).finish().unwrap();
    assert_eq!(drain.join().unwrap().unwrap(), 5_000_000);

    let (_undrained, writer) = pipe().unwrap();
    let flood = Run::new(sh("exec yes >&2")).relay_stderr(writer.into());
    let finished = flood.time_limit(Duration::from_millis(200)).finish().unwrap();
    assert_eq!(finished.ending, Ending::TimedOut);
}

#[test]
fn stdout_that_cannot_be_relayed_is_an_error_unless_its_reader_has_left() {
    let read_only = std::fs::File::open("/dev/null").unwrap();
    let result = Run::new(sh("echo lost")).relay_stdout(read_only.into()).finish();
    assert!(matches!(result, Err(Error::Relay { .. })), "{result:?}");

    let (reader, writer) = pipe().unwrap();
    drop(reader);
    let finished = Run::new(sh("exec yes")).relay_stdout(writer.into()).finish();
    assert_eq!(finished.unwrap().ending, Ending::Signalled(13));
}

fn replay_of(bytes: Vec<u8>, limit: usize) -> (Replay, std::io::PipeReader) {
    let (reader, mut writer) = pipe().unwrap();
    std::thread::spawn(move || writer.write_all(&bytes));
    (Replay::new(reader.try_clone().unwrap().into(), limit), reader)
}

fn printed(script: &str, replay: &mut Replay) -> Vec<u8> {
    Run::new(sh(script)).input_from(replay).capture_stdout(1 << 20).finish().unwrap().stdout
}

#[test]
fn each_run_gets_the_whole_of_a_pipe_up_to_the_limit() {
    let input: Vec<u8> = (0..300_000_u32).map(|n| (n % 251) as u8).collect();
    let (mut replay, _) = replay_of(input.clone(), input.len());
    assert!(printed("head -c 70000", &mut replay) == input[..70_000]);
    for _ in 0..2 {
        assert!(printed("cat", &mut replay) == input && replay.can_repeat());
    }
    let (mut replay, _) = replay_of(input.clone(), 1000);
    assert!(printed("cat", &mut replay) == input && !replay.can_repeat());
}

#[test]
#[cfg(target_os = "linux")]
fn what_a_program_does_not_read_stays_in_the_pipe() {
    let (mut replay, mut rest) = replay_of(b"one\ntwo\n".to_vec(), 100);
    for _ in 0..2 {
        assert_eq!(printed("read -r line; echo $line", &mut replay), b"one\n");
    }
    assert_eq!(std::io::read_to_string(&mut rest).unwrap(), "two\n");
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
        let output = round.args(["--ignored", "--exact", "take_and_drop"]).output().unwrap();
        assert!(output.status.success(), "{}", output.status);
        assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed;"), "no round ran");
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
