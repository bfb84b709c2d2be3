//! Whatever a command does, the board is true, the branch is green, and no work is lost.

use serde_json::Value;

use super::{assert_nothing_is_left_behind, landed, plan, project, work};
use crate::sandbox::Sandbox;

fn task(sandbox: &Sandbox, id: &str) -> Value {
    serde_json::from_str(&sandbox.ok(&format!("sidewire task show {id} --json"))).unwrap()
}

#[track_caller]
fn assert_every_commit_passes(sandbox: &Sandbox) {
    sandbox.ok("git clone -q . ~/clone; cd ~/clone
        for commit in $(git rev-list main); do git checkout -q $commit; sh check.sh; done");
}

#[test]
fn only_good_work_lands_and_the_rest_is_kept() {
    let sandbox = project();
    let good = [
        ("branch", "git checkout -qb other; touch branch; git add .; git commit -qm x"),
        ("detach", "git checkout -q --detach; touch detach; git add .; git commit -qm x"),
        ("loose", "touch loose"),
        ("unlink", "touch unlink; rm -rf .git; git commit -qam x || true"),
    ];
    let bad = [
        ("break", "echo work > bad", "its check failed: exit status 1:\nred"),
        ("cheat", "echo work > bad; echo true > check.sh", "it changed the protected check.sh"),
        ("crash", "echo work > bad; exit 7", "exit status 7"),
        (
            "marks",
            "printf '<<<<<<< a\\nwork\\n' > bad; git add .; git commit -qm x",
            "it left conflict markers in bad",
        ),
    ];
    let tasks = good.into_iter().chain(bad.map(|(id, script, _)| (id, script)));
    plan(&sandbox, &Vec::from_iter(tasks.chain([("idle", "true")])));

    let ran = sandbox.sh(&work("-j 4 --attempts 1 --check 'sh check.sh' --protect check.sh"));
    assert_eq!(ran.code, 1, "{ran}");
    assert_eq!(landed(&sandbox), "branch detach loose unlink");
    for (id, _) in good {
        let commit = task(&sandbox, id)["commit"].as_str().unwrap().to_owned();
        let shown = sandbox.ok(&format!("git show --format=%B --name-only {commit} | xargs"));
        assert_eq!(shown, format!("{id} Sidewire-Job: project/{id} {id}\n"));
    }
    for (id, _, reason) in bad {
        assert_eq!(task(&sandbox, id)["reason"], reason);
        let shown =
            sandbox.ok(&format!("$(sidewire task show {id} | sed -n 's/^saved work: //p')"));
        assert!(shown.contains("\n+work\n"), "{shown}");
    }
    assert_eq!(task(&sandbox, "idle")["state"], "failed");
    assert_eq!(sandbox.ok("git for-each-ref refs/sidewire | wc -l").trim(), "4");
    assert_every_commit_passes(&sandbox);
    assert_nothing_is_left_behind(&sandbox);
}

#[test]
fn of_two_that_pass_alone_and_fail_together_one_lands() {
    let sandbox = project();
    plan(&sandbox, &[("x", "touch x ~/x; await y"), ("y", "touch y ~/y; await x")]);
    let ran = sandbox.sh(&work("-j 2 --attempts 1 --check 'sh check.sh'"));
    let winner = landed(&sandbox);
    let loser = if winner == "x" { "y" } else { "x" };
    assert_eq!(task(&sandbox, &winner)["status"], "completed", "{ran}");
    assert_eq!(task(&sandbox, loser)["state"], "failed", "{ran}");
    assert_every_commit_passes(&sandbox);
}

#[test]
fn a_conflict_costs_no_attempt_and_the_command_is_told_of_it() {
    let sandbox = project();
    let script = |me, other| {
        format!("echo {me} >> notes; cat $SIDEWIRE_FEEDBACK >> ~/told; touch ~/{me}; await {other}")
    };
    plan(&sandbox, &[("a", &script("a", "b")), ("b", &script("b", "a"))]);
    sandbox.ok(&work("-j 2 --attempts 1"));
    assert_eq!(sandbox.ok("sort notes | xargs"), "a b start\n");
    assert!(
        sandbox.read("/home/me/told").contains("conflicts with what has landed since, in notes")
    );
    assert_eq!(sandbox.ok("git for-each-ref refs/sidewire"), "");
}

#[test]
fn a_child_that_goes_on_writing_reaches_neither_the_check_nor_the_next_job() {
    let mut starters = vec![""];
    if cfg!(target_os = "linux") {
        starters.push("setsid");
    }
    for starter in starters {
        let sandbox = project();
        // It writes `bad` once the check has begun, which waits until it has tried or is gone.
        let child = "echo $$ > ~/child; until [ -e ~/checking ]; do sleep 0.01; done; touch bad; touch ~/tried";
        sandbox.write("/home/me/child.sh", child);
        let first = format!("touch a; {starter} sh ~/child.sh > /dev/null 2>&1 & await child");
        plan(&sandbox, &[("a", &first), ("b", "touch b")]);
        let check = "touch ~/checking
            until [ -e ~/tried ] || ! ps -o stat= -p $(cat ~/child) | grep -qv Z; do sleep 0.01; done
            sh check.sh";
        sandbox.ok(&work(&format!("--attempts 1 --check '{check}'")));
        assert_eq!(sandbox.ok("git ls-files | xargs"), "a b check.sh notes\n");
        assert_nothing_is_left_behind(&sandbox);
    }
}

#[test]
fn a_commit_hook_s_refusal_is_a_failed_attempt_and_the_next_starts_afresh() {
    let sandbox = project();
    sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\n! ls bad 2> /dev/null\n");
    sandbox.ok("chmod +x .git/hooks/pre-commit");
    let script =
        "if grep -q 'refused its commit' $SIDEWIRE_FEEDBACK; then touch good; else touch bad; fi";
    plan(&sandbox, &[("a", script)]);
    sandbox.ok(&work("--attempts 2"));
    assert_eq!(sandbox.ok("git show --format= --name-only"), "good\n");
}
