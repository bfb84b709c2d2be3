use std::fs;
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::Value;

use super::{COUNT, MAKE_OLD, hold, stall_at, stampede};
use crate::container::{Container, REUSE_PID};
use crate::sandbox::{Sandbox, eventually};

/// Has 16 processes count under the mutex, in rounds that each start with what `abandon` leaves.
#[track_caller]
fn assert_takers_never_overlap(abandon: impl Fn(&Sandbox)) {
    let sandbox = Sandbox::new();
    sandbox.write("counter", "0");
    for _ in 0..5 {
        abandon(&sandbox);
        let take = "mutex run m --timeout 2m --stale 1h -- bash -c count";
        let takers = stampede(&sandbox, COUNT, take, stall_at(&sandbox, "/tmp/m"));
        takers.iter().for_each(|taker| assert_eq!(taker.to_string(), ""));
    }
    assert_eq!(sandbox.read("counter"), "80\n");
    assert!(!sandbox.path("/tmp/m").exists());
}

#[test]
fn takers_of_an_ownerless_mutex_never_overlap() {
    assert_takers_never_overlap(|sandbox| {
        sandbox.ok(&format!("cd $SIDEWIRE_TMP; mkdir m; {MAKE_OLD} m"));
    });
}

#[test]
fn takers_of_a_killed_owners_mutex_never_overlap() {
    assert_takers_never_overlap(|sandbox| drop(hold(sandbox, "mutex run m")));
}

#[test]
fn a_mkdir_loop_and_mutex_run_exclude_each_other() {
    let sandbox = Sandbox::new();
    sandbox.write("counter", "0");
    let script = format!(
        "{COUNT} for i in 1 2 3 4; do
            if ((N % 2)); then sidewire mutex run m --timeout 2m --stale 1h -- bash -c count; continue; fi
            until mkdir $SIDEWIRE_TMP/m 2>/dev/null; do sleep 0.01; done
            count; rmdir $SIDEWIRE_TMP/m
        done"
    );
    sandbox.race(16, &script).iter().for_each(|racer| assert_eq!(racer.to_string(), ""));
    assert_eq!(sandbox.read("counter"), "64\n");
}

#[test]
fn a_slow_holder_keeps_its_lock_from_us_and_from_the_shell() {
    let sandbox = Sandbox::new();
    let holder = hold(&sandbox, "mutex run m");
    let age = || sandbox.path("/tmp/m").metadata().unwrap().modified().unwrap().elapsed();
    for _ in 0..2 {
        let take = "sidewire mutex run m --stale 0 --timeout 20ms -- true";
        assert_eq!(sandbox.sh(&format!("{MAKE_OLD} $SIDEWIRE_TMP/m; {take}")).code, 124);
        // The shell goes by age alone, and removes a lock that is over five seconds old.
        eventually("it is refreshed", || age().is_ok_and(|age| age < Duration::from_secs(5)));
    }
    assert_eq!(holder.finish().to_string(), "");
}

#[test]
fn a_robbed_holder_fails_and_leaves_the_new_lock_alone() {
    let sandbox = Sandbox::new();
    let robbed = hold(&sandbox, "mutex run m");
    sandbox.ok("rm -r $SIDEWIRE_TMP/m");
    let robber = hold(&sandbox, "mutex run m");
    assert_snapshot!(robbed.finish(), @"
    [stderr] sidewire: /tmp/m was taken from us, so the command may not have run alone
    [exit 3]
    ");
    assert!(sandbox.path("/tmp/m/owner.json").exists());
    assert_eq!(robber.finish().to_string(), "");
}

#[test]
fn whatever_a_killed_holder_had_written_the_next_caller_gets_the_lock() {
    let sandbox = Sandbox::new();
    drop(hold(&sandbox, "mutex run m"));
    let owner = sandbox.read("/tmp/m/owner.json");
    for written in [Some(&owner[..]), Some(&owner[..20]), Some(""), None] {
        fs::create_dir_all(sandbox.path("/tmp/m")).unwrap();
        written.inspect(|text| sandbox.write("/tmp/m/owner.json", text));
        assert_eq!(sandbox.ok("sidewire mutex run m --stale 50ms --timeout 1m -- echo in"), "in\n");
    }
}

#[test]
fn a_timeout_and_the_list_name_the_holder() {
    let sandbox = Sandbox::new();
    let _holder = hold(&sandbox, "mutex run m");
    let owner: Value = serde_json::from_str(&sandbox.read("/tmp/m/owner.json")).unwrap();
    let name = format!("pid {} on {}", owner["pid"], owner["host"].as_str().unwrap());

    let ran = sandbox.sh("sidewire mutex acquire m --timeout 10ms");
    assert!(
        ran.code == 124 && ran.stderr.contains(&format!("/tmp/m: still held by {name}")),
        "{ran}"
    );

    sandbox.ok(&format!("cd $SIDEWIRE_TMP; mkdir other sprint-lock-1; {MAKE_OLD} sprint-lock-1"));
    let list = sandbox.ok("sidewire mutex list");
    let lines: Vec<_> = list.lines().map(|line| line.rsplit_once(", ").unwrap().0).collect();
    assert_eq!(
        lines,
        ["/tmp/sprint-lock-1: stale, an unnamed owner", &format!("/tmp/m: alive, {name}")]
    );
    let json: Value = serde_json::from_str(&sandbox.ok("sidewire mutex list m --json")).unwrap();
    assert_eq!((&json[0]["pid"], json.get(1)), (&owner["pid"], None));
}

#[test]
fn an_acquired_mutex_is_the_calling_shells_until_it_releases_it_or_ends() {
    let ran = Sandbox::new().sh("
        m=intercore/locks/sprint/7
        sidewire mutex acquire $m; echo $?
        grep -c \"\\\"pid\\\":$$,\" $SIDEWIRE_TMP/$m/owner.json
        (sidewire mutex release $m; echo $?)
        (sidewire mutex acquire $m --stale 0 --timeout 0 2>/dev/null; echo $?)
        sidewire mutex release $m; echo $?
        (sidewire mutex acquire $m; echo $?)
        sidewire mutex acquire $m --timeout 0; echo $?
    ");
    assert_eq!(ran.to_string(), "0\n1\n1\n124\n0\n0\n0\n");
}

#[test]
fn a_live_holder_in_another_pid_namespace_keeps_its_mutex() {
    for (take, stale) in [
        ("mutex run ./m -- sh -c 'echo in; cat'", "--stale 0"),
        ("mutex acquire ./m; echo in; cat", ""),
    ] {
        let sandbox = Sandbox::new();
        let Some(container) = Container::new(&sandbox) else { return };
        let hold = format!("sidewire {take}");
        let steal =
            format!("touch -t 202001010000 m; sidewire mutex run ./m {stale} --timeout 0 -- true");

        let mut outside = sandbox.spawn(&hold);
        assert_eq!(outside.line(), "in");
        assert_eq!(container.sh(&steal).code, 124, "{take}");
        outside.finish();
        sandbox.ok("rm -rf m");

        let mut inside = container.spawn(&hold);
        assert_eq!(inside.line(), "in");
        assert_eq!(sandbox.sh(&steal).code, 124, "{take}");
        assert_eq!(container.sh(&steal).code, 124, "{take}");
    }
}

#[test]
fn a_changed_host_name_does_not_rob_an_owner() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let ran = container.sh("
        sidewire mutex acquire m; hostname renamed
        sidewire mutex run m --stale 0 --timeout 0 -- true 2>&-; echo $?
        sidewire mutex release m; echo $?
    ");
    assert_eq!(ran.to_string(), "124\n0\n");
}

#[test]
fn a_reused_pid_does_not_keep_a_mutex() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let ran = container.sh(&format!(
        r#"{REUSE_PID} sleep 600 & pid=$!
        sidewire mutex acquire m --pid $pid; kill $pid; wait $pid; reuse_pid $pid
        sidewire mutex run m --stale 1h --timeout 0 -- echo ours

        # A shell hook records no start time, but this process is younger than its lock.
        cd $SIDEWIRE_TMP; mkdir m; echo "{{\"pid\":$pid,\"host\":\"$(hostname)\"}}" >m/owner.json
        sidewire mutex run m --stale 0 --timeout 0 -- echo never 2>&-
        {MAKE_OLD} m/owner.json; sidewire mutex run m --stale 0 --timeout 0 -- echo theirs"#
    ));
    assert_eq!(ran.to_string(), "ours\ntheirs\n");
}
