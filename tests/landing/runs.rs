//! The flags, the user's checkout, and several workers.

use super::{assert_nothing_is_left_behind, landed, plan, project, work};
use crate::sandbox::eventually;

#[test]
fn one_line_runs_a_plan_and_the_same_line_resumes_it() {
    let sandbox = project();
    sandbox.write("plan.md", "- [ ] a: First\n- [ ] b: Second (after: a)\n");
    sandbox.write("job.sh", "#!/bin/sh\nls *.txt > ~/seen; cp ~/seen $SIDEWIRE_TASK.txt\n");
    let line = "chmod +x job.sh; sidewire task work --plan plan.md -j 4 --land -- ./job.sh";
    let ran = sandbox.sh(line);
    assert_eq!(ran.code, 0, "{ran}");
    assert!(ran.stderr.contains("uncommitted: job.sh, plan.md"), "{ran}");
    assert_eq!(sandbox.read("b.txt"), "a.txt\n");
    sandbox.ok(line);
    assert_eq!(sandbox.ok("git log --format=%s | xargs"), "Second First Start\n");
}

#[test]
fn a_run_that_could_not_land_starts_no_job() {
    let cases = [
        ("git checkout -q --detach", "HEAD is detached"),
        ("git checkout -q --orphan new", "make a first commit"),
        ("rm ~/.gitconfig", "no identity"),
        ("rm -rf .git", "in no git repository"),
    ];
    for (spoil, cause) in cases {
        let sandbox = project();
        plan(&sandbox, &[("a", "touch a")]);
        let ran = sandbox.sh(&format!("{spoil}; {}", work("")));
        assert!(ran.code == 3 && ran.stderr.contains(cause), "{ran}");
        assert!(!sandbox.path("/home/me/ran").exists());
    }
}

#[test]
fn a_named_branch_leaves_the_user_s_own_alone() {
    let sandbox = project();
    plan(&sandbox, &[("a", "touch a"), ("b", "true")]);
    sandbox.ok(&work("--allow-unchanged").replace("--land", "--land=night"));
    assert_eq!(
        sandbox.ok("git log --format=%s main..night; git log --format=%s main"),
        "a\nStart\n"
    );
    assert_nothing_is_left_behind(&sandbox);
}

#[test]
fn the_setup_runs_before_a_job_and_again_before_a_check_on_a_newer_tip() {
    let sandbox = project();
    let commit = "git -C ~/project commit -qm User --allow-empty";
    plan(&sandbox, &[("a", "touch a"), ("b", &format!("touch b; {commit}"))]);
    sandbox.ok(&work("--setup 'echo setup >> ~/ran' --check 'echo check >> ~/ran'"));
    assert_eq!(sandbox.ok("xargs < ~/ran"), "setup a check setup b setup check\n");
}

#[test]
fn a_setup_that_fails_stops_the_run_and_fails_no_task() {
    let sandbox = project();
    plan(&sandbox, &[("a", "touch a")]);
    let ran = sandbox.sh(&work("--setup 'echo no network; false'"));
    assert!(ran.code == 3 && ran.stderr.contains("no network"), "{ran}");
    assert!(sandbox.ok("sidewire task show a").contains("state: ready"));
    assert_nothing_is_left_behind(&sandbox);
}

#[test]
fn a_task_does_not_start_on_a_branch_that_lacks_what_it_depends_on() {
    let sandbox = project();
    plan(&sandbox, &[("a", "touch a")]);
    sandbox.ok(&work(""));
    sandbox.ok("git reset -q --hard HEAD~; sidewire task add B --id b --after a");
    let ran = sandbox.sh(&work(""));
    assert!(ran.code == 3 && ran.stderr.contains("lacks the commit"), "{ran}");
    assert_eq!(sandbox.read("/home/me/ran"), "a\n");
}

#[test]
fn a_job_waits_for_the_user_s_edit_and_for_a_reservation_and_says_so() {
    let cases = [
        ("echo mine >> notes", "your edits of notes", "grep -q mine notes; git checkout -q notes"),
        (
            "sidewire files reserve notes --as bob",
            "release notes",
            "sidewire files release notes --as bob",
        ),
    ];
    for (hinder, words, give_way) in cases {
        let sandbox = project();
        plan(&sandbox, &[("a", "echo job > notes"), ("b", "touch b")]);
        sandbox.ok(hinder);
        let worker = sandbox.spawn(&format!("{} 2> ~/told", work("-j 2")));
        eventually("the run names the file", || sandbox.sh("cat ~/told").stdout.contains(words));
        assert!(sandbox.sh("sidewire status").stdout.contains(words));
        eventually("the other task lands", || landed(&sandbox) == "b");
        sandbox.ok(give_way);
        assert_eq!(worker.finish().code, 0);
        assert_eq!(sandbox.read("notes"), "job\n");
    }
}

#[test]
fn neither_a_shared_reservation_nor_the_worker_s_own_holds_a_job_up() {
    let sandbox = project();
    plan(&sandbox, &[("a", "touch a b")]);
    sandbox.ok("sidewire files reserve a --as ann; sidewire files reserve b --shared --as bob");
    sandbox.ok(&work("--as ann"));
    assert_eq!(landed(&sandbox), "a");
}

#[test]
fn workers_in_several_worktrees_share_a_queue() {
    let sandbox = project();
    let ids = ["a", "b", "c", "d", "e", "f"];
    plan(&sandbox, &ids.map(|id| (id, "touch $SIDEWIRE_TASK")));
    sandbox.ok("for n in 1 2 3; do git worktree add -q ~/w$n; done");
    let line = work("--check 'sh check.sh'").replace("--land", "--land=main");
    for ran in sandbox.race(3, &format!("cd ~/w$N; {line}")) {
        assert_eq!(ran.code, 0, "{ran}");
    }
    assert_eq!(landed(&sandbox), ids.join(" "));
    assert_eq!(sandbox.ok("git status --short; wc -l < ~/ran").trim(), "6");
}

#[test]
fn map_works_in_the_run_s_subfolder_on_the_worktree_s_copies() {
    let sandbox = project();
    sandbox.ok("mkdir src; echo 1 | tee src/a src/b ~/outside; git add .; git commit -qm Files");
    let line = r#"cd src; swarm-verify map ~/session a $PWD/b ../../outside --land --stdin \
        -- sh -c 'cat > "new-$2"; case $1 in *outside) ;; *) echo 2 >> "$1"; echo 3 >> "$SIDEWIRE_INPUT";; esac' sh {} {name}"#;
    sandbox.ok(line);
    sandbox.ok(line);
    assert_eq!(sandbox.ok("cat src/a src/b src/new-* | xargs"), "1 2 3 1 2 3 1 1 1\n");
    assert_eq!(sandbox.ok("git rev-list --count main"), "5\n");
    assert_nothing_is_left_behind(&sandbox);
}

#[test]
fn a_run_is_no_success_while_the_branch_lacks_work_that_is_on_record_as_landed() {
    let sandbox = project();
    plan(&sandbox, &[("a", "touch a")]);
    let map = "swarm-verify map ~/s b --land -- touch b";
    for (run, again) in [
        (work("").as_str(), "sidewire task retry a --force"),
        (map, "swarm-verify expect ~/s b --fresh"),
    ] {
        sandbox.ok(&format!("{run}; {run}; git reset -q --hard HEAD~"));
        let ran = sandbox.sh(run);
        assert!(ran.code == 1 && ran.stderr.contains("lacks the work of"), "{ran}");
        sandbox.ok(&format!("{again}; {run}"));
    }
    assert_eq!(landed(&sandbox), "a b");
}

#[test]
fn a_check_does_not_see_the_bytecode_of_an_earlier_commit() {
    let sandbox = project();
    plan(&sandbox, &[("a", "touch a")]);
    sandbox.ok(&work(r#"--attempts 1 --check '[ "$PYTHONDONTWRITEBYTECODE" ]'"#));
}
