use insta::assert_snapshot;

use crate::sandbox::{Sandbox, eventually};
use crate::tmux::Tmux;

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
    invalid 09: names out/09.md, which does not exist (run it again)
    invalid 11: names out/11.md, which a failed attempt left (run it again)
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
    swarm-verify: cannot read stdin: it is over the limit of 200000 inputs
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
    missing never: no signal file (start it, or wait for it)
    incomplete: 0 done, 2 failed, 1 missing
    [exit 1]
    ");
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

#[test]
fn an_input_is_neither_run_by_a_shell_nor_overwritten_by_another_worker() {
    let sandbox = Sandbox::new();
    let code = sandbox.sh("swarm-verify map s a 'b;touch ran' -- sh -c 'echo {}'");
    assert!(code.code == 3 && code.stderr.contains("as code"), "{code}");
    let lost =
        sandbox.sh("echo 1 | tee a a.out; swarm-verify map s a a.out --stdout {}.out -- cat {}");
    assert!(lost.code == 3 && lost.stderr.contains("overwrite the input"), "{lost}");
    assert_eq!(sandbox.ok("ls | xargs"), "a a.out\n");
}
