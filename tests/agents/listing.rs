use serde_json::{Value, json};

use super::{Agent, WORKTREE, agents, project};
use crate::sandbox::Sandbox;

/// These fields of each agent, in the order of the list.
fn columns(agents: &[Value], fields: &[&str]) -> Value {
    agents
        .iter()
        .map(|agent| fields.iter().map(|it| agent[it].clone()).collect::<Value>())
        .collect()
}

#[test]
fn those_who_need_a_person_come_first_with_what_for() {
    let sandbox = project();
    let mut all = ["a", "b", "c", "d", "e"].map(|name| Agent::named(&sandbox, name));
    all[0].kill();
    all[1].told("UserPromptSubmit", json!({}));
    all[2].told("StopFailure", json!({"last_assistant_message": "API Error: 400"}));
    all[3].told(
        "PermissionRequest",
        json!({"tool_name": "Bash", "tool_input": {"command": "rm \u{1b}[2J"}}),
    );
    let question = json!({"questions": [{"question": "Which one?"}]});
    all[4]
        .told("PermissionRequest", json!({"tool_name": "AskUserQuestion", "tool_input": question}));

    assert_eq!(
        columns(&agents(&sandbox, ""), &["name", "state", "reason", "detail"]),
        json!([
            ["d", "needs-attention", "permission", "Bash: rm \u{fffd}[2J"],
            ["e", "needs-attention", "question", "Which one?"],
            ["c", "error", "failed", "API Error: 400"],
            ["b", "working", null, null],
            ["a", "gone", null, null],
        ])
    );
}

#[test]
fn claude_code_is_listed_with_no_set_up_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{WORKTREE}; git init -q ../other"));
    let mut all = [("s1", "."), ("s2", "../linked"), ("s3", "../other")]
        .map(|(session, dir)| Agent::launch(&sandbox, session, &format!("cd {dir}")));
    for (agent, status) in all.iter().zip(["busy", "waiting:dialog open", "idle"]) {
        agent.set_status(status);
    }
    all[0].kill();

    assert_eq!(
        columns(&agents(&sandbox, ""), &["name", "client", "state", "reason", "worktree", "pane"]),
        json!([
            ["title-s2", "claude-code", "needs-attention", "dialog", "/home/me/linked", "%7"],
            ["title-s1", "claude-code", "gone", null, "/home/me/project", "%7"],
        ])
    );
    assert_eq!(agents(&sandbox, "--all").len(), 3);
    assert!(!sandbox.path(".git/sidewire").exists());

    sandbox.ok(r#"sed -i.old '/title-s1/s/At":[0-9]*/At":1/' ~/.claude/sessions/*"#);
    assert_eq!(columns(&agents(&sandbox, ""), &["name"]), json!([["title-s2"]]));
}

#[test]
fn an_agent_with_a_record_and_status_files_is_listed_once() {
    let sandbox = project();
    let mut killed = Agent::named(&sandbox, "ann");
    killed.set_status("busy");
    killed.kill();
    let resumed = Agent::named(&sandbox, "ann");
    resumed.set_status("idle");
    assert_eq!(columns(&agents(&sandbox, ""), &["name", "state"]), json!([["ann", "idle"]]));
}

#[test]
fn all_finds_a_codex_in_another_project() {
    let sandbox = project();
    let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "turn_id": "t"});
    sandbox.ok(&format!("git init -q ../other; cd ../other; echo '{event}' | sidewire hook event"));
    assert!(agents(&sandbox, "").is_empty());
    assert_eq!(
        columns(&agents(&sandbox, "--all"), &["client", "state", "worktree"]),
        json!([["codex", "working", "/home/me/other"]])
    );
}

#[test]
fn an_exit_soon_leaves_the_list_and_a_death_stays() {
    let sandbox = project();
    let [exited, mut killed] = ["exited", "killed"].map(|name| Agent::named(&sandbox, name));
    killed.kill();
    exited.told("SessionEnd", json!({}));
    sandbox.ok("cd .git/sidewire/names; for seen in *.seen; do
        jq '(.. | .secs_since_epoch? | numbers) -= 60' $seen >aged; mv aged $seen; done");
    assert_eq!(columns(&agents(&sandbox, ""), &["name", "state"]), json!([["killed", "gone"]]));
}

#[test]
fn a_failure_that_only_the_hook_knows_of_shows_beside_an_idle_status_file() {
    let sandbox = project();
    let agent = Agent::named(&sandbox, "ann");
    agent.told("UserPromptSubmit", json!({}));
    agent.told("StopFailure", json!({"error": "server_error"}));
    agent.set_status("idle");
    assert_eq!(agents(&sandbox, "")[0]["state"], "error");
}
