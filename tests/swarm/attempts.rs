//! What `run` makes of an attempt, and what it does between two.

use insta::assert_snapshot;
use rustix::process::Signal;

use super::{await_line, is_alive, states_now};
use crate::container::Container;
use crate::sandbox::{Sandbox, eventually};

#[test]
fn an_output_that_the_attempt_did_not_write_is_not_done() {
    let ran = Sandbox::new().sh(r#"
        exec 2>&1
        run() { swarm-verify run s "$1" --path "$1.md" "${@:2}"; } 2>/dev/null
        echo yesterday | tee old.md fresh.md spared.md same.md >/dev/null
        run old -- true
        swarm-verify expect s fresh --fresh; run fresh -- true; run fresh -- true
        run half --retries 1 -- sh -c 'test -e half.md || { echo half >half.md; exit 1; }'
        run later -- sh -c 'echo half >later.md; exit 1'; run later -- true; run later -- true
        run killed -- sh -c 'echo half >killed.md; kill -9 $PPID'; run killed -- true
        run spared -- false; run spared -- true
        run same -- sh -c 'echo yesterday >same.md'
        swarm-verify status s; swarm-verify status s old half --allow-unchanged
    "#);
    assert_snapshot!(ran, @"
    invalid fresh: names fresh.md, which this attempt did not write (run it again)
    invalid half: names half.md, which a failed attempt left (run it again)
    invalid killed: names killed.md, which a failed attempt left (run it again)
    invalid later: names later.md, which a failed attempt left (run it again)
    invalid old: names old.md, which this attempt did not write (run it again, or accept that with --allow-unchanged)
    invalid spared: names spared.md, which this attempt did not write (run it again, or accept that with --allow-unchanged)
    incomplete: 1 done, 6 invalid
    invalid half: names half.md, which a failed attempt left (run it again)
    incomplete: 1 done, 1 invalid (not awaited: 5 more with a signal file)
    [exit 1]
    ");
}

#[test]
fn a_directory_counts_as_written_if_anything_in_it_was() {
    let sandbox = Sandbox::new();
    sandbox.ok("
        mkdir -p a/deep b; echo 1 | tee a/deep/f b/f; swarm-verify expect s a b --fresh
        swarm-verify run s a --path a -- sh -c 'echo 2 >a/deep/f'; swarm-verify run s b --path b -- true || true
    ");
    assert_eq!(states_now(&sandbox), "a=done b=invalid");
}

#[test]
fn a_file_in_another_directory_is_not_the_output_wherever_the_question_is_asked() {
    let ran = Sandbox::new().sh(r#"
        mkdir sub; echo mine | tee ~/notes.md sub/notes.md >/dev/null
        swarm-verify run s ran --path notes.md -- true
        echo -e 'path: notes.md\nstatus: success' >s/.signals/typed.done
        swarm-verify run s good --path good.md -- sh -c 'echo findings >good.md'
        ask() { (cd "$1"; swarm-verify status "${@:2}" 2>/dev/null | tail -1 | cut -d'(' -f1); }
        ask . s ran typed; ask ~ project/s ran typed; ask sub ../s ran
        mv ~/project ~/moved; ask / ~/moved/s good
    "#);
    assert_snapshot!(ran.to_string().replace(" \n", "\n"), @"
    incomplete: 0 done, 2 invalid
    incomplete: 0 done, 2 invalid
    incomplete: 0 done, 1 invalid
    complete: 1 done
    [stderr] swarm-verify: warning: worker ran is invalid: names notes.md, which does not exist
    ");
}

#[test]
fn a_command_that_traps_sigterm_and_exits_0_has_failed_as_cancelled() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.spawn(
        r#"exec swarm-verify run s w --path o --retries 3 -- sh -c 'trap "exit 0" TERM; echo half >o; sleep 600 & echo up; wait'"#,
    );
    assert_eq!(run.line(), "up");
    run.signal(Signal::TERM);
    assert_eq!(run.finish().code, 143);
    assert_eq!(sandbox.ok("swarm-verify failures s"), "w.fail: cancelled\n");
}

#[test]
fn cancel_stops_a_run_and_also_what_a_killed_one_left() {
    for is_killed in [false, true] {
        let sandbox = Sandbox::new();
        let run = sandbox.spawn("exec swarm-verify run s w --path o --retries 3 -- sh -c 'echo $$ >w.pid; exec sleep 600'");
        await_line(&sandbox, "w.pid");
        if is_killed {
            run.signal(Signal::KILL);
        }
        assert_eq!(
            sandbox.ok("swarm-verify cancel s; swarm-verify failures s"),
            "cancelled w\nw.fail: cancelled\n"
        );
        assert!(!is_alive(&sandbox, "w.pid"));
        assert_eq!(run.finish().code, if is_killed { 137 } else { 143 });
    }
}

#[test]
fn a_signal_ends_a_back_off() {
    let sandbox = Sandbox::new();
    let run = sandbox.spawn("exec swarm-verify run s w --path o --retries 1 --backoff 1h -- false");
    eventually("it has failed once", || {
        sandbox.sh("swarm-verify logs s w").stdout.contains("status 1")
    });
    run.signal(Signal::TERM);
    assert_eq!(run.finish().code, 143);
    assert!(sandbox.ok("swarm-verify failures s").starts_with("w.fail: "));
}

/// Fails if the process in `old.pid` is still there, and otherwise writes the output.
const ALONE: &str = r#"sh -c '! ps -o stat= -p $(cat old.pid) | grep -qv Z && echo alone >o'"#;

#[test]
fn a_failed_attempt_s_background_process_is_ended_before_the_retry() {
    let sandbox = Sandbox::new();
    sandbox.write("second.sh", ALONE);
    sandbox.ok("swarm-verify run s w --path o --retries 1 -- sh -c '
        test -e old.pid && exec sh second.sh
        (trap \"\" TERM; exec sleep 600) & echo $! >old.pid; exit 1'");
    assert_eq!(states_now(&sandbox), "w=done");
}

#[test]
fn a_relaunch_first_ends_what_a_killed_run_left() {
    for (signal, script, before) in [
        (Signal::KILL, "echo $$ >old.pid; exec sleep 600", ""),
        (Signal::KILL, "echo $$ >old.pid; exec sleep 600", "swarm-verify expect s w --fresh"),
        (Signal::KILL, "sleep 600 & echo $! >old.pid; cat", ""),
        (Signal::KILL, "bash -c \"set -m; sleep 600 & echo \\$! >old.pid; wait\"", ""),
    ] {
        // Once the group's leader has gone, or has been left, only `/proc` can prove anything.
        if script.contains('&') && !cfg!(target_os = "linux") {
            continue;
        }
        let sandbox = Sandbox::new();
        let run = sandbox
            .spawn(&format!("exec swarm-verify run s w --path o -- sh -c '{script}' >/dev/null"));
        await_line(&sandbox, "old.pid");
        eventually("the group is recorded", || {
            sandbox.read("s/.signals/.w.run").contains(r#""group":"#)
                && !sandbox.read("s/.signals/.w.run").contains(r#""group":null"#)
        });
        run.signal(signal);
        run.finish();
        assert!(is_alive(&sandbox, "old.pid"));
        assert!(sandbox.sh("swarm-verify status s").stdout.contains("; process group "));
        sandbox.ok(&format!("{before}\nswarm-verify run s w --path o -- {ALONE}"));
    }
}

#[test]
fn a_group_in_another_pid_namespace_is_neither_named_nor_doubled() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let mut inside = container.host_name("box").spawn(
        r#"swarm-verify run s w --path o -- sleep 600 & run=$!
           until grep -qs '"group":[0-9]' s/.signals/.w.run; do sleep 0.01; done
           echo up; until test -e kill; do sleep 0.01; done; kill -9 $run; wait; echo killed; cat"#,
    );
    assert_eq!(inside.line(), "up");
    let status = || sandbox.sh("swarm-verify status s | head -1").stdout;
    assert_eq!(status(), "running w: its run is alive on box (wait for it)\n");
    sandbox.write("kill", "");
    assert_eq!(inside.line(), "killed");
    assert_eq!(
        status(),
        "dead w: its run on box was killed before it could write its signal file (run it again)\n"
    );

    let relaunch = || sandbox.sh("swarm-verify run s w --path o -- sh -c 'echo findings >o'");
    assert_snapshot!(relaunch(), @"
    [stderr] swarm-verify: worker w may still be running: a process of its last attempt still runs on box; end that, or if it is harmless remove s/.signals/.w.run
    [exit 1]
    ");
    drop(inside);
    eventually("the container has gone", || relaunch().code == 0);
}

#[test]
fn a_stderr_that_nobody_reads_delays_neither_the_timeout_nor_sigterm() {
    let sandbox = Sandbox::new();
    let flood = "-- sh -c 'head -c 70000 /dev/zero >&2; echo up; exec yes >&2' 2>&3";
    let start = |flags| format!("exec 3<>fifo; exec swarm-verify run s w --path o {flags} {flood}");
    sandbox.ok("mkfifo fifo");
    assert_eq!(sandbox.sh(&start("--timeout 300ms")).code, 124);
    let mut run = sandbox.spawn(&start(""));
    assert_eq!(run.line(), "up");
    run.signal(Signal::TERM);
    assert_eq!(run.finish().code, 143);
}

#[test]
fn the_reason_is_the_error_that_an_agent_printed_on_stdout() {
    let printed = Sandbox::new().ok(r#"
        fail() { swarm-verify run s $1 --path o -- sh -c 'echo "$0"; echo "$1" >&2; exit 1' "$2" "$3" &>/dev/null || true; }
        fail claude 'API Error: 400 no such model' ''
        fail codex '{"type":"turn.failed","error":{"message":"usage limit"}}' 'Reading stdin...'
        fail wide '' "$(printf '€%.0s' {1..1000})"
        swarm-verify failures s | cut -c1-60 | head -2; grep -c 'status 1:\\n€€' s/.signals/wide.fail
    "#);
    assert_snapshot!(printed, @"
    claude.fail: exit status 1: API Error: 400 no such model
    codex.fail: exit status 1: usage limit
    1
    ");
}

#[test]
fn each_attempt_gets_the_same_piped_prompt_up_to_a_limit() {
    let ran = Sandbox::new().sh("
        echo prompt | swarm-verify run s w --path o --retries 1 -- sh -c 'cat; exit 1'
        ulimit -d 100000
        head -c 120000000 /dev/zero | swarm-verify run s w --path o --retries 1 -- sh -c 'wc -c | xargs; exit 1'
    ");
    assert_snapshot!(ran, @"
    prompt
    prompt
    120000000
    [stderr] swarm-verify: warning: worker w was not retried: its input is over 16 MiB; give it as a file
    [exit 1]
    ");
}

#[test]
fn files_of_a_build_or_of_a_nested_session_are_neither_moved_nor_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("s/out/build.done", "");
    sandbox.write("s/inner/.signals/build.fail", "status: fail\n");
    sandbox.ok("swarm-verify expect s build --fresh");
    assert_eq!(states_now(&sandbox), "build=missing");
    sandbox.ok("swarm-verify run s build --path o -- sh -c 'echo findings >o'");
    assert_eq!(states_now(&sandbox), "build=done");
    sandbox.ok("ls s/out/build.done s/inner/.signals/build.fail");

    sandbox.ok(
        "swarm-verify expect s build --fresh; echo status: blocked >s/inner/.signals/build.fail",
    );
    assert_eq!(states_now(&sandbox), "build=failed");
}

#[test]
fn a_roster_that_runs_out_of_room_gains_no_part_of_a_name() {
    let sandbox = Sandbox::new();
    sandbox.write("s/.signals/.roster", format!("first{}\n", " ".repeat(1014)));
    assert_eq!(sandbox.sh("trap '' XFSZ; ulimit -f 1; swarm-verify expect s worker-373").code, 3);
    assert_eq!(states_now(&sandbox), "first=missing");
}

#[test]
fn racing_additions_to_a_roster_are_all_kept() {
    let sandbox = Sandbox::new();
    let racers =
        sandbox.race(6, "for i in 1 2 3 4 5; do swarm-verify expect s w$N-$i || exit; done");
    assert!(racers.iter().all(|racer| racer.code == 0), "{racers:?}");
    assert_eq!(sandbox.read("s/.signals/.roster").lines().count(), 30);
}

#[test]
fn stdout_becomes_the_output_only_when_its_attempt_passes_the_check() {
    let ran = Sandbox::new().sh(r#"
        mkdir out; echo old >out/w.json
        run() { swarm-verify run s w --stdout out/w.json --check 'grep -q 3 "$SIDEWIRE_OUTPUT" || { echo junk; false; }' "$@" -- sh -c 'echo try $SIDEWIRE_ATTEMPT'; echo "[$?]"; }
        run --retries 1; cat out/w.json
        run --retries 5 --backoff 1ms; cat out/w.json; ls -A out
        swarm-verify status s --strict; swarm-verify logs s w | cut -d, -f1 | head -6
    "#);
    assert_snapshot!(ran, @"
    [1]
    old
    [0]
    try 3
    w.json
    complete: 1 done
    --- attempt 1
    try 1
    --- exit status 0
    --- check of attempt 1
    junk
    --- exit status 1
    [stderr] swarm-verify: warning: worker w is failed: its check failed: exit status 1: junk
    ");
}

#[test]
fn a_mistyped_command_and_the_action_that_is_left_out_are_explained() {
    let sandbox = Sandbox::new();
    let typo = sandbox.sh("swarm-verify stauts s --strict");
    assert!(
        typo.code == 3 && typo.stderr.contains("'stauts'") && typo.stderr.contains("'status'"),
        "{typo}"
    );
    let gate = sandbox.sh("swarm-verify s --action gate");
    assert!(gate.code == 3 && gate.stderr.contains("gate is left out"), "{gate}");
}

#[test]
fn an_attempt_that_is_rejected_before_its_check_is_never_done() {
    let ran = Sandbox::new().sh(r#"
        junk='echo junk >"$SIDEWIRE_OUTPUT"'
        {
            swarm-verify map s mapped --stdout 'o/{name}' --check false -- sh -c "$junk"
            swarm-verify run s ran --stdout o/ran --check false -- sh -c "$junk"
            swarm-verify map s empty --path {} --check false -- touch {}
            swarm-verify map s folder --path {} -- mkdir {}
            swarm-verify map s allowed --path {} --allow-empty -- mkdir {}
            swarm-verify run s plain --path plain -- mkdir plain
        } &>/dev/null
        swarm-verify status s --allow-empty
    "#);
    assert_snapshot!(ran, @"
    failed mapped, ran: its stdout is empty; for a command that writes its output, use --path (fix the cause, then run it again)
    invalid empty: names empty, which is empty (run it again)
    invalid folder: names folder, in which this attempt wrote nothing (run it again)
    incomplete: 2 done, 2 failed, 2 invalid
    [exit 1]
    ");
}

#[test]
fn a_command_s_own_success_does_not_stand_in_for_a_check_that_never_ran() {
    let sandbox = Sandbox::new();
    sandbox.sh("swarm-verify map s a --path o --check false -- sh -c '
        echo junk >o; swarm-signal s/.signals/a --path o --status success
        until grep -q \"group.:[0-9]\" s/.signals/.a.run; do sleep 0.01; done
        kill -9 $PPID; exec sleep 600'");
    assert_eq!(states_now(&sandbox), "a=dead");
    sandbox.ok("swarm-verify cancel s");
    assert_eq!(states_now(&sandbox), "a=failed");
}
