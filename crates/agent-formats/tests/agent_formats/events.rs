use std::path::PathBuf;

use agent_formats::{Client, EventKind, HookEvent, Reply, session_id};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{event, seeded};

fn edited(tool: &str, input: Value) -> Vec<PathBuf> {
    let json = json!({"hook_event_name": "PreToolUse", "cwd": "/p", "tool_name": tool, "tool_input": input});
    event(json).tool.unwrap().edited_paths
}

#[test]
fn no_input_and_fields_of_other_types_say_nothing() {
    let odd = r#"{"cwd": 1, "cwd": [], "hook_event_name": 7, "source": {}, "session_id": ""}"#;
    for input in ["", " \r\n", "{}", odd, r#"{"hook_event_name": "Future", "session_id": null}"#] {
        assert_eq!(HookEvent::parse(input.as_bytes()).unwrap(), HookEvent::default(), "{input}");
    }
}

#[test]
fn input_that_is_no_object_or_has_an_id_that_is_no_text_is_refused() {
    for input in ["{", "[]", "7", r#"{"session_id": 7}"#] {
        let error = HookEvent::parse(input.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with("cannot read the hook's JSON on stdin: "), "{error}");
        assert!(session_id(input.as_bytes()).is_err());
    }
}

#[test]
fn the_client_is_told_from_the_input_alone() {
    let client = |json| event(json).client;
    assert_eq!(client(json!({"transcript_path": "/c/projects/p/s.jsonl"})), Client::ClaudeCode);
    assert_eq!(client(json!({"transcript_path": "/c/rollout-1-s.jsonl"})), Client::Codex);
    assert_eq!(client(json!({"transcript_path": null})), Client::Codex);
    assert_eq!(client(json!({"turn_id": "t"})), Client::Codex);
}

#[test]
fn editing_tools_name_their_file_and_others_none() {
    assert_eq!(edited("Edit", json!({"file_path": "/q/a"})), [PathBuf::from("/q/a")]);
    assert_eq!(edited("NotebookEdit", json!({"notebook_path": "n"})), [PathBuf::from("/p/n")]);
    assert!(edited("Read", json!({"file_path": "/q/a"})).is_empty());
    assert!(edited("Bash", json!({"command": "cat <<E\n*** Add File: a\nE"})).is_empty());
}

#[test]
fn a_patch_names_every_file_that_it_touches_and_none_that_it_quotes() {
    let patch = "*** Begin Patch\r\n  *** Add File: new one\r\n+*** Add File: quoted\n\
        *** Update File: old\n*** Move to: /q/moved\n@@\n *** Delete File: context\n\
        *** Delete File: gone\n*** End Patch";
    let paths =
        |dir: &str| ["new one", "old", "/q/moved", "gone"].map(|it| PathBuf::from(dir).join(it));
    assert_eq!(edited("apply_patch", json!({"command": patch})), paths("/p"));
    let by_shell = format!("cd 'sub' && apply_patch <<'E'\n{patch}\nE");
    assert_eq!(edited("Bash", json!({"command": by_shell})), paths("/p/sub"));
}

#[test]
fn each_client_is_told_in_the_way_that_it_hears() {
    let told = |json| json!(Reply::tell(&event(json), "hi"));
    assert_eq!(
        told(json!({"hook_event_name": "Stop"})),
        json!({"hookSpecificOutput": {"hookEventName": "Stop", "additionalContext": "hi"}})
    );
    assert_eq!(
        told(json!({"hook_event_name": "Stop", "turn_id": "t"})),
        json!({"decision": "block", "reason": "hi"})
    );
    assert!(!Reply::can_tell(&event(json!({"hook_event_name": "StopFailure"}))));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_id_reads_back_and_noise_has_none(id in "(?s).+", noise: Vec<u8>) {
        prop_assert_eq!(event(json!({"session_id": id})).session_id, Some(id));
        prop_assert!(HookEvent::parse(&noise).ok().is_none_or(|event| event.kind == EventKind::Other));
        prop_assert_eq!(session_id(&noise).ok().flatten(), None);
    }

    #[test]
    fn a_summary_is_one_short_printable_line(command in "(?s).{0,400}") {
        let tool = event(json!({
            "hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": command},
        })).tool.unwrap();
        prop_assert!(tool.summary.starts_with("Bash") && tool.summary.chars().count() <= 200);
        prop_assert!(!tool.summary.contains(char::is_control));
    }

    #[test]
    fn the_content_of_a_patch_adds_no_path(name in "[a-z]{2,9}", content in r"(\*\*\* Add File: )?.*") {
        let patch = format!("*** Add File: {name}\n+{content}\n*** Update File: b\n {content}");
        let expected = [PathBuf::from("/p").join(name), "/p/b".into()];
        prop_assert_eq!(edited("apply_patch", json!({"command": patch})), expected);
    }
}
