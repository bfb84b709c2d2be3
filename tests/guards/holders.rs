//! Kernel locks, and what `lock run` and `mutex run` have in common.

use std::fs::File;

use insta::assert_snapshot;
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::Signal;

use super::{COUNT, hold};
use crate::sandbox::{Sandbox, eventually};

const GUARDS: [&str; 3] = ["lock run f", "lock run f --kind fcntl", "mutex run m"];

fn try_once(sandbox: &Sandbox, guard: &str) -> i32 {
    sandbox.sh(&format!("sidewire {guard} --timeout 0 -- true")).code
}

#[test]
fn a_counter_under_a_kernel_lock_loses_no_update() {
    for guard in ["lock run f", "lock run f --kind fcntl --timeout 2m"] {
        let sandbox = Sandbox::new();
        sandbox.write("counter", "0");
        let script = format!("{COUNT} for i in 1 2 3; do sidewire {guard} -- bash -c count; done");
        assert!(sandbox.race(16, &script).iter().all(|racer| racer.to_string().is_empty()));
        assert_eq!(sandbox.read("counter"), "48\n");
    }
}

#[test]
fn each_kind_excludes_other_programs_of_its_family() {
    let sandbox = Sandbox::new();
    let (flocked, fcntled) = (File::create(sandbox.path("a")), File::create(sandbox.path("b")));
    flocked.as_ref().unwrap().lock().unwrap();
    fcntl_lock(fcntled.as_ref().unwrap(), FlockOperation::LockExclusive).unwrap();
    assert_eq!(try_once(&sandbox, "lock run a"), 124);
    assert_eq!(try_once(&sandbox, "lock run b --kind fcntl"), 124);
    if cfg!(target_os = "linux") {
        assert_eq!(try_once(&sandbox, "lock run b"), 0);
    }
}

#[test]
fn a_link_is_followed_only_where_nobody_else_could_have_put_it() {
    let ran = Sandbox::new().sh("
        mkdir -m 1777 open; mkdir -m 755 own
        for dir in $SIDEWIRE_TMP open own; do
            ln -s ~/target $dir/f; sidewire lock run $dir/f -- echo ran; ls ~
        done
    ");
    assert_snapshot!(ran, @"
    project
    project
    ran
    project
    target
    [stderr] sidewire: cannot lock /tmp/f: it is a symbolic link
    [stderr] sidewire: cannot lock open/f: it is a symbolic link
    ");
}

#[test]
fn shared_holders_admit_each_other_and_nobody_else() {
    let sandbox = Sandbox::new();
    for guard in &GUARDS[..2] {
        let reader = hold(&sandbox, &format!("{guard} --shared"));
        assert_eq!(try_once(&sandbox, &format!("{guard} --shared")), 0);
        assert_eq!(try_once(&sandbox, guard), 124);
        assert_eq!(reader.finish().code, 0);
    }
}

#[test]
fn the_command_keeps_the_lock_when_the_wrapper_alone_is_killed() {
    for guard in GUARDS {
        let sandbox = Sandbox::new();
        let mut holder = hold(&sandbox, guard);
        let work = holder.stdin();
        holder.signal(Signal::KILL);
        eventually("the wrapper has gone", || !holder.is_running());
        assert_eq!(try_once(&sandbox, guard), 124, "{guard}");
        drop(work);
        sandbox.ok(&format!("sidewire {guard} --timeout 1m -- true"));
    }
}

#[test]
fn a_signal_reaches_the_command_and_the_lock_is_released() {
    for (guard, (signal, code)) in
        GUARDS.iter().zip([(Signal::INT, 130), (Signal::TERM, 143)].repeat(2))
    {
        let sandbox = Sandbox::new();
        let mut holder = hold(&sandbox, guard);
        let _work = holder.stdin();
        holder.signal(signal);
        assert_eq!(holder.finish().code, code, "{guard}");
        assert_eq!(try_once(&sandbox, guard), 0);
    }
}

#[test]
fn the_command_gets_the_hooks_json_and_gives_the_exit_status() {
    let ran = Sandbox::new().sh(r#"
        for guard in 'lock run' 'mutex run' 'cache get --ttl 1h'; do
            echo '{"session_id": "s1"}' | sidewire $guard 'g-{session}' --hook -- sh -c 'cat; exit 2'
            echo $?
        done
        sidewire mutex run m -- no-such-program; echo $?
        ls . $SIDEWIRE_TMP
    "#);
    assert_snapshot!(ran, @r#"
    {"session_id": "s1"}
    2
    {"session_id": "s1"}
    2
    {"session_id": "s1"}
    2
    3
    .:
    g-s1

    /tmp:
    [stderr] sidewire: cannot run no-such-program: No such file or directory (os error 2)
    "#);
}

#[test]
fn a_holder_that_cannot_be_seen_keeps_its_mutex_for_its_own_stale_time() {
    let sandbox = Sandbox::new();
    let Some(container) = crate::container::Container::new(&sandbox) else { return };
    let mut holder =
        sandbox.spawn("sidewire mutex acquire ./m --pid $$ --stale 1h; echo held; cat");
    assert_eq!(holder.line(), "held");
    let taker = container.spawn("sidewire mutex run ./m --stale 0 --timeout 0 -- true");
    assert_eq!(taker.finish().code, 124);
}
