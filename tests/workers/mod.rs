//! Agents as workers, with a script in place of the client. `cargo xtask live` runs the real ones.

use insta::assert_snapshot;
use rustix::process::Signal;

use crate::sandbox::{Sandbox, eventually, repository};

const WORK: &str = "PATH=~/bin:$PATH sidewire task work --backoff 0";
const AGENT: &str = "-- claude -p --permission-mode acceptEdits";

/// A repository with a task for each of `ids`. `script` has the cases for `claude.sh`.
fn project(ids: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("/home/me/script", script);
    sandbox.ok(&format!(
        "mkdir ~/bin; cp '{}' ~/bin/claude
        git init -q; git config --global user.name Ann; git config --global user.email a@example.org
        echo start > notes; git add notes; git commit -qm Start
        sidewire team create t --as lead; for id in {ids}; do sidewire task add $id --id $id; done",
        repository().join("tests/workers/claude.sh").display()
    ));
    sandbox
}

/// The arguments of one call of the client, and then its prompt.
fn call(sandbox: &Sandbox, name: &str) -> String {
    sandbox.read(&format!("/home/me/calls/{name}"))
}

fn states(sandbox: &Sandbox) -> String {
    sandbox.ok(r"sidewire task list | sed 's/ by [^]]*//' | sort")
}

#[test]
fn only_an_agent_that_says_so_and_has_the_work_to_show_is_done() {
    let sandbox = project(
        "asks did forgets idle mute needless",
        r"did:*) echo x > did; say 'Made it.\n\n**STATUS: done**' ;;
          asks:*) say 'Which port?\nSTATUS: blocked' ;;
          forgets:1) echo x > forgets; say 'All there.' ;;
          forgets:2|idle:*) say 'STATUS: done' ;;
          mute:*) echo x > mute; say 'I give up.' ;;
          needless:*) say 'It was there.\nSTATUS: unchanged' ;;",
    );
    assert_eq!(sandbox.sh(&format!("{WORK} --attempts 1 --keep-going {AGENT}")).code, 1);
    assert_snapshot!(states(&sandbox), @"
    asks [failed] asks (Which port?)
    did [completed] did
    forgets [completed] forgets
    idle [failed] idle (it changed nothing)
    mute [failed] mute (it did not end with a STATUS line: I give up.)
    needless [completed] needless
    ");
    assert_eq!(
        sandbox.ok("git log --format=%s | xargs; ls | xargs"),
        "forgets did Start\ndid forgets notes\n"
    );
    let results = "for id in did forgets; do sidewire task show $id --json | jq -r .result; done";
    assert_eq!(sandbox.ok(results), "Made it.\nAll there.\n");
    assert!(
        call(&sandbox, "forgets.2").contains("--resume forgets-1\nYour last message had no status")
    );
}

#[test]
fn an_agent_goes_on_in_its_own_session_and_its_own_work() {
    let sandbox = project(
        "a",
        r"a:1) echo one > a; touch bad; say 'STATUS: done' ;;
          a:2) rm bad; echo two >> a; say 'Which port?\nSTATUS: blocked' ;;
          a:3) echo three >> a; rm ~/sessions/*; touch bad; say 'STATUS: done' ;;
          a:5) rm bad; say 'STATUS: done' ;;",
    );
    let work = format!("{WORK} --check '! [ -e bad ] || {{ echo bad is there; false; }}' {AGENT}");
    assert_eq!(sandbox.sh(&work).code, 1);
    sandbox.ok(&format!("sidewire task retry a --note 'Port 80.'; {work}"));
    assert_eq!(sandbox.ok("cat a; git log --format=%s"), "one\ntwo\nthree\na\nStart\n");

    let [first, second, third, fifth] = ["a.1", "a.2", "a.3", "a.5"].map(|it| call(&sandbox, it));
    assert!(first.contains("# Task a") && first.contains("    ! [ -e bad ]"), "{first}");
    assert!(second.contains("--resume a-1") && second.contains("> bad is there"), "{second}");
    assert!(third.contains("--resume a-1") && third.contains("> Port 80."), "{third}");
    // Its session has gone, so a new one gets the whole story.
    assert!(!fifth.contains("--resume") && fifth.contains("# Task a"), "{fifth}");
    assert!(fifth.contains("> bad is there") && fifth.contains("> Port 80."), "{fifth}");
}

#[test]
fn an_agent_resolves_its_conflict_at_no_cost_in_attempts() {
    let sandbox = project(
        "a b",
        r"a:1) await '[ -e ~/calls/b.1 ]'; echo a > notes; say 'STATUS: done' ;;
          b:1) await 'grep -qx a ~/project/notes'; echo b > notes; say 'STATUS: done' ;;
          b:2) grep -x '[ab]' notes | sort > both; mv both notes; say 'STATUS: done' ;;",
    );
    sandbox.ok(&format!("{WORK} -j 2 --attempts 1 {AGENT}"));
    assert_eq!(sandbox.read("notes"), "a\nb\n");
    assert!(call(&sandbox, "b.2").contains("conflict markers in:\n\n    notes\n"));
}

#[test]
fn what_is_no_job_s_fault_stops_the_run_and_says_what_to_do() {
    let denied = r#"say 'I need permission.' 'permission_denials: [{tool_name: "Write", tool_input: {file_path: "a"}}]'"#;
    let logged_out = "say 'Not logged in · Please run /login' 'is_error: true'; exit 1";
    for (script, flags, advice) in [
        (denied, "", "add `--permission-mode acceptEdits`"),
        (denied, "--in-place", "add `--permission-mode acceptEdits`"),
        (logged_out, "", "run `claude auth login`"),
        (":", "--setup false", "--setup failed"),
    ] {
        let sandbox = project("a b", &format!("*) {script} ;;"));
        let ran = sandbox.sh(&format!("{WORK} {flags} -- claude -p"));
        assert!(ran.code == 3 && ran.stderr.contains(advice), "{ran}");
        assert_eq!(states(&sandbox), "a [ready] a\nb [ready] b\n");
    }
}

#[test]
fn a_usage_limit_is_waited_out_and_costs_no_attempt() {
    let script = r#"a:1) echo "{\"type\":\"rate_limit_event\",\"rate_limit_info\":{\"status\":\"rejected\",\"resetsAt\":$(($(date +%s) + WAIT))}}"
            touch half; say "You've hit your 5-hour limit" 'is_error: true, api_error_status: 429'; exit 1 ;;
          a:2) say 'STATUS: done' ;;"#;
    let sandbox = project("a", script);
    let worker = sandbox.spawn(&format!(
        "WAIT=3600 {} --attempts 1 {AGENT}",
        WORK.replace("sidewire", "exec sidewire")
    ));
    eventually("status tells of the limit", || {
        sandbox.sh("sidewire status").stdout.contains("waits until")
    });
    worker.signal(Signal::TERM);
    assert!(worker.finish().stderr.contains("for a limit: You've hit your 5-hour limit"));

    sandbox.ok(&format!("{WORK} --attempts 1 {AGENT}"));
    assert!(sandbox.path("half").exists() && call(&sandbox, "a.2").contains("--resume a-1"));
}

#[test]
fn a_budget_counts_each_resume_once_and_then_starts_nothing_more() {
    for budget in ["--budget-usd 4", "--budget-tokens 400"] {
        let sandbox = project("a b c", "*:1) touch $job; say '' ;; *:2) say 'STATUS: done' ;;");
        let ran = sandbox.sh(&format!("{WORK} {budget} {AGENT}"));
        assert!(ran.code == 3 && ran.stderr.contains("of its budget"), "{ran}");
        assert_eq!(states(&sandbox), "a [completed] a\nb [completed] b\nc [ready] c\n");
    }
    let refused = project("a", "").sh(&format!("{WORK} --budget-usd 4 -- codex exec"));
    assert!(refused.code == 3 && refused.stderr.contains("gives no price"), "{refused}");
}

#[test]
fn a_run_whose_first_three_jobs_fail_stops() {
    let sandbox = project("a b c d", "*) say 'No compiler.\nSTATUS: blocked' ;;");
    let ran = sandbox.sh(&format!("{WORK} {AGENT}"));
    assert!(ran.code == 3 && ran.stderr.contains("--keep-going"), "{ran}");
    assert!(states(&sandbox).ends_with("d [ready] d\n"));
}

#[test]
fn a_client_that_hangs_after_its_result_is_ended_and_its_result_is_taken() {
    let sandbox = project("a", "*) touch a; say 'STATUS: done'; exec sleep 1000 ;;");
    sandbox.ok(&format!("{WORK} --attempts 1 {AGENT}; test -e a"));
}

#[test]
fn an_output_is_what_the_user_s_own_line_would_have_printed() {
    let sandbox = project("", r"*) say 'Findings.\nSTATUS: done' ;;");
    let map = |session, flags, format| {
        let map = format!("swarm-verify map {session} x --stdout {session}.out {flags}");
        sandbox.ok(&format!("PATH=~/bin:$PATH {map} -- claude -p 'Review {{}}' {format}"))
    };
    let planned = map("text", "--dry-run", "");
    assert!(
        planned.contains("claude -p 'Review x' --output-format stream-json --verbose"),
        "{planned}"
    );
    map("text", "", "");
    map("json", "", "--output-format json");
    assert_eq!(sandbox.ok("cat text.out; jq -r .result json.out"), "Findings.\nFindings.\n");
}

#[test]
fn any_command_that_ends_on_a_client_s_error_has_not_succeeded() {
    for error in [
        "API Error: 529 Overloaded",
        r#"{"type":"result","subtype":"error_max_turns","is_error":true}"#,
    ] {
        let sandbox = project("a", "");
        assert_eq!(sandbox.sh(&format!("{WORK} --attempts 1 -- echo '{error}'")).code, 1);
        assert_eq!(
            sandbox.sh(&format!("swarm-verify map s x --stdout out -- echo '{error}'")).code,
            1
        );
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn a_set_up_that_writes_a_file_does_not_undo_the_earlier_work_on_it() {
    let sandbox = project(
        "a",
        r"a:1) echo mine >> notes; touch bad; say 'STATUS: done' ;;
          a:2) mv bad good; say 'STATUS: done' ;;",
    );
    sandbox.ok(&format!("{WORK} --setup 'echo stamp >> notes' --check '! [ -e bad ]' {AGENT}"));
    assert!(sandbox.read("notes").contains("mine"));
}

#[test]
fn an_agent_that_was_killed_with_its_supervisor_finds_its_work_again() {
    let sandbox = project(
        "a",
        r"a:1) touch one; await 'grep -qrs a-1 ~/project/.git/sidewire'; kill -9 $PPID ;;
          a:2) touch two; say 'STATUS: done' ;;",
    );
    sandbox.sh(&format!("{WORK} {AGENT}"));
    sandbox.ok(&format!("{WORK} {AGENT}"));
    assert_eq!(sandbox.ok("git ls-files | xargs"), "notes one two\n");
    assert!(call(&sandbox, "a.2").contains("The work of the last attempt is there"));
}
