use insta::assert_snapshot;
use rustix::process::Signal;

use super::{demo, session};
use crate::container::Container;
use crate::sandbox::{Process, Sandbox, eventually};

/// Says that it has begun, and then runs until it is ended.
const ENDLESS: &str =
    "sh -c 'echo $PPID > supervisor; echo $$ > pid; mv pid started; exec sleep 1000'";

/// A board with task `a`, and a worker whose command for it has begun.
fn busy_worker(flags: &str) -> (Sandbox, Process) {
    let sandbox = demo();
    sandbox.ok("sidewire task add A --id a");
    let worker = sandbox.spawn(&format!("exec sidewire task work --as ann {flags} -- {ENDLESS}"));
    eventually("the command starts", || sandbox.path("started").exists());
    (sandbox, worker)
}

fn kill_with_its_supervisor(sandbox: &Sandbox, worker: &Process) {
    worker.signal(Signal::KILL);
    sandbox.ok("kill -9 $(cat supervisor); while ps -o stat= -p $(cat supervisor) | grep -qv Z; do :; done");
}

/// Succeeds unless the command that wrote `started` still runs.
const IS_OVER: &str = "! ps -o stat= -p $(cat started) | grep -qv Z";

#[test]
fn each_command_gets_its_task_and_the_results_before_it() {
    assert_snapshot!(session(&demo(), r#"
        sidewire task add First --id a; sidewire task add Second --id 'b; $c' --after a --description Carefully
        try task work -- sh -c 'cat > "$SIDEWIRE_TASK.in"; echo noise >&2; echo "made $1"' sh {id}
        cat b*.in
        try task work -- false
    "#), @"
    a
    b; $c
    completed a; now ready: b; $c
    completed b; $c
    # Task b; $c: Second

    Carefully

    ## Results of the tasks that this one depends on

    ### a: First

    > made a
    ");
}

#[test]
fn a_task_fails_after_its_attempts_and_the_rest_is_done() {
    assert_snapshot!(session(&demo(), r#"
        printf -- '- [ ] bad: B\n- [ ] later: L (after: bad)\n- [ ] flaky: F\n- [ ] slow: S' | sidewire task import - > /dev/null
        try task work --backoff 0 --attempts 2 -- sh -c '
            case {id} in bad) echo broken >&2; exit 7;; flaky) ! mkdir tried 2>/dev/null;; slow) kill -9 $$;; esac'
        try task list
        grep -c broken "$(sidewire task show bad | sed -n 's/^log: //p')"
        try task retry slow
        try task work --attempts 1 --timeout 10ms -- sleep 1000
    "#), @"
    bad: attempt 1 failed, next in 0s: exit status 7:
      broken
    failed bad: exit status 7:
      broken
    flaky: attempt 1 failed, next in 0s: exit status 1
    completed flaky
    slow: attempt 1 failed, next in 0s: killed by SIGKILL
    failed slow: killed by SIGKILL
    sidewire: nothing more can be done: bad, slow failed, and 1 task is blocked
    [1]
    bad [failed by lead] B (exit status 7: broken)
    later [blocked] L (waits for bad; bad has failed)
    slow [failed by lead] S (killed by SIGKILL)
    flaky [completed by lead] F
    2
    slow is pending again
    failed slow: timed out
    sidewire: nothing more can be done: bad, slow failed, and 1 task is blocked
    [1]
    ");
}

#[test]
fn a_command_may_hand_in_a_result_or_a_failure() {
    assert_snapshot!(session(&demo(), r#"
        sidewire task add A --id a; sidewire task add B --id b
        try task work --as ann -- sh -c 'case {id} in
            a) sidewire task complete a --result mine --as other;; b) sidewire task fail b --reason no;; esac'
        sidewire task show a | tail -2
    "#), @"
    a
    b
    completed a
    failed b: no
    sidewire: nothing more can be done: b failed
    [1]
    result:
      mine
    ");
}

#[test]
fn a_command_cannot_have_itself_run_again_without_end() {
    for undo in ["release a", "release --owner ann", "fail a --reason no; sidewire task retry a"] {
        let sandbox = demo();
        sandbox.ok("sidewire task add A --id a");
        let command = format!("mkdir once || exit 0; exec 2>said; sidewire task {undo}");
        let ran =
            sandbox.sh(&format!("sidewire task work --as ann --attempts 1 -- sh -c '{command}'"));
        assert!(ran.code == 1 && ran.stdout.starts_with("failed a"), "{undo}\n{ran}");
        assert!(sandbox.read("said").contains("`sidewire task fail`"), "{undo}");
    }
}

#[test]
fn a_command_that_cannot_be_started_costs_no_task() {
    assert_snapshot!(session(&demo(), "
        sidewire task add A --id a
        try task work -- ./absent
        try task show a | grep -e state -e attempts
    "), @"
    a
    sidewire: cannot run ./absent: No such file or directory (os error 2)
    [3]
    state: ready
    ");
}

#[test]
fn the_result_is_the_end_of_a_long_output() {
    let sandbox = demo();
    sandbox.ok("sidewire task add A --id a; sidewire task work -- seq 100000");
    let shown: serde_json::Value =
        serde_json::from_str(&sandbox.ok("sidewire task show a --json")).unwrap();
    let end = shown["result"].as_str().unwrap().strip_prefix("[the start is left out]\n").unwrap();
    assert!(end.lines().map(|line| line.parse::<u32>().unwrap()).eq(97_275..=100_000));
}

#[test]
fn a_killed_worker_s_task_is_taken_over_once_its_command_is_ended() {
    let (sandbox, worker) = busy_worker("");
    kill_with_its_supervisor(&sandbox, &worker);
    eventually("the claim is a problem", || {
        sandbox.sh("sidewire task repair --dry-run").stdout.contains("has ended")
    });
    assert_eq!(sandbox.sh(IS_OVER).code, 1);

    sandbox.ok(&format!("sidewire task work --attempts 1 -- sh -c '{IS_OVER}'"));
    assert!(sandbox.ok("sidewire task show a").contains("failed attempts: 1"));
}

#[test]
fn a_worker_that_waits_takes_over_from_one_that_is_killed() {
    let (sandbox, worker) = busy_worker("");
    sandbox.ok("sidewire task add B --id b");
    let mut other = sandbox.spawn("exec sidewire task work -- true");
    assert_eq!(other.line(), "completed b");
    kill_with_its_supervisor(&sandbox, &worker);
    let ran = other.finish();
    assert!(ran.code == 0 && ran.stdout.contains("completed a\n"), "{ran}");
    assert!(ran.stdout.contains("the holder of a has gone"), "{ran}");
}

#[test]
fn a_kill_during_the_last_attempt_fails_the_task() {
    let (sandbox, worker) = busy_worker("--attempts 1");
    kill_with_its_supervisor(&sandbox, &worker);
    let ran = sandbox.sh("sidewire task work -- true");
    assert!(ran.code == 1 && ran.stderr.contains("a failed"), "{ran}");
}

#[test]
fn a_worker_that_is_told_to_stop_gives_its_task_back() {
    let (sandbox, worker) = busy_worker("");
    worker.signal(Signal::TERM);
    assert_eq!(worker.finish().code, 143);
    let shown = sandbox.ok(&format!("{IS_OVER} && sidewire task show a"));
    assert!(shown.contains("state: ready") && !shown.contains("attempts"), "{shown}");
}

#[test]
fn a_worker_that_comes_back_cannot_complete_what_was_given_to_another() {
    let sandbox = demo();
    sandbox.ok("sidewire task add A --id a");
    let command = "echo $PPID > supervisor; echo $SIDEWIRE_CLAIM > token; mv token claim; until [ -e go ]; do sleep .01; done; touch done";
    let mut worker =
        sandbox.spawn(&format!("exec sidewire task work --as ann -- sh -c '{command}'"));
    eventually("the command starts", || sandbox.path("claim").exists());
    sandbox.ok("kill -STOP $(cat supervisor)");
    sandbox.ok("sidewire task release a --force; sidewire task claim a --as ann; touch go");
    eventually("the command ends", || sandbox.path("done").exists());
    sandbox.ok("kill -CONT $(cat supervisor)");
    assert!(worker.line().starts_with("a is no longer ours"));

    let late =
        sandbox.sh("SIDEWIRE_TASK=a SIDEWIRE_CLAIM=$(cat claim) sidewire task complete a --as ann");
    assert!(late.code == 1 && late.stderr.contains("has ended"), "{late}");
    assert_eq!(sandbox.ok("sidewire task list"), "a [in_progress by ann] A\n");
}

#[test]
fn a_worker_in_another_pid_namespace_is_alive_until_it_is_not() {
    let sandbox = demo();
    let Some(container) = Container::new(&sandbox) else { return };
    sandbox.ok("sidewire task add A --id a");
    let worker = container.host_name("far").spawn(&format!("sidewire task work -- {ENDLESS}"));
    eventually("the command starts", || sandbox.path("started").exists());
    let look = "sidewire task claim --next --as bob || sidewire task repair && sidewire task list";
    for seen in [sandbox.ok(look), container.ok(look)] {
        assert!(seen.contains("nothing to repair") && seen.contains(" on far)"), "{seen}");
    }
    drop(worker);
    assert!(sandbox.ok("sidewire task work -- true").contains("completed a"));
}

#[test]
fn workers_that_share_a_board_do_each_task_once() {
    let sandbox = demo();
    sandbox.ok(r#"for n in {1..60}; do echo "- [ ] T$n: work (after: T$((n / 3)))"; done |
        sed 's/T0)/none)/' | sidewire task import -"#);
    for ran in sandbox.race(4, "sidewire task work -j 3 -- mkdir {id}") {
        assert!(ran.code == 0 && ran.stderr.is_empty() && !ran.stdout.contains("attempt"), "{ran}");
    }
    assert_eq!(sandbox.ok("sidewire task wait; ls -d T* | grep -c ."), "60 completed\n60\n");
}

#[test]
fn a_command_stops_when_its_task_is_ended_by_force() {
    for (end, code) in [("complete a --force", 0), ("fail a --force --reason no", 1)] {
        let (sandbox, worker) = busy_worker("");
        sandbox.ok(&format!("sidewire task {end}"));
        assert_eq!(worker.finish().code, code);
        sandbox.ok(IS_OVER);
    }
}

#[test]
fn releasing_a_killed_worker_s_task_ends_its_command() {
    for which in ["a", "--owner ann"] {
        let (sandbox, worker) = busy_worker("");
        kill_with_its_supervisor(&sandbox, &worker);
        worker.finish();
        sandbox.ok(&format!("sidewire task release {which} --force; {IS_OVER}"));
    }
}

#[test]
fn a_result_is_whole_a_retry_sees_an_edit_and_an_id_is_no_code() {
    let sandbox = demo();
    sandbox.write(
        "job.sh",
        "grep -q Better || { sidewire task update a --description Better; exit 1; }
        (while ps -o stat= -p $$ | grep -qv Z; do :; done; echo late) &",
    );
    sandbox.ok("sidewire task add A --id a; sidewire task work --backoff 0 -- sh job.sh");
    assert_eq!(sandbox.ok("sidewire task show a --json | jq -r .result"), "late\n");
    let ran = sandbox.sh("sidewire task add B --id 'b;>ran'; sidewire task work -- sh -c ': {id}'");
    assert!(ran.code == 1 && !sandbox.path("ran").exists(), "{ran}");
}

#[test]
fn a_command_s_own_word_does_not_complete_its_task() {
    for flag in ["", "--force", "--as ann"] {
        let sandbox = demo();
        sandbox.ok("sidewire task add A --id a; sidewire task add B --id b --after a");
        let command = format!("sidewire task complete {{id}} --result early {flag}; exit 1");
        let ran =
            sandbox.sh(&format!("sidewire task work --as ann --attempts 1 -- sh -c '{command}'"));
        assert!(
            ran.stdout.starts_with("failed a: exit status 1:\n  handed in a;"),
            "{flag}\n{ran}"
        );
        assert!(sandbox.ok("sidewire task list").contains("b [blocked]"));
    }
}

#[test]
fn the_attempt_of_a_killed_worker_is_finished_and_no_other_is_started() {
    let sandbox = demo();
    sandbox.ok("sidewire task add A --id a; sidewire task add B --id b");
    let command = "touch started; until [ -e go ]; do sleep .01; done; echo late";
    let mut worker = sandbox.spawn(&format!("exec sidewire task work -- sh -c '{command}'"));
    eventually("the command starts", || sandbox.path("started").exists());
    worker.signal(Signal::KILL);
    eventually("the worker ends", || !worker.is_running());
    sandbox.ok("touch go; sidewire task wait a");
    worker.finish();
    assert_eq!(sandbox.ok("sidewire task show a --json | jq -r .result"), "late\n");
    assert!(sandbox.ok("sidewire task list").starts_with("b [ready]"));
}

#[test]
fn a_worker_whose_directory_is_removed_stops_and_costs_no_task() {
    let sandbox = demo();
    sandbox.ok("sidewire task add A --id a; sidewire task add B --id b; mkdir gone");
    let ran = sandbox.sh("cd gone; sidewire task work -- sh -c 'rmdir ../gone; false'");
    assert!(ran.code == 3 && ran.stderr.contains("directory has gone"), "{ran}");
    assert_eq!(sandbox.ok("sidewire task list"), "a [ready] A\nb [ready] B\n");
}

#[test]
fn a_task_with_damaged_notes_is_passed_over() {
    let sandbox = demo();
    sandbox.ok("sidewire task add A --id a; sidewire task add B --id b --after a
        sidewire task add C --id c; sidewire task complete a --force
        : > .opencode/opencode-teams/tasks/demo/.extra/notes/b");
    let ran = sandbox.sh("sidewire task work -- true");
    assert!(
        ran.code == 3 && ran.stdout == "completed c\n" && ran.stderr.contains("notes/b"),
        "{ran}"
    );
}

#[test]
fn a_command_acts_on_its_worker_s_store_from_anywhere() {
    let sandbox = demo();
    sandbox.ok("sidewire task add A --id a; mkdir -p ../other/.opencode/opencode-teams");
    sandbox.ok("sidewire task work -- sh -c 'cd ../other; sidewire task complete a --result mine'");
    assert_eq!(sandbox.ok("sidewire task show a --json | jq -r .result"), "mine\n");
}
