use insta::assert_snapshot;
use rustix::process::Signal;

use super::{await_line, is_alive, states, states_now};
use crate::container::Container;
use crate::sandbox::{Process, Sandbox, eventually};
use crate::tmux::Tmux;

/// Notes its start in `starts`, and finishes once there is a file `go`.
const GATED: &str = "-- sh -c 'echo $0 >>starts; echo $$ >$0.pid; until test -e go; do sleep 0.02; done; echo $0' {}";

/// Starts a map of gated jobs, two at a time, and returns when `a` and `b` run.
fn start_gated(sandbox: &Sandbox, inputs: &str) -> Process {
    let map =
        sandbox.spawn(&format!("exec swarm-verify map s {inputs} -j 2 --stdout {{}}.md {GATED}"));
    await_line(sandbox, "a.pid");
    await_line(sandbox, "b.pid");
    map
}

fn starts(sandbox: &Sandbox) -> String {
    sandbox.ok("sort starts | xargs").trim().to_owned()
}

#[test]
fn forty_inputs_end_in_the_right_states_with_at_most_six_alive() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "job.sh",
        r#"
        touch alive/$1; trap 'rm alive/$1' EXIT; trap 'exit 1' TERM; ls alive | wc -l >>counts
        case $1:$SIDEWIRE_ATTEMPT in
            03:1|04:1|05:*) echo 'API Error: 429 rate limit'; exit 1 ;;
            06:*) sleep 600 & wait ;;
            07:*|08:1) echo junk >"$SIDEWIRE_OUTPUT" ;;
            09:*|10:1) ;;
            11:1) echo good >"$SIDEWIRE_OUTPUT"; exit 1 ;;
            11:2) ;;
            *) sleep 0.05; echo good >"$SIDEWIRE_OUTPUT" ;;
        esac
    "#,
    );
    let ran = sandbox.sh(r#"
        mkdir alive
        swarm-verify map s {01..40} -j 6 --path 'out/{name}.md' --check 'grep -q good "$SIDEWIRE_OUTPUT"' \
            --timeout 5s --retries 1 --backoff 10ms -- sh job.sh {}
    "#);
    assert_snapshot!(ran, @"
    failed 05: exit status 1: API Error: 429 rate limit (fix the cause, then run it again)
    failed 06: timed out (fix the cause, then run it again)
    failed 07: its check failed: exit status 1 (fix the cause, then run it again)
    invalid 09: claims out/09.md, which does not exist (run it again)
    invalid 11: claims out/11.md, which a failed attempt left (run it again)
    incomplete: 35 done, 3 failed, 2 invalid
    [exit 1]
    ");
    assert_eq!(sandbox.sh("swarm-verify status s --strict").to_string(), ran.to_string());
    let most = sandbox.read("counts").lines().map(|n| n.trim().parse::<u8>().unwrap()).max();
    assert!(matches!(most, Some(2..=6)), "{most:?}");
}

#[test]
fn any_bytes_in_an_input_reach_the_command_intact() {
    let sandbox = Sandbox::new();
    let inputs: [&[u8]; 7] =
        [b"a b", b"it's \"q\"", b"two\nlines", b"-rf", b"caf\xe9", b"{name}", b"$(touch x)"];
    sandbox.write("list", inputs.join(&0));
    sandbox.ok("swarm-verify map s --inputs list --stdout 'out/{name}' -- printf %s {}");
    let outputs = std::fs::read_dir(sandbox.path("out")).unwrap();
    let mut outputs: Vec<_> =
        outputs.map(|file| std::fs::read(file.unwrap().path()).unwrap()).collect();
    outputs.sort_by_key(|bytes| inputs.iter().position(|input| input == bytes));
    assert_eq!(outputs, inputs);

    if cfg!(target_os = "linux") {
        let verdict = sandbox
            .ok(r"swarm-verify map t $'caf\xe9' --stdout {}.md -- echo x; cat $'caf\xe9.md'");
        assert_eq!(verdict, "complete: 1 done\nx\n");
    }
}

#[test]
fn the_same_command_again_runs_only_what_is_not_done_or_has_changed() {
    let ran = Sandbox::new().sh(r#"
        mkdir p; for n in kept edited lost failing; do echo $n >p/$n.txt; done
        map() { swarm-verify map s p/* -j 1 --stdin --stdout 'out/{name}.md' "$@" -- sh -c 'echo $SIDEWIRE_WORKER >>starts; grep -v failing'; }
        map | tail -1; rm starts
        touch p/kept.txt; echo more >>p/edited.txt; rm out/lost.md; echo fixed >p/failing.txt
        map --dry-run | cut -d: -f1; map; map; cat starts out/edited.md
    "#);
    assert_snapshot!(ran, @"
    incomplete: 3 done, 1 failed
    redo edited
    run failing
    skip kept
    run lost
    complete: 4 done
    complete: 4 done
    edited
    failing
    lost
    edited
    more
    ");
}

#[test]
fn with_no_output_asked_for_exit_0_is_enough_and_editing_the_input_is_no_change() {
    let ran = Sandbox::new().sh(r#"
        echo code >a.rs
        for _ in 1 2; do SIDEWIRE_OUTPUT=outer swarm-verify map s a.rs -- sh -c 'echo "edit$SIDEWIRE_OUTPUT" >>"$0"' {}; done
        swarm-verify status s --strict; cat a.rs
    "#);
    assert_eq!(ran.to_string(), format!("{}code\nedit\n", "complete: 1 done\n".repeat(3)));
}

#[test]
fn a_dry_run_and_a_refusal_change_nothing() {
    let ran = Sandbox::new().sh(r#"
        exec 2>&1
        printf '\xef\xbb\xbfa b\r\n\r\nc\r\nc\r\n' | swarm-verify map s --inputs - --dry-run --path {name}.md -- echo {}
        swarm-verify map s a b --stdout same.md -- true
        swarm-verify map s absent.md --stdin -- true
        swarm-verify map s --inputs /dev/null -- true
        (ulimit -d 200000; swarm-verify map s --inputs /dev/zero -- true; seq 300000 | swarm-verify map s --inputs - -- true)
        echo "[$?]"; ls
    "#);
    assert_snapshot!(ran, @r#"
    swarm-verify: warning: "c" is given again, and is run once
    run a_b: echo 'a b' (output a_b.md)
    run c: echo c (output c.md)
    swarm-verify: workers a and b would both write same.md: put {name} in the path
    swarm-verify: cannot give "absent.md" to stdin: it is not a file
    swarm-verify: nothing to run: there are no inputs
    swarm-verify: cannot read /dev/zero: it is over the limit of 67108864 bytes
    swarm-verify: the list of inputs is over the limit of 200000
    [3]
    "#);
}

#[test]
fn a_flood_of_output_costs_little_memory_and_a_bounded_log() {
    let sandbox = Sandbox::new();
    sandbox.ok("ulimit -d 100000; swarm-verify map s a -- sh -c 'head -c 120000000 /dev/zero >&2'");
    assert!(sandbox.path("s/.logs/a.log").metadata().unwrap().len() < (4 << 20) + 500);
}

#[test]
fn a_low_limit_on_open_files_is_raised_or_else_fewer_run_at_a_time() {
    // No job ends until all have started.
    let ran = Sandbox::new().sh("
        ulimit -Sn 64
        swarm-verify map s {1..12} -j 12 -- sh -c 'echo >>up; until test $(wc -l <up) = 12; do sleep 0.05; done'
        ulimit -Hn 64; swarm-verify map t {1..12} -j 12 -- sleep 0.02
    ");
    assert_snapshot!(ran, @"
    complete: 12 done
    complete: 12 done
    [stderr] swarm-verify: warning: running 2 at a time, as only 64 files may be open (ulimit -n)
    ");
}

#[test]
fn a_rate_limit_holds_back_new_starts_and_another_failure_does_not() {
    let sandbox = Sandbox::new();
    let map = |session, error| {
        format!(
            "exec swarm-verify map {session} a b -j 1 --backoff 1h -- sh -c 'echo {error} >&2; false'"
        )
    };
    assert!(sandbox.sh(&map("t", "tests red")).stdout.ends_with("2 failed\n"));
    let held = sandbox.spawn(&map("s", "Too Many Requests"));
    eventually("a has failed", || sandbox.path("s/.signals/a.fail").exists());
    assert_eq!(sandbox.sh("swarm-verify wait s --timeout 300ms").code, 124);
    sandbox.ok("swarm-verify cancel s");
    assert!(held.finish().stdout.ends_with("0 done, 1 failed, 1 missing\n"));
}

#[test]
fn fail_fast_cancels_the_rest() {
    let ran = Sandbox::new().sh("
        swarm-verify map s slow bad never -j 2 --fail-fast -- sh -c '
            test $0 = slow && touch up && exec sleep 600; until test -e up; do sleep 0.01; done; false' {}
    ");
    assert_snapshot!(ran, @"
    failed bad: exit status 1 (fix the cause, then run it again)
    failed slow: cancelled (fix the cause, then run it again)
    missing never: no signal (start it, or wait for it)
    incomplete: 0 done, 2 failed, 1 missing
    [exit 1]
    ");
}

#[test]
fn a_signal_or_a_cancel_ends_every_group_and_leaves_a_session_that_resumes() {
    for (signal, code) in [(Some(Signal::INT), 130), (Some(Signal::HUP), 129), (None, 1)] {
        let sandbox = Sandbox::new();
        let map = start_gated(&sandbox, "a b c");
        match signal {
            Some(signal) => map.signal(signal),
            None => assert!(sandbox.ok("swarm-verify cancel s").starts_with("cancelled a")),
        }
        assert_eq!(map.finish().code, code);
        assert!(!is_alive(&sandbox, "a.pid") && !is_alive(&sandbox, "b.pid"));
        assert_eq!(states_now(&sandbox), "a=failed b=failed c=missing");
        sandbox.ok(&format!("touch go; swarm-verify map s a b c --stdout {{}}.md {GATED}"));
    }
}

#[test]
fn cancelling_some_workers_leaves_the_others_to_finish() {
    let sandbox = Sandbox::new();
    let map = start_gated(&sandbox, "a b c d");
    assert_eq!(
        sandbox.ok("swarm-verify cancel s c; swarm-verify cancel s a"),
        "cancelled c\ncancelled a\n"
    );
    assert_eq!(sandbox.sh("swarm-verify cancel s typo").code, 1);
    sandbox.write("go", "");
    assert_eq!(map.finish().code, 1);
    assert_eq!(states_now(&sandbox), "a=failed b=done c=failed d=done");
    assert_eq!(starts(&sandbox), "a b d");
}

#[test]
fn the_attempts_of_a_killed_map_are_finished_awaited_and_counted_towards_the_limit() {
    let sandbox = Sandbox::new();
    let killed = start_gated(&sandbox, "a b c");
    killed.signal(Signal::KILL);
    killed.finish();
    let again = start_gated(&sandbox, "a b c");
    assert_eq!(sandbox.sh("swarm-verify wait s c --timeout 500ms").code, 124);
    assert_eq!(states_now(&sandbox), "a=running b=running c=missing");
    sandbox.write("go", "");
    assert_eq!(again.finish().to_string(), "complete: 3 done\n");
    assert_eq!(starts(&sandbox), "a b c");
}

#[test]
fn if_the_supervisor_is_killed_too_the_next_map_ends_its_attempts_and_repeats_them() {
    let sandbox = Sandbox::new();
    let killed = start_gated(&sandbox, "a b");
    sandbox.ok(r#"
        until ! grep -q '"group":null' s/.signals/.[ab].run; do sleep 0.01; done
        kill -9 $(ps -o ppid= -p $(cat a.pid)); mv a.pid old.pid
    "#);
    assert_eq!(killed.finish().code, 137);
    assert_eq!(states_now(&sandbox), "a=dead b=dead");
    let again = start_gated(&sandbox, "a b");
    assert!(!is_alive(&sandbox, "old.pid"));
    sandbox.write("go", "");
    assert_eq!(again.finish().code, 0);
    assert_eq!(sandbox.ok("ls -A | grep -c sidewire-tmp || true"), "0\n");
}

#[test]
fn several_maps_share_the_work_and_repeat_neither_a_success_nor_a_failure() {
    let sandbox = Sandbox::new();
    // No job ends until three run, which takes all three maps.
    let job =
        "echo $0 >>starts; until test $(wc -l <starts) -ge 3; do sleep 0.01; done; test $0 != 17";
    let maps = sandbox
        .race(3, &format!("swarm-verify map s {{10..39}} -j 1 --json -- sh -c '{job}' {{}}"));
    assert_eq!(starts(&sandbox), sandbox.ok("echo {10..39}").trim());
    for map in maps {
        assert_eq!((map.code, states(&map.stdout)), (1, states_now(&sandbox)));
    }
}

#[test]
fn a_worker_on_another_host_is_located_followed_and_cancelled() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    sandbox.ok("swarm-verify expect s a");
    let mut logs = sandbox.spawn("exec swarm-verify logs s a --follow");
    let map =
        container.host_name("box").spawn("swarm-verify map s a -- sh -c 'echo hello; sleep 600'");
    assert!(logs.line().ends_with(", on box"));
    assert_eq!(logs.line(), "hello");
    assert!(sandbox.sh("swarm-verify status s --json").stdout.contains(r#""host":"box""#));
    assert_eq!(sandbox.ok("swarm-verify cancel s"), "cancelled a\n");
    assert_eq!((map.finish().code, logs.finish().to_string()), (1, "--- cancelled\n".into()));
}

#[test]
fn on_a_terminal_a_bar_shows_the_time_left_and_ctrl_c_gives_the_verdict() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    sandbox.write("map.sh", "trap : INT; swarm-verify map s 0.3 600 -- sleep {}; cat");
    tmux.run("new-session -d -s m 'sh map.sh'");
    eventually("the bar is drawn", || {
        let screen = tmux.screen("m");
        screen.contains("] 1/2 ") && screen.ends_with(" left  1 done, 1 running")
    });
    tmux.run("send-keys -t m C-c");
    eventually("the verdict is shown", || {
        tmux.screen("m").ends_with("incomplete: 1 done, 1 failed")
    });
}

#[test]
fn a_worker_that_is_done_with_another_output_is_run_and_one_with_this_output_is_not() {
    let ran = Sandbox::new().sh(r#"
        mkdir o; echo x >typed.md
        swarm-verify run s other --path old.md -- sh -c 'echo x >old.md'
        swarm-verify run s same --path ./o/same.md -- sh -c 'echo x >o/same.md'
        swarm-signal s/.signals/typed --path typed.md --status success >/dev/null
        swarm-verify map s other same typed --path 'o/{name}.md' --json -- false
    "#);
    assert_eq!(states(&ran.stdout), "other=failed same=done typed=failed");
}

#[test]
fn a_worker_is_skipped_only_if_it_has_passed_this_check() {
    let sandbox = Sandbox::new();
    let map = |check: &str| {
        let map =
            format!("swarm-verify map s a --stdout o {check} -- sh -c 'echo a | tee -a starts'");
        (sandbox.sh(&map).code, starts(&sandbox).matches('a').count())
    };
    let checks = ["", "--check true", "--check true", "", "--check false"];
    assert_eq!(checks.map(map), [(0, 1), (0, 2), (0, 2), (0, 2), (1, 3)]);
}

#[test]
fn an_input_that_the_command_makes_or_moves_is_run_once() {
    let printed = Sandbox::new().ok(r#"
        mkdir done; echo 1 >c.md
        for _ in 1 2; do
            swarm-verify map s docs/a.md docs/b.md --path {} -- sh -c 'echo $0 | tee -a starts >$0' {}
            swarm-verify map t c.md --stdin -- mv {} done/
        done
        swarm-verify status s; wc -l <starts | xargs
    "#);
    assert_eq!(printed, "complete: 2 done\ncomplete: 1 done\n".repeat(2) + "complete: 2 done\n2\n");
}

#[test]
fn an_input_keeps_its_name_and_a_newcomer_does_not_get_it() {
    let printed = Sandbox::new().ok("
        mkdir a b; echo a >a/api.md; echo b >b/api.md
        map() { swarm-verify map s \"$@\" --stdin --stdout 'o/{name}.md' -- tee -a starts; }
        map a/api.md; cp -r s before
        map b/api.md --dry-run; diff -r s before
        map b/api.md; map ./[ab]/api.md; swarm-verify status s; cat o/api.md starts
    ");
    assert_snapshot!(printed, @"
    complete: 1 done
    run api-da8675: tee -a starts (output o/api-da8675.md)
    complete: 1 done (not awaited: 1 more with a signal)
    complete: 2 done
    complete: 2 done
    a
    a
    b
    ");
}

#[test]
fn racing_maps_give_like_inputs_different_names() {
    let sandbox = Sandbox::new();
    let map =
        "mkdir $N; echo $N >$N/api.md; swarm-verify map s $N/api.md --stdout o/{name} -- cat {}";
    assert!(sandbox.race(6, map).iter().all(|racer| racer.code == 0));
    assert_eq!(sandbox.ok("sort o/* | xargs"), sandbox.ok("sort */api.md | xargs"));
}

#[test]
fn names_that_a_later_release_recorded_are_refused_and_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("s/.signals/.inputs", r#"{"version":2}"#);
    assert!(sandbox.sh("swarm-verify map s a -- true").stderr.contains("needs a newer sidewire"));
    assert_eq!(sandbox.read("s/.signals/.inputs"), r#"{"version":2}"#);
}

#[test]
fn a_command_s_edit_of_its_input_is_no_change_and_an_input_that_it_never_gets_is_pointed_out() {
    let ran = Sandbox::new().sh(r#"
        exec 2>&1; echo code >a.rs
        for _ in 1 2; do swarm-verify map s a.rs --stdout o -- sh -c 'echo edit | tee -a $0' {}; done
        cat a.rs; swarm-verify map t a.rs -- cat
    "#);
    assert_snapshot!(ran, @"
    swarm-verify: warning: a.rs: it changed while its worker ran, which is taken for that worker's own edit
    complete: 1 done
    complete: 1 done
    code
    edit
    swarm-verify: warning: the command is not given its input file: put {} in it, or use --stdin
    complete: 1 done
    ");
}

#[test]
fn a_terminal_stops_neither_the_verdict_nor_a_refusal_to_read_it() {
    let sandbox = Sandbox::new();
    let Some(tmux) = Tmux::start(&sandbox) else { return };
    let script = "stty tostop; swarm-verify map s --inputs /dev/stdin -- echo {}; swarm-verify map s a -- true; cat";
    sandbox.write("map.sh", script);
    tmux.run("new-session -d -s m 'sh map.sh'");
    eventually("both have ended", || {
        let screen = tmux.screen("m");
        screen.contains("which is a terminal") && screen.ends_with("complete: 1 done")
    });
}

#[test]
fn an_input_that_looks_like_a_flag_gets_no_tip_that_would_make_it_the_command() {
    let ran = Sandbox::new().sh("swarm-verify map s -x -- echo");
    assert!(ran.code == 3 && ran.stderr.contains("'-x'") && !ran.stderr.contains("tip"), "{ran}");
}
