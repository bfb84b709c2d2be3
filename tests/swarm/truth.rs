use insta::assert_snapshot;
use rustix::process::Signal;

use super::{states, states_now};
use crate::sandbox::{Process, Sandbox, eventually};
use crate::tmux::Tmux;

/// Starts a worker that does `then` once its stdin ends, and returns when it is running.
fn start(sandbox: &Sandbox, name: &str, flags: &str, then: &str) -> Process {
    let run = format!("exec swarm-verify run s {name} --path {name}.md {flags}");
    let mut worker = sandbox.spawn(&format!("{run} -- sh -c 'echo up; cat; {then}' {name}.md"));
    assert_eq!(worker.line(), "up");
    worker
}

#[test]
fn a_fan_out_of_twenty_names_the_six_bad_workers_and_blames_nobody_else() {
    const GOOD: &str = "echo findings >$0";
    const GOOD_SECOND_TIME: &str = "test -e $0.tried || { touch $0.tried; exit 1; }; echo ok >$0";
    let sandbox = Sandbox::new();
    sandbox.ok("
        swarm-signal s/.signals/plan --path . --status success
        swarm-signal s/.signals/01 --status fail; swarm-signal s/.signals/20 --path . --status success
        swarm-verify expect s 0{1..9} {10..20} --fresh
    ");
    let mut wait = sandbox.spawn("exec swarm-verify wait s --json");
    let work = |n| match n {
        1..=11 => GOOD,
        12..=14 => GOOD_SECOND_TIME,
        15 => "echo quota >&2; exit 7",
        16 => "swarm-signal s/.signals/16 --status fail --error \"tests red\"",
        17 => "true",
        18 => "touch $0",
        _ => "",
    };
    let launch = |n| start(&sandbox, &format!("{n:02}"), "--retries 1", work(n));
    let mut workers: Vec<_> = (1..=18).chain([20]).map(launch).collect();
    sandbox.ok(
        "echo short >19.md; swarm-signal s/.signals/19 --path 19.md --size 99 --status success",
    );
    let (slow, killed) = (workers.remove(0), workers.pop().unwrap());
    killed.signal(Signal::KILL);
    workers.into_iter().chain([killed]).for_each(|worker| drop(worker.finish()));

    assert!(states_now(&sandbox).starts_with("01=running 02=done") && wait.is_running());
    slow.finish();
    let verdict = wait.finish();
    let good: String = (1..=14).map(|n| format!("{n:02}=done ")).collect();
    let bad = "15=failed 16=failed 17=invalid 18=invalid 19=invalid 20=dead";
    assert_eq!((states(&verdict.stdout), verdict.code), (good + bad, 1));
    eventually("the killed worker's command has ended", || {
        !sandbox.sh("swarm-verify status s").stdout.contains("process group")
    });
    let text = sandbox.sh("swarm-verify status s ; swarm-verify missing s");
    assert_snapshot!(text, @"
    failed 15: exit status 7: quota (fix the cause, then run it again)
    failed 16: tests red (fix the cause, then run it again)
    invalid 17: names 17.md, which does not exist (run it again)
    invalid 18: names 18.md, which is empty (run it again)
    invalid 19: says 99 bytes, 19.md has 6 (check the output, then signal again)
    dead 20: its run was killed before it could write its signal file (run it again)
    incomplete: 14 done, 2 failed, 3 invalid, 1 dead (not awaited: 1 more with a signal file)
    20
    ");
}

#[test]
fn a_killed_wrapper_ends_a_wait_though_its_command_lives_on() {
    let sandbox = Sandbox::new();
    sandbox.ok("echo old >w.md; swarm-signal s/.signals/w --path w.md --status success");
    let worker = start(&sandbox, "w", "", "");
    let timed_out = sandbox.sh("swarm-verify wait s --timeout 50ms");
    assert_snapshot!(timed_out, @"
    running w: its run is alive (wait for it)
    incomplete: 0 done, 1 running
    [stderr] swarm-verify: timed out after 50ms, waiting for w
    [exit 124]
    ");
    let wait = sandbox.spawn("exec swarm-verify wait s --json");
    worker.signal(Signal::KILL);
    assert_eq!(states(&wait.finish().stdout), "w=dead");
    drop(worker);
    sandbox.ok("swarm-verify run s w --path w.md --allow-unchanged -- true; swarm-verify wait s");
    assert_eq!(
        sandbox.ok("ls -A s/.signals | xargs"),
        ".gitignore .roster .w.done.earlier w.done\n"
    );
}

#[test]
fn a_running_worker_outranks_its_own_signal_and_is_not_run_twice() {
    let sandbox = Sandbox::new();
    let worker = start(&sandbox, "w", "", "echo done >$0");
    sandbox
        .ok("swarm-signal s/.signals/w --path . --status success; swarm-verify expect s w --fresh");
    assert_eq!(states_now(&sandbox), "w=running");
    let second = sandbox.sh("swarm-verify run s w --path w.md -- echo twice");
    assert_eq!(
        second.to_string(),
        "[stderr] swarm-verify: worker w is running already\n[exit 1]\n"
    );
    assert_eq!((worker.finish().code, states_now(&sandbox)), (0, "w=done".into()));
}

#[test]
fn run_passes_output_and_status_through_and_signals_why_it_failed() {
    let ran = Sandbox::new().sh(r#"
        run() { swarm-verify run s "$1" --path out "${@:2}"; echo "[$?]"; }
        run a --retries 2 -- sh -c 'echo out; echo err >&2; exit 2'
        run b -- sh -c 'kill -9 $$'
        run c -- no-such-program
        run ../d -- true 2>/dev/null
        swarm-verify failures s
    "#);
    assert_snapshot!(ran, @"
    out
    out
    out
    [2]
    [137]
    [3]
    [3]
    a.fail: exit status 2: err
    b.fail: killed by SIGKILL
    c.fail: cannot run no-such-program: No such file or directory (os error 2)
    [stderr] err
    [stderr] err
    [stderr] err
    [stderr] swarm-verify: cannot run no-such-program: No such file or directory (os error 2)
    ");
}

#[test]
fn a_timeout_ends_the_whole_process_group() {
    let sandbox = Sandbox::new();
    // `cat` ends only when the last holder of the pipe has gone.
    let ran = sandbox.sh("
        swarm-verify run s w --path o --timeout 200ms -- sh -c 'sleep 600 & wait' | cat
        echo ${PIPESTATUS[0]}; swarm-verify failures s
    ");
    assert_eq!(
        ran.to_string(),
        "124\nw.fail: timed out\n[stderr] swarm-verify: worker w timed out\n"
    );
}

#[test]
fn a_signal_or_a_closed_terminal_ends_the_command_and_is_not_retried() {
    for (signal, code) in [(Signal::TERM, 143), (Signal::INT, 130), (Signal::HUP, 129)] {
        let sandbox = Sandbox::new();
        let mut worker = start(&sandbox, "w", "--retries 5", "");
        worker.signal(signal);
        eventually("the wrapper ends", || !worker.is_running());
        assert_eq!(worker.finish().code, code);
        assert_eq!(sandbox.ok("swarm-verify failures s"), "w.fail: cancelled\n");
    }
}

#[test]
fn a_thousand_workers_that_fare_alike_take_a_line() {
    let sandbox = Sandbox::new();
    for n in 1000..2000 {
        sandbox.write(&format!("good/{n}.md"), "ok");
        sandbox.write(&format!("good/.signals/{n}.done"), format!("path: {n}.md\nsize: 2\n"));
        sandbox.write(&format!("bad/.signals/{n}.fail"), "error: rate limit\n");
    }
    assert_snapshot!(sandbox.sh("swarm-verify status good; swarm-verify status bad --expected 1002"), @"
    complete: 1000 done
    failed 1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008, 1009 and 990 more: rate limit (fix the cause, then run it again)
    incomplete: 0 done, 1000 failed, 2 more expected
    [exit 1]
    ");
}

#[test]
fn a_wait_for_nobody_is_a_usage_error() {
    assert_snapshot!(Sandbox::new().sh("swarm-verify wait s"), @"
    [stderr] swarm-verify: nothing to wait for: name the workers, declare a roster, or give their number
    [exit 3]
    ");
}

#[test]
fn on_a_terminal_a_bar_gives_way_to_the_verdict() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    sandbox.ok("swarm-signal s/.signals/a --path . --status success");
    tmux.run("new-session -d -s w 'swarm-verify wait s a b; cat'");
    eventually("the bar is drawn", || {
        tmux.screen("w").starts_with("[============            ] 1/2")
    });
    sandbox.ok("swarm-signal s/.signals/b --path .. --status success");
    eventually("only the verdict is left", || tmux.screen("w") == "complete: 2 done");
}

#[test]
fn an_output_is_found_wherever_its_run_was_started() {
    let printed = Sandbox::new().ok("
        mkdir worktree; echo decoy >out.md
        (cd worktree; swarm-verify run ../s w.done --path out.md -- sh -c 'echo findings >out.md')
        swarm-verify status s w; swarm-verify paths s
    ");
    assert_eq!(printed, "complete: 1 done\nout.md\n");
}

#[test]
fn each_attempt_gets_the_whole_of_a_file_on_stdin() {
    let ran = Sandbox::new().sh("
        echo prompt >prompt.md
        swarm-verify run s w --path o --retries 1 -- sh -c 'cat; exit 1' <prompt.md
    ");
    assert_eq!(ran.to_string(), "prompt\nprompt\n[exit 1]\n");
}
