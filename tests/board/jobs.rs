//! What `status` says of jobs that do not move.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, eventually};

/// Makes `./claude` a program that ends with this result.
fn stand_in_for_claude(sandbox: &Sandbox, result: &str, is_error: bool) {
    let line =
        json!({ "type": "result", "subtype": "success", "is_error": is_error, "result": result });
    sandbox.write("claude", format!("#!/bin/sh\ncat <<'END'\n{line}\nEND"));
    sandbox.ok("chmod +x claude");
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("git config user.name me; git config user.email me@example.invalid
        echo one > file; git add file; git commit -qm start
        sidewire team create demo --as lead; sidewire task add A --id a; sidewire task add B --id b");
    sandbox
}

/// Waits for problems of `kind`, and returns their texts.
fn await_problems(sandbox: &Sandbox, kind: &str) -> Vec<String> {
    let mut texts = Vec::new();
    eventually(kind, || {
        let status: Value = serde_json::from_str(&sandbox.ok("sidewire status --json")).unwrap();
        let found = status["problems"].as_array().unwrap().iter().filter(|it| it["kind"] == kind);
        texts = found.map(|it| it["text"].as_str().unwrap().to_owned()).collect();
        !texts.is_empty()
    });
    texts
}

#[test]
fn a_limit_is_one_problem_however_many_jobs_it_holds_back() {
    for runner in ["sidewire task work", "swarm-verify map tmp/swarm/s x y"] {
        let sandbox = project();
        stand_in_for_claude(&sandbox, "API Error: 429 rate limit exceeded", true);
        let _run = sandbox.spawn(&format!("exec {runner} -j 2 --in-place -- ./claude -p {{}}"));
        let problems = await_problems(&sandbox, "usage-limit");
        assert!(
            matches!(&problems[..], [it] if it.starts_with("work waits until")),
            "{problems:?}"
        );
    }
}

#[test]
fn a_blocked_task_shows_its_question_and_how_to_answer() {
    let sandbox = project();
    sandbox.ok("sidewire task delete b");
    stand_in_for_claude(&sandbox, "Which port?\nSTATUS: blocked", false);
    assert_eq!(sandbox.sh("sidewire task work --in-place -- ./claude -p").code, 1);
    assert!(await_problems(&sandbox, "blocked-task")[0].contains("Which port?"));
    let status = sandbox.ok("sidewire status");
    assert!(status.contains("sidewire task retry a --team demo --note 'ANSWER'"), "{status}");
}

#[test]
fn a_landing_that_the_user_s_edit_blocks_names_the_file() {
    let sandbox = project();
    sandbox.ok("sidewire task delete b");
    let edit_both = r#"'echo job > file; echo mine > "$CHECKOUT/file"'"#;
    let _run = sandbox
        .spawn(&format!("CHECKOUT=$PWD exec sidewire task work --land -- sh -c {edit_both}"));
    let problem = &await_problems(&sandbox, "landing-waits")[0];
    assert!(problem.starts_with("team demo: task a: ") && problem.contains("file"), "{problem}");
}

#[test]
fn an_agent_is_shown_with_its_task() {
    let sandbox = project();
    let status = sandbox.ok(r#"
        sidewire init --claude >/dev/null
        start() { echo "{\"session_id\":\"$1\",\"hook_event_name\":\"SessionStart\"}" | SIDEWIRE_AGENT=$1 sidewire hook event; }
        { start ann; sidewire task claim a --as ann; sidewire task claim b --as worker; SIDEWIRE_TASK=b start job; } >/dev/null
        sidewire status"#);
    for (agent, task) in [("agent ann:", "task a"), ("agent job:", "task b")] {
        assert!(status.lines().any(|it| it.starts_with(agent) && it.contains(task)), "{status}");
    }
}
