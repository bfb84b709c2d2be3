//! What OpenCode's plugin passes on. `cargo xtask live` runs the plugin itself.

use serde_json::{Value, json};

use super::{Agent, agents};
use crate::sandbox::Sandbox;

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire init --opencode");
    sandbox
}

fn script(agent: &Agent, command: &str, hook: &str, data: Value) -> String {
    let Agent { pid, session, prelude, .. } = agent;
    let event = json!({"client": "opencode", "hook": hook, "data": data, "session_id": session});
    format!("{prelude}\nOPENCODE_PID={pid} exec sidewire hook {command} <<'END'\n{event}\nEND")
}

fn call(agent: &Agent, hook: &str, data: Value) -> String {
    agent.sandbox.ok(&script(agent, "event --if-set-up", hook, data))
}

fn start(sandbox: &Sandbox) -> Agent<'_> {
    let ann = Agent::launch(sandbox, "ses_1", "export SIDEWIRE_AGENT=ann");
    assert!(call(&ann, "session.start", json!({})).contains("Your name in this repository is ann"));
    ann
}

#[test]
fn the_plugin_is_one_file_that_serves_only_projects_that_are_set_up() {
    let sandbox = project();
    let agent = Agent::launch(&sandbox, "ses_1", "");
    assert!(!call(&agent, "load", json!({})).is_empty());
    assert_eq!(sandbox.ok("sidewire init --opencode"), "already set up\n");

    sandbox.ok("rm ~/.config/opencode/plugins/sidewire.js");
    assert!(sandbox.sh("sidewire doctor").stdout.contains("OpenCode's settings"));
    sandbox
        .ok("sidewire init --opencode; sidewire doctor; sidewire init --undo; test ! -e ~/.config");
    assert_eq!(call(&agent, "load", json!({})), "");
}

#[test]
fn its_events_give_its_state() {
    let sandbox = project();
    let ann = start(&sandbox);
    let error = |name| json!({"error": {"name": name, "data": {"message": "No quota"}}});
    let permission = json!({"permission": "bash", "metadata": {"command": "rm x"}});
    for (hook, data, expected) in [
        ("chat.message", json!({}), "working null null"),
        ("permission.asked", permission, "needs-attention permission bash: rm x"),
        ("permission.replied", json!({}), "working null null"),
        (
            "question.asked",
            json!({"questions": [{"question": "Which?"}]}),
            "needs-attention question Which?",
        ),
        ("session.error", error("MessageAbortedError"), "idle interrupted null"),
        ("session.idle", json!({}), "idle interrupted null"),
        ("tool.execute.after", json!({}), "idle interrupted null"),
        ("chat.message", json!({}), "working null null"),
        ("session.error", error("APIError"), "error failed No quota"),
        ("session.idle", json!({}), "error failed No quota"),
        ("chat.message", json!({}), "working null null"),
        ("session.idle", json!({}), "idle answered null"),
        ("dispose", json!({}), "gone null null"),
    ] {
        call(&ann, hook, data);
        let listed = &agents(&sandbox, "")[0];
        let shown = ["client", "state", "reason", "detail"]
            .map(|key| listed[key].as_str().unwrap_or("null"));
        assert_eq!(shown.join(" "), format!("opencode {expected}"), "{hook}");
    }
}

#[test]
fn it_gets_mail_only_where_the_plugin_can_show_it() {
    let sandbox = project();
    let ann = start(&sandbox);
    let send = || sandbox.ok("sidewire inbox send ann hello --as bob");
    call(&ann, "chat.message", json!({}));
    send();
    assert_eq!(call(&ann, "tool.execute.before", json!({"tool": "read"})), "");
    assert!(call(&ann, "tool.execute.after", json!({})).contains("| hello"));

    send();
    assert_eq!(call(&ann, "session.idle", json!({})), "");
    let wake = script(&ann, "wake", "session.idle", json!({}));
    let headless = wake.replace(r#"{"client""#, r#"{"subcommand":"run","client""#);
    assert_eq!(sandbox.sh(&headless).to_string(), "");
    let woken = sandbox.sh(&wake);
    assert!(woken.code == 2 && woken.stderr.contains("| hello"), "{woken}");
}

#[test]
fn its_shell_has_its_name_and_its_edits_of_another_s_files_are_refused() {
    let sandbox = project();
    let ann = start(&sandbox);
    let held = sandbox.ok("OPENCODE_SESSION_ID=ses_1 sidewire files reserve mine --json");
    assert!(held.contains(r#""agent":"ann""#), "{held}");
    sandbox.ok("sidewire files reserve theirs --as bob");
    for (file, is_refused) in [("mine", false), ("theirs", true)] {
        let write = json!({"tool": "write", "args": {"filePath": file}});
        let patch =
            json!({"tool": "apply_patch", "args": {"patchText": format!("*** Add File: {file}")}});
        for data in [write, patch] {
            assert_eq!(call(&ann, "tool.execute.before", data).contains("deny"), is_refused);
        }
    }
}
