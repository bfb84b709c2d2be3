//! What a second `map` runs again, and under which names.

use insta::assert_snapshot;

use super::{starts, states};
use crate::sandbox::Sandbox;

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
    complete: 1 done (not awaited: 1 more with a signal file)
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
    assert!(sandbox.sh("swarm-verify map s a -- true").stderr.contains("upgrade sidewire"));
    assert_eq!(sandbox.read("s/.signals/.inputs"), r#"{"version":2}"#);
}

#[test]
fn a_command_s_edit_of_its_input_is_not_repeated_and_an_input_that_it_never_gets_is_pointed_out() {
    let ran = Sandbox::new().sh(r#"
        exec 2>&1; echo code >a.rs
        for _ in 1 2; do swarm-verify map s a.rs --stdout o -- sh -c 'echo edit | tee -a $0' {}; done
        cat a.rs; swarm-verify map t a.rs -- cat
    "#);
    assert_snapshot!(ran, @"
    complete: 1 done
    swarm-verify: worker a is done, but its input changed while it ran: give --redo to run such workers again, or --keep to keep their work
    code
    edit
    swarm-verify: warning: the command is not given its input file: put {} in it, or use --stdin
    complete: 1 done
    ");
}
