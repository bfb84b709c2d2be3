//! The largest inputs, in 256 MiB of address space.
#![cfg(target_os = "linux")]

use serde_json::json;

use super::{Agent, project};

const CAP: &str = "ulimit -v 262144";

#[test]
fn the_largest_patch_and_the_longest_message_are_served() {
    let sandbox = project();
    let (ann, bob) = (Agent::named(&sandbox, "ann"), Agent::named(&sandbox, "bob"));
    ann.ok("sidewire files reserve a");
    let serve = |command: String| {
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": bob.session,
            "tool_name": "apply_patch", "tool_input": {"command": "@"},
        });
        sandbox.write("input", event.to_string().replace('@', &command));
        let ran = sandbox.sh(&bob.script(&format!("{CAP}; sidewire hook event <input")));
        assert_eq!(ran.code, 0, "{ran}");
        ran
    };
    let two_files = r"*** Add File: a\n*** Add File: b\n";
    let patch_of = |bytes: usize| two_files.repeat(bytes / two_files.len());

    assert!(serve(patch_of(8 << 20)).stdout.contains("deny"));
    assert_eq!(serve(patch_of(63 << 20)).to_string(), "");
    assert!(serve(patch_of(65 << 20)).stderr.contains("over the limit"));

    sandbox.ok("head -c 1000000 /dev/zero | tr '\\0' x | sidewire inbox send bob - --as ann");
    assert!((9_000..10_000).contains(&serve(String::new()).stdout.len()));
}
