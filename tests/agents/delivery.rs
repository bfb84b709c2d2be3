use serde_json::{Value, json};

use super::{Agent, agents, project};
use crate::sandbox::Sandbox;

fn send(sandbox: &Sandbox, text: &str) {
    sandbox.ok(&format!("sidewire inbox send ann '{text}' --as bob"));
}

#[test]
fn mail_comes_once_at_a_prompt_a_tool_call_or_a_turn_s_end() {
    let sandbox = project();
    let ann = Agent::named(&sandbox, "ann");
    for event in ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop"] {
        send(&sandbox, &format!("at {event}"));
        let text = ann.told(event, json!({}));
        assert!(text.contains(&format!("From agent \"bob\":\n| at {event}\n")), "{text}");
        assert!(text.contains("not by your user"));
        assert_eq!(ann.told(event, json!({})), "");
    }
    assert!(sandbox.ok("sidewire signal show --as ann").contains("mail from bob"));
}

#[test]
fn mail_stays_unread_where_the_agent_s_own_model_would_not_get_it() {
    let sandbox = project();
    let ann = Agent::named(&sandbox, "ann");
    send(&sandbox, "hello");
    assert_eq!(ann.told("PostToolUse", json!({"agent_id": "sub"})), "");
    for event in ["PermissionRequest", "StopFailure", "SubagentStop", "Notification"] {
        assert_eq!(ann.told(event, json!({})), "");
    }
    if cfg!(target_os = "linux") {
        sandbox.ok(&format!("exec >/dev/full; {}", ann.hook_script("event", "Stop", json!({}))));
    }
    assert!(ann.told("PostToolUse", json!({})).contains("| hello"));
}

#[test]
fn what_does_not_fit_stays_unread_and_follows_in_order() {
    let sandbox = project();
    let ann = Agent::named(&sandbox, "ann");
    let texts = ["a".repeat(6000), "b".repeat(6000), "é".repeat(12_000), "z".into()];
    texts.iter().for_each(|text| send(&sandbox, text));

    let mut received = String::new();
    for unread_after in [3, 2, 2, 2, 0] {
        let text = ann.told("PostToolUse", json!({}));
        assert!(text.len() < 10_000);
        received.extend(text.lines().filter_map(|line| line.strip_prefix("| ")));
        assert_eq!(agents(&sandbox, "")[0]["unread"], unread_after);
    }
    assert_eq!(received, texts.concat());
}

#[test]
fn a_turn_is_not_prolonged_more_often_than_claude_code_allows() {
    let sandbox = project();
    let ann = Agent::named(&sandbox, "ann");
    let prolonged = (0..12).take_while(|stop| {
        send(&sandbox, "more");
        !ann.told("Stop", json!({"stop_hook_active": *stop > 0})).is_empty()
    });
    assert_eq!(prolonged.count(), 7);
    assert!(ann.told("Stop", json!({"stop_hook_active": false})).contains("| more"));
}

#[test]
fn of_racing_hooks_one_gets_a_message() {
    let sandbox = project();
    let ann = Agent::named(&sandbox, "ann");
    send(&sandbox, "only once");
    let racers = sandbox.race(8, &ann.hook_script("event", "PostToolUse", json!({})));
    assert_eq!(racers.iter().filter(|ran| ran.stdout.contains("only once")).count(), 1);
}

#[test]
fn an_edit_of_another_s_reservation_is_refused_unless_the_store_is_unreadable() {
    let sandbox = project();
    let (ann, bob) = (Agent::named(&sandbox, "ann"), Agent::named(&sandbox, "bob"));
    ann.ok("sidewire files reserve 'src/**' --reason renaming");
    assert_eq!(agents(&sandbox, "")[0]["reservations"][0]["pattern"], "src/**");

    let edit = json!({"tool_name": "Edit", "tool_input": {"file_path": sandbox.path("src/a.rs")}});
    let patch =
        json!({"tool_name": "apply_patch", "tool_input": {"command": "*** Add File: src/b.rs"}});
    for call in [&edit, &patch] {
        assert_eq!(ann.told("PreToolUse", call.clone()), "");
        let reply: Value =
            serde_json::from_str(&bob.hook("PreToolUse", call.clone()).stdout).unwrap();
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
        let reason = reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap();
        assert!(reason.contains("ann") && reason.contains("renaming"), "{reason}");
    }

    sandbox.ok("rm -r .git/sidewire/reservations; touch .git/sidewire/reservations");
    let ran = bob.hook("PreToolUse", edit);
    assert!(ran.code == 0 && ran.stdout.is_empty() && ran.stderr.contains("reservations"), "{ran}");
}

#[test]
fn a_tool_call_renews_the_agent_s_reservations() {
    let sandbox = project();
    let ann = Agent::named(&sandbox, "ann");
    ann.ok(
        "sidewire files reserve a; touch -t 200001010000 .git/sidewire/reservations/renewed/ann",
    );
    let renewed =
        || sandbox.path(".git/sidewire/reservations/renewed/ann").metadata().unwrap().modified();
    let before = renewed().unwrap();
    ann.told("PostToolUse", json!({}));
    assert!(renewed().unwrap() > before);
}
