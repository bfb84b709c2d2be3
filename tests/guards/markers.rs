use std::fs::File;

use insta::assert_snapshot;

use super::{MAKE_OLD, stall_at, stampede};
use crate::sandbox::{Ran, Sandbox};

const THROTTLE: &str = "throttle m --every 1h";

fn winners(racers: &[Ran]) -> usize {
    assert!(racers.iter().all(|racer| racer.code < 2 && racer.stderr.is_empty()), "{racers:?}");
    racers.iter().filter(|racer| racer.code == 0).count()
}

/// In each round 16 processes wait in `--hook` for the end of one pipe, and then do as `args` says.
fn rounds(prepare: &str, prelude: &str, args: &str) -> impl Iterator<Item = Vec<Ran>> {
    let sandbox = Sandbox::new();
    sandbox.ok("mkfifo start");
    (0..20).map(move |_| {
        sandbox.ok(&format!("cd $SIDEWIRE_TMP; {prepare} m"));
        let start = File::options().read(true).write(true).open(sandbox.path("start")).unwrap();
        stampede(&sandbox, &format!("exec <start; {prelude}"), &format!("{args} --hook"), start)
    })
}

#[test]
fn a_new_sentinel_has_one_winner() {
    rounds("rm -f", "", "sentinel claim m").for_each(|racers| assert_eq!(winners(&racers), 1));
}

#[test]
fn a_new_throttle_has_one_winner() {
    rounds("rm -f", "", THROTTLE).for_each(|racers| assert_eq!(winners(&racers), 1));
}

#[test]
fn an_expired_throttle_has_one_winner_although_all_saw_it_expired() {
    let sandbox = Sandbox::new();
    for _ in 0..5 {
        sandbox.ok(&format!("{MAKE_OLD} $SIDEWIRE_TMP/m"));
        assert_eq!(winners(&stampede(&sandbox, "", THROTTLE, stall_at(&sandbox, "/tmp/m"))), 1);
    }
}

#[test]
fn a_throttle_that_is_being_swept_has_one_winner() {
    let choose = format!("if ((N % 2)); then job='{THROTTLE}'; else job='sweep m'; fi");
    for racers in rounds(MAKE_OLD, &choose, "$job") {
        assert_eq!(winners(&racers), 8 + 1, "every sweep succeeds, and one throttle passes");
    }

    // A marker that is swept just as it is stamped would let a second caller through.
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{MAKE_OLD} $SIDEWIRE_TMP/m"));
    let _about_to_stamp = stall_at(&sandbox, "/tmp/m");
    sandbox.ok("sidewire sweep m");
    assert!(sandbox.path("/tmp/m").exists());
}

#[test]
fn markers_mean_the_same_to_us_and_to_touch() {
    let ran = Sandbox::new().sh(&format!(
        r#"
        cd $SIDEWIRE_TMP
        try() {{ sidewire "$@"; echo "$* -> $?"; }}
        touch m
        try sentinel claim m; try throttle m --every 5m
        {MAKE_OLD} m
        try throttle m --every 5m --peek; try throttle m --every 5m; try throttle m --every 5m --peek
        try sentinel clear m; try sentinel clear m; try sentinel check m
        try sentinel claim m; test -f m -a ! -s m
    "#
    ));
    assert_snapshot!(ran, @"
    sentinel claim m -> 1
    throttle m --every 5m -> 1
    throttle m --every 5m --peek -> 0
    throttle m --every 5m -> 0
    throttle m --every 5m --peek -> 1
    sentinel clear m -> 0
    sentinel clear m -> 0
    sentinel check m -> 1
    sentinel claim m -> 0
    ");
}

#[test]
fn a_sweep_takes_the_hooks_old_markers_unless_told_otherwise() {
    let ran = Sandbox::new().sh(&format!(
        "cd $SIDEWIRE_TMP
         {MAKE_OLD} clavain-{{stop,drift-last,handoff}}-old; touch clavain-stop-new
         sidewire sweep --dry-run; sidewire sweep; ls
         sidewire sweep '*-new' --older-than 0 --json
         sidewire sweep 'below/*'"
    ));
    assert_snapshot!(ran, @r#"
    /tmp/clavain-drift-last-old
    /tmp/clavain-stop-old
    clavain-handoff-old
    clavain-stop-new
    ["/tmp/clavain-stop-new"]
    [stderr] sidewire: "below/*" is not a usable name: a sweep stays directly in /tmp
    [exit 3]
    "#);
}
