//! `map` beside cancels, kills and other maps.

use rustix::process::Signal;

use super::{await_line, is_alive, starts, states, states_now};
use crate::container::Container;
use crate::sandbox::{Process, Sandbox};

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
fn a_command_that_asks_on_the_terminal_is_ended_with_that_cause() {
    let sandbox = Sandbox::new();
    let Some(tmux) = crate::tmux::Tmux::start(&sandbox) else { return };
    sandbox.write("ask", "read -r secret < /dev/tty");
    tmux.run("new -d 'bash --norc'");
    tmux.run("send-keys 'swarm-verify map s x -- sh ask > said; touch ended' Enter");
    crate::sandbox::eventually("the map ends", || sandbox.path("ended").exists());
    assert!(sandbox.read("said").contains("it asked on the terminal"), "{}", sandbox.read("said"));
}
