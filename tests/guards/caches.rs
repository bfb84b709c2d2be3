use insta::assert_snapshot;
use rustix::process::Signal;

use super::MAKE_OLD;
use crate::sandbox::{Sandbox, eventually};

#[test]
fn a_miss_runs_its_command_once_for_sixteen_callers() {
    let sandbox = Sandbox::new();
    for round in 1..=5 {
        let get = format!("sidewire cache get c --ttl 1h -- sh -c 'echo >>runs; echo {round}'");
        for caller in sandbox.race(16, &get) {
            assert_eq!(caller.to_string(), format!("{round}\n"));
        }
        assert_eq!(sandbox.read("runs").len(), round);
        sandbox.ok(&format!("{MAKE_OLD} $SIDEWIRE_TMP/c"));
    }
}

#[test]
fn the_file_is_the_output_of_a_success_and_nothing_else() {
    let ran = Sandbox::new().sh(r#"
        get() { sidewire cache get c.cache --ttl 1h -- "$@"; }
        get sh -c 'echo half; echo broke >&2; exit 7'; echo $?
        get printf 'a\0\377\r' | cmp - <(printf 'a\0\377\r')
        get false | cmp - $SIDEWIRE_TMP/c.cache
        echo 'from the shell' >$SIDEWIRE_TMP/c.cache; get false
        sidewire cache clear '*.cache'; get echo again
    "#);
    assert_snapshot!(ran, @"
    half
    7
    from the shell
    again
    [stderr] broke
    ");
}

#[test]
fn a_caller_waits_for_the_filler_and_takes_over_if_it_is_stopped() {
    let sandbox = Sandbox::new();
    let get = "sidewire cache get c --ttl 1h";
    let fill = "trap exit TERM; echo half; touch started; while :; do sleep 0.01; done";
    for signal in [Signal::TERM, Signal::KILL] {
        let filler = sandbox.spawn(&format!("exec {get} -- sh -c '{fill}'"));
        eventually("the command runs", || sandbox.path("started").exists());
        assert_eq!(sandbox.sh(&format!("{get} --timeout 0 -- echo whole")).code, 124);
        filler.signal(signal);
        assert_eq!(
            sandbox.ok(&format!("{get} -- echo whole; rm started $SIDEWIRE_TMP/c")),
            "whole\n"
        );
    }
}

#[test]
fn output_that_comes_after_the_command_has_ended_is_kept_too() {
    let get = "sidewire cache get c --ttl 1h --";
    let late = "echo one; (sleep 0.3; echo two) &";
    let seen = Sandbox::new().ok(&format!("{get} sh -c '{late}'; {get} false"));
    assert_eq!(seen, "one\ntwo\none\ntwo\n");
}
