//! The same operations through the command line and through MCP.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use walkdir::WalkDir;

use super::{Client, team};
use crate::sandbox::Sandbox;

/// Who acts, the command, and the call. `$Q` is the id of the open question.
fn operations() -> Vec<(&'static str, &'static str, &'static str, Value)> {
    let finish = |id, outcome, text| json!({ "id": id, "outcome": outcome, "text": text });
    vec![
        (
            "ann",
            "files reserve 'src/**' b --reason why --ttl 1h",
            "reserve_files",
            json!({ "patterns": ["src/**", "b"], "reason": "why", "ttl_secs": 3600 }),
        ),
        ("bob", "files reserve src/a.rs", "reserve_files", json!({ "patterns": ["src/a.rs"] })),
        (
            "bob",
            "files reserve c --shared",
            "reserve_files",
            json!({ "patterns": ["c"], "shared": true }),
        ),
        ("ann", "files release b d", "release_files", json!({ "patterns": ["b", "d"] })),
        ("bob", "files list", "project", json!({ "show": "reservations" })),
        (
            "ann",
            "task add Build --id build --priority high",
            "add_task",
            json!({ "title": "Build", "id": "build", "priority": "high" }),
        ),
        (
            "ann",
            "task add Test --id test --after build --description All",
            "add_task",
            json!({ "title": "Test", "id": "test", "after": ["build"], "description": "All" }),
        ),
        ("ann", "task list --status blocked", "list_tasks", json!({ "status": "blocked" })),
        ("bob", "task claim --next", "claim_task", json!({})),
        (
            "bob",
            "task complete build --result dist/",
            "finish_task",
            finish("build", "completed", "dist/"),
        ),
        ("ann", "task show build", "list_tasks", json!({ "id": "build" })),
        ("ann", "task show test --inputs", "list_tasks", json!({ "id": "test", "inputs": true })),
        ("ann", "task claim test", "claim_task", json!({ "id": "test" })),
        ("ann", "task fail test --reason red", "finish_task", finish("test", "failed", "red")),
        ("ann", "task list", "list_tasks", json!({})),
        ("ann", "inbox send bob hello", "send_message", json!({ "to": "bob", "text": "hello" })),
        ("bob", "inbox broadcast all", "send_message", json!({ "text": "all" })),
        ("bob", "inbox read", "read_messages", json!({})),
        (
            "ann",
            "inbox ask bob Port? --timeout 0",
            "ask",
            json!({ "to": "bob", "text": "Port?", "timeout_secs": 0 }),
        ),
        ("bob", "inbox reply $Q 8080", "reply", json!({ "question": "$Q", "text": "8080" })),
        ("ann", "inbox wait --reply $Q", "read_messages", json!({ "question": "$Q" })),
        ("ann", "swarm status $PWD/s", "verify_swarm", json!({ "session": "s" })),
    ]
}

#[test]
fn the_same_operations_give_the_same_json_and_the_same_stores() {
    let [by_command, by_mcp] = [team(), team()];
    for sandbox in [&by_command, &by_mcp] {
        sandbox.ok(
            "swarm-verify expect s late; swarm-verify run s w --path out -- sh -c 'echo x >out'",
        );
    }
    let mut clients =
        BTreeMap::from(["ann", "bob"].map(|name| (name, Client::named(&by_mcp, name))));
    for (agent, command, tool, arguments) in operations() {
        let command = command.replace("$Q", &question(&by_command));
        let ran = by_command.sh(&format!("SIDEWIRE_AGENT={agent} sidewire {command} --json"));
        let arguments = arguments.to_string().replace("$Q", &question(&by_mcp));
        let mut result = clients.get_mut(agent).unwrap().call(tool, arguments.parse().unwrap());
        if ran.code == 124 {
            assert!(result["structuredContent"]["note"].to_string().contains("nothing yet"));
            continue;
        }
        // An incomplete swarm is an answer, although its command exits 1.
        assert_eq!(result["isError"], ran.code != 0 && tool != "verify_swarm", "{command}");

        let printed = without_chance(&ran.stdout, &by_command);
        let mut content = result["structuredContent"].take();
        content.as_object_mut().unwrap().retain(|key, _| key != "note" && key != "you");
        if printed.is_array() {
            content = content.as_object().unwrap().values().next().unwrap().clone();
        }
        assert_eq!(without_chance(&content.to_string(), &by_mcp), printed, "{command}");
    }
    clients.into_values().for_each(|client| drop(client.finish()));
    assert_eq!(stores(&by_mcp), stores(&by_command));
}

/// The id of the only question, or nothing before it is asked.
fn question(sandbox: &Sandbox) -> String {
    sandbox.sh("grep -rhoE 'q-[0-9a-f]{4,}' .git/sidewire | head -n 1").stdout.trim().to_owned()
}

/// The JSON with its times and its question's id blanked, and with what is known of processes.
/// An agent over MCP is a process, and a name given to a command is not.
fn without_chance(json: &str, sandbox: &Sandbox) -> Value {
    fn blank(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                let endings = ["At", "_at", "_secs", "_ms", "timestamp", "created", "life"];
                fields.retain(|key, _| !endings.iter().any(|end| key.ends_with(end)));
                fields.values_mut().for_each(blank);
            }
            Value::Array(items) => items.iter_mut().for_each(blank),
            _ => {}
        }
    }
    let mut value = serde_json::from_str(&without_id(json, sandbox)).expect(json);
    blank(&mut value);
    value
}

fn without_id(text: &str, sandbox: &Sandbox) -> String {
    match question(sandbox).as_str() {
        "" => text.to_owned(),
        id => text.replace(id, "Q"),
    }
}

/// Every record of the team's store, and the reservations' journal without its times and pids.
fn stores(sandbox: &Sandbox) -> BTreeMap<String, Value> {
    let root = sandbox.path(".git/sidewire/opencode-teams");
    let mut files = BTreeMap::new();
    for file in WalkDir::new(&root).into_iter().map(Result::unwrap) {
        let name = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
        if name.ends_with(".json") {
            let text = std::fs::read_to_string(file.path()).unwrap();
            files.insert(without_id(name, sandbox), without_chance(&text, sandbox));
        }
    }
    assert!(files.len() >= 5, "{files:?}");
    let journal = sandbox.ok("cut -f 1-3,5,7- .git/sidewire/reservations/journal");
    files.insert("journal".to_owned(), journal.into());
    files
}
