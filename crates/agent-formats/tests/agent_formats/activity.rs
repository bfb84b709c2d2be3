use std::time::SystemTime;

use agent_formats::{Activity, Doing};
use serde_json::{Value, json};

use crate::event;

/// The activity after these events, and how many of them changed it.
fn follow(events: &[(&str, Value)]) -> (Doing, Option<String>, usize) {
    let (mut activity, mut changes) = (None, 0);
    for (name, fields) in events {
        let mut json = fields.clone();
        json["hook_event_name"] = json!(name);
        if let Some(next) = Activity::after(activity.as_ref(), &event(json), SystemTime::UNIX_EPOCH)
        {
            (activity, changes) = (Some(next), changes + 1);
        }
    }
    let activity: Activity = activity.unwrap();
    (activity.doing, activity.detail, changes)
}

#[test]
fn tool_calls_and_compactions_within_a_turn_change_nothing() {
    let turn = [
        ("UserPromptSubmit", json!({})),
        ("PreToolUse", json!({})),
        ("SessionStart", json!({"source": "compact"})),
        ("PostToolUse", json!({})),
    ];
    assert_eq!(follow(&turn), (Doing::Working, None, 1));
}

#[test]
fn a_prompt_a_question_and_a_failure_say_what_they_are_about() {
    let last = |name, fields| follow(&[(name, fields)]);
    let bash = json!({"tool_name": "Bash", "tool_input": {"command": "rm\nx"}});
    assert_eq!(last("PermissionRequest", bash), (Doing::Permission, Some("Bash: rm x".into()), 1));
    let ask = json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": [{"question": "Why?"}]}});
    assert_eq!(last("PermissionRequest", ask), (Doing::Question, Some("Why?".into()), 1));
    let failure = json!({"error": "unknown", "last_assistant_message": "API Error: 400"});
    assert_eq!(last("StopFailure", failure), (Doing::Failed, Some("API Error: 400".into()), 1));
}

#[test]
fn a_subagent_s_prompt_stays_open_until_that_subagent_moves_on() {
    let mut events = vec![
        ("PermissionRequest", json!({"agent_id": "a", "tool_name": "Bash"})),
        ("PostToolUse", json!({"agent_id": "b"})),
        ("Stop", json!({})),
    ];
    assert_eq!(follow(&events).0, Doing::Permission);
    events.push(("PostToolUse", json!({"agent_id": "a"})));
    assert_eq!(follow(&events).0, Doing::Working);
}

#[test]
fn a_turn_that_leaves_subagents_working_is_not_idle() {
    let stop = |kind| ("Stop", json!({"background_tasks": [{"type": kind}]}));
    let subagent_works = ("PostToolUse", json!({"agent_id": "a"}));
    assert_eq!(follow(&[stop("subagent"), subagent_works]).0, Doing::Background);
    assert_eq!(follow(&[stop("shell")]).0, Doing::Idle);
}
