//! What an attempt leaves behind: late output, processes, files and signals of its own.

use rustix::process::Signal;

use super::{await_line, is_alive, states_now};
use crate::sandbox::Sandbox;

/// Prints `late` once its parent has ended, as the `tee` of `exec > >(tee log)` may.
const LATE: &str =
    "(while ps -o stat= -p $$ | grep -qv Z; do :; done; echo late; echo late >o$1) &";

#[test]
fn what_a_background_process_prints_just_after_the_end_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("late.sh", format!("{LATE} exit $1"));
    sandbox.sh("swarm-verify map s 0 1 --path o{} -- sh late.sh {}");
    assert_eq!(states_now(&sandbox), "0=done 1=failed");
    assert_eq!(sandbox.ok("swarm-verify failures s"), "1.fail: exit status 1: late\n");
}

#[test]
fn a_change_of_mode_is_no_write_and_a_new_file_with_an_old_time_is() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"
        echo old >source; cp -p source copied
        swarm-verify map s half --path {} --retries 1 --backoff 0 -- sh -c '
            chmod u+w half && exit 0; echo half >half; exit 1'
        swarm-verify map s copied --path {} -- sh -c 'cp -p source new; mv new copied'
    "#);
    assert_eq!(states_now(&sandbox), "copied=done half=invalid");
}

#[test]
fn a_signal_of_the_commands_own_that_is_no_plain_success_fails_it_under_map_too() {
    let sandbox = Sandbox::new();
    sandbox.sh(r#"
        map() { swarm-verify map s $1 --path s/out/{} -- sh -c "echo x >s/out/$1; $2"; }
        map stray 'echo status: fail >s/stray.fail'
        map nested 'swarm-signal s/out/.signals/nested --path x --status fail'
        map broken 'echo {\"status\":\"failed\",} >s/.signals/broken.done'
        map sloppy 'echo {\"status\":\"done\",} >s/.signals/sloppy.done'
    "#);
    assert_eq!(states_now(&sandbox), "broken=failed nested=failed sloppy=failed stray=failed");
}

/// Runs a child as agents run their tools: in a login session of its own, without our descriptors.
const TOOL: &str = r#"
    for fd in $(ls /proc/$$/fd); do test $fd -le 2 -o $fd = 255 || eval "exec $fd>&-"; done
    setsid sh -c 'echo $$ >tool.pid; exec sleep 600' &>/dev/null & wait"#;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn a_tool_in_a_session_of_its_own_ends_with_its_attempt() {
    for signal in [Signal::TERM, Signal::KILL] {
        let sandbox = Sandbox::new();
        sandbox.write("tool.sh", TOOL);
        let run = sandbox.spawn("exec swarm-verify run s w --path o -- bash tool.sh >/dev/null");
        await_line(&sandbox, "tool.pid");
        sandbox.ok("until grep -q 'group.:[0-9]' s/.signals/.w.run; do sleep 0.01; done");
        run.signal(signal);
        run.finish();
        sandbox.ok("swarm-verify run s w --path o -- sh -c 'echo x >o'");
        assert!(!is_alive(&sandbox, "tool.pid"), "{signal:?}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /proc")]
fn no_retry_starts_beside_a_daemon_of_the_last_attempt() {
    let sandbox = Sandbox::new();
    let ran = sandbox.sh(r#"
        swarm-verify map s w --retries 1 --backoff 0 -- bash -c 'echo w >>starts
            setsid sh -c "echo \$\$ >daemon.pid; exec sleep 600" &>/dev/null &
            until test -s daemon.pid; do sleep 0.01; done; exit 1'
        kill $(cat daemon.pid)
    "#);
    assert!(ran.code == 0 && ran.stderr.contains("w was not retried"), "{ran}");
    assert_eq!(sandbox.read("starts"), "w\n");
}
