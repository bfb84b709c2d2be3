//! What a long-lived caller needs. The commands' tests cover the rest.
#![allow(clippy::unwrap_used)]

use std::fs;

use hook_handler::{Handler, HookEvent};
use repo_context::{Env, Repo};
use serde_json::json;
use until::{Cancel, Until};

fn project() -> (tempfile::TempDir, Handler) {
    let dir = tempfile::tempdir().unwrap();
    repo_context::Git::new(dir.path(), "init").run().unwrap();
    let pid = std::process::id().to_string();
    let env = Env::from_iter([("HOME", dir.path().to_str().unwrap()), ("CLAUDE_PID", &pid)]);
    let handler = Handler::new(&env, &Repo::find(&env, dir.path()).unwrap());
    (dir, handler)
}

fn start(session: &str, source: &str) -> HookEvent {
    let json = json!({"hook_event_name": "SessionStart", "session_id": session, "source": source});
    HookEvent::parse(json.to_string().as_bytes()).unwrap()
}

#[test]
fn a_server_knows_its_client_by_the_name_that_the_hooks_gave() {
    let (_dir, handler) = project();
    let greeting = handler.respond(&start("s1", "startup")).reply.unwrap().to_string();
    let name = handler.identify(std::process::id(), None).unwrap();
    assert!(greeting.contains(&name));

    assert!(handler.respond(&start("s2", "clear")).warnings.is_empty());
    assert_eq!(handler.identify(std::process::id(), None).unwrap(), name);
    assert_ne!(handler.identify(std::process::id(), Some("codex-thread")).unwrap(), name);
}

#[test]
fn with_no_hooks_a_client_keeps_its_name_across_a_clear() {
    let (dir, handler) = project();
    let pid = std::process::id();
    let unknown_client = handler.identify(pid, None).unwrap();
    fs::create_dir_all(dir.path().join(".claude/sessions")).unwrap();
    for session in ["s1", "s2"] {
        let status = json!({"pid": pid, "sessionId": session}).to_string();
        fs::write(dir.path().join(format!(".claude/sessions/{pid}.json")), status).unwrap();
        assert_eq!(handler.identify(pid, None).unwrap(), unknown_client);
    }
}

#[test]
fn a_wait_can_be_cancelled_from_another_thread() {
    let (_dir, handler) = project();
    let cancel = Cancel::new();
    let until = Until::forever().or_cancelled(&cancel);
    let waiter = std::thread::spawn(move || handler.wait(&start("s1", "startup"), &until));
    cancel.cancel();
    assert!(waiter.join().unwrap().unwrap().is_none());
}

#[test]
fn a_flood_of_finished_runs_leaves_a_bounded_number_of_names() {
    let (dir, handler) = project();
    let names = dir.path().join(".git/sidewire/names");
    fs::create_dir_all(&names).unwrap();
    for run in 0..210 {
        let process = json!({"pid": std::process::id(), "start": 1});
        let record = json!({"version": 1, "name": format!("run-{run}"), "session_id": "s", "process": process});
        fs::write(names.join(format!("run-{run}.json")), record.to_string()).unwrap();
    }
    assert!(handler.respond(&start("s1", "startup")).warnings.is_empty());
    let files = fs::read_dir(&names).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(files.filter(|name| name.to_string_lossy().starts_with("run-")).count(), 100);
}
