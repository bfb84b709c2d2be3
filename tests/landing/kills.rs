//! A worker that is killed at each step of a landing.

use super::{assert_nothing_is_left_behind, landed, plan, project, work};
use crate::sandbox::Sandbox;

/// Notes the worker's process, and gives a result.
const JOB: &str = "echo $PPID > ~/worker; echo job > notes; touch new; echo made";

/// Kills the worker, and then `$also`, the first time that it is reached.
const KILL_ONCE: &str = "if mkdir ~/killed 2> /dev/null; then kill -9 $(cat ~/worker) $also; fi";

/// Installs a hook that kills the worker and its git when the branch's update is in `state`.
fn kill_when_branch_is(state: &str, sandbox: &Sandbox) {
    let hook = format!(
        "#!/bin/sh\nalso=$PPID; if [ $1 = {state} ] && grep -q heads/main; then {KILL_ONCE}; fi\n"
    );
    sandbox.write(".git/hooks/reference-transaction", hook);
    sandbox.ok("chmod +x .git/hooks/reference-transaction");
}

#[test]
fn finished_work_is_neither_done_nor_landed_twice() {
    for moment in ["checking", "prepared", "committed"] {
        let sandbox = project();
        plan(&sandbox, &[("a", JOB)]);
        let check = if moment == "checking" { KILL_ONCE } else { "true" };
        kill_when_branch_is(moment, &sandbox);
        let line = work(&format!("--attempts 1 --check '{check}'"));
        assert_eq!(sandbox.sh(&line).code, 137, "{moment}");

        sandbox.ok(&line);
        assert_eq!((landed(&sandbox), sandbox.read("/home/me/ran")), ("a".into(), "a\n".into()));
        let shown = sandbox.ok("sidewire task show a");
        assert!(
            shown.contains(&sandbox.ok("git rev-parse main")) && shown.contains("made"),
            "{shown}"
        );
        assert_nothing_is_left_behind(&sandbox);
    }
}

#[test]
fn doctor_takes_back_a_half_done_landing() {
    let sandbox = project();
    plan(&sandbox, &[("a", JOB)]);
    kill_when_branch_is("prepared", &sandbox);
    sandbox.sh(&work(""));
    assert_eq!(sandbox.read("notes"), "job\n");

    sandbox.ok("sidewire doctor --fix; git commit -qm User --allow-empty");
    assert_eq!(sandbox.read("notes"), "start\n");
    assert_nothing_is_left_behind(&sandbox);
}

#[test]
fn doctor_saves_what_is_in_a_killed_run_s_worktree_and_removes_it() {
    let sandbox = project();
    plan(&sandbox, &[("a", "echo half > notes; kill -9 $PPID")]);
    sandbox.sh(&work(""));
    assert!(sandbox.sh("sidewire doctor").stdout.contains("/sidewire/worktrees/"));

    sandbox.ok("sidewire doctor --fix");
    assert_eq!(
        sandbox.ok("git show $(git for-each-ref --format='%(refname)' refs/sidewire):notes"),
        "half\n"
    );
    assert_nothing_is_left_behind(&sandbox);
}

#[test]
fn a_run_that_is_interrupted_in_a_check_keeps_the_work_for_the_next() {
    let sandbox = project();
    plan(&sandbox, &[("a", JOB)]);
    let line = work("--check 'if mkdir ~/once; then kill -INT $(cat ~/worker); sleep 600; fi'");
    assert_eq!(sandbox.sh(&line).code, 130);
    assert_nothing_is_left_behind(&sandbox);
    sandbox.ok(&line);
    assert_eq!((landed(&sandbox), sandbox.read("/home/me/ran")), ("a".into(), "a\n".into()));
}
