use insta::assert_snapshot;

use super::MAKE_OLD;
use crate::sandbox::Sandbox;

const ROUNDS: usize = 30;

/// Has 16 processes try `guard` on each of the markers `$name`, all of which must have one winner.
/// With `stamp`, a shell hook has left the markers there.
#[track_caller]
fn assert_one_winner_a_round(stamp: Option<&str>, guard: &str) {
    let sandbox = Sandbox::new();
    let names: Vec<_> = (0..ROUNDS).map(|round| format!("clavain-stop-{round:02}")).collect();
    let all = names.join(" ");
    if let Some(stamp) = stamp {
        sandbox.ok(&format!("cd $SIDEWIRE_TMP; {stamp} {all}"));
    }
    let racers = sandbox.race(16, &format!("for name in {all}; do {guard} && echo $name; done"));
    assert!(racers.iter().all(|racer| racer.stderr.is_empty()), "{racers:?}");
    let mut wins: Vec<_> = racers.iter().flat_map(|racer| racer.stdout.lines()).collect();
    wins.sort_unstable();
    assert_eq!(wins, names);
}

#[test]
fn a_new_sentinel_has_one_winner() {
    assert_one_winner_a_round(None, "sidewire sentinel claim $name");
}

#[test]
fn a_new_throttle_has_one_winner() {
    assert_one_winner_a_round(None, "sidewire throttle $name --every 1h");
}

#[test]
fn an_expired_throttle_has_one_winner() {
    assert_one_winner_a_round(Some(MAKE_OLD), "sidewire throttle $name --every 1h");
}

#[test]
fn a_throttle_that_is_being_swept_has_one_winner() {
    let guard = "((N % 2)) || sidewire sweep $name; sidewire throttle $name --every 1h";
    assert_one_winner_a_round(Some(MAKE_OLD), guard);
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
