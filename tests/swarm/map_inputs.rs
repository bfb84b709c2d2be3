//! `map` neither harms its inputs nor keeps work that is out of date.

use insta::assert_snapshot;

use super::starts;
use crate::sandbox::Sandbox;

#[test]
fn another_command_is_refused_until_a_flag_says_what_becomes_of_the_finished_workers() {
    let ran = Sandbox::new().sh(r"
        map() { swarm-verify map s a $1 --stdout 'o/{name}' $2 -- echo $3 {} >log; cat o/* | xargs; }
        map '' '' old; map b '' new; map b --keep new; map b --redo new
        echo KEPT! >o/a; map b --redo new; map b '' new");
    assert_snapshot!(ran, @"
    old a
    old a
    old a new b
    new a new b
    KEPT! new b
    KEPT! new b
    [stderr] swarm-verify: worker a is done, but another command finished it: give --redo to run such workers again, or --keep to keep their work
    ");
}

#[test]
fn an_input_that_was_edited_while_its_worker_ran_is_not_taken_for_done() {
    let sandbox = Sandbox::new();
    let map = |flag| {
        sandbox.sh(&format!(
            "swarm-verify map s in --stdout out {flag} -- sh -c 'cat {{}}; echo 2 >in'"
        ))
    };
    sandbox.write("in", "1\n");
    assert_eq!(["", "", "--keep"].map(|flag| map(flag).code), [0, 3, 0]);
    assert_eq!(sandbox.read("out"), "1\n");
    assert_eq!(["--redo", ""].map(|flag| map(flag).code), [0, 0]);
    assert_eq!(sandbox.read("out"), "2\n");
}

#[test]
fn a_directory_is_run_again_only_if_a_file_in_it_has_changed() {
    for output in ["out", "{}/review.md"] {
        let sandbox = Sandbox::new();
        let map = format!(
            "swarm-verify map s src --stdout '{output}' -- sh -c 'cat {{}}/f | tee -a starts'"
        );
        sandbox.ok(&format!(
            "mkdir -p src/target; echo 1 >src/f; {map}; touch src/target/x; {map}
             echo 22 >src/f; {map}; {map}"
        ));
        assert_eq!(starts(&sandbox), "1 22", "{output}");
    }
}

#[test]
fn stdout_never_replaces_an_input_however_that_is_spelled() {
    let sandbox = Sandbox::new();
    sandbox.ok("echo prompt >api.md; ln -s . here");
    for output in ["{name}.md", "./{}", "here/api.md"] {
        let ran =
            sandbox.sh(&format!("swarm-verify map s api.md --stdin --stdout '{output}' -- wc"));
        assert!(ran.code == 3 && ran.stderr.contains("overwrite the input"), "{ran}");
    }
    assert_eq!(sandbox.read("api.md"), "prompt\n");
}

#[test]
fn an_edit_is_applied_once_whatever_became_of_the_attempts_before() {
    for ending in ["exit 1", "kill -TERM $PPID; sleep 600", "kill -9 $PPID", "rm app.txt; exit 1"] {
        let sandbox = Sandbox::new();
        sandbox.write("edit.sh", format!("echo edited >>$1; [ -e ok ] || {{ {ending}; }}"));
        let map = "swarm-verify map s app.txt --path {} --retries 1 --backoff 0 -- sh edit.sh {}";
        sandbox.ok(&format!("echo base >app.txt; ! {map}; touch ok; {map}; {map}"));
        assert_eq!(sandbox.read("app.txt"), "base\nedited\n", "{ending}");
        if !ending.starts_with("rm") {
            assert_eq!(sandbox.read("s/.logs/app.edited"), "base\nedited\n", "{ending}");
        }
    }
}

#[test]
fn an_edit_that_succeeded_is_never_undone_though_its_map_was_killed_just_afterwards() {
    let sandbox = Sandbox::new();
    sandbox.write("edit.sh", "echo edited >>$1; cp s/.signals/.app.run s/.logs/app.input .");
    let map = "swarm-verify map s app.txt --path {} -- sh edit.sh {}";
    sandbox.ok(&format!(
        "echo base >app.txt; {map}
        cp .app.run s/.signals; cp app.input s/.logs; {map}
        echo mine >>app.txt; swarm-verify expect s app --fresh; {map}"
    ));
    assert_eq!(sandbox.read("app.txt"), "base\nedited\nmine\nedited\n");
}

#[test]
fn a_file_that_needs_no_change_passes_by_its_check() {
    let sandbox = Sandbox::new();
    sandbox.write("app.txt", "base\n");
    let check = r#"--check 'grep -q base "$SIDEWIRE_INPUT"' -- true {}"#;
    sandbox.ok(&format!("swarm-verify map a app.txt {check}"));
    assert_eq!(sandbox.sh(&format!("swarm-verify map b app.txt --path {{}} {check}")).code, 1);
    sandbox.ok(&format!("swarm-verify map b app.txt --path {{}} --allow-unchanged {check}"));
    sandbox.ok("swarm-verify status b");
}

#[test]
fn run_fails_without_a_new_output_unless_an_unchanged_one_is_allowed() {
    let ran = Sandbox::new().sh("
        exec 2>log; swarm-verify run s a --path absent -- true; echo $?
        swarm-verify run s c --path c -- swarm-signal s/.signals/c --status fail >log; echo $?
        echo old >b.md; swarm-verify run s b --path b.md -- true; echo $?
        swarm-verify run s b --path b.md --allow-unchanged -- true; echo $?
        swarm-verify count s; swarm-verify count s --trust");
    assert_eq!(ran.stdout, "1\n1\n1\n0\n1\n1\n");
}
