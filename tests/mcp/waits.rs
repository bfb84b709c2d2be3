use serde_json::{Value, json};

use super::{Client, team};
use crate::sandbox::Sandbox;

const FREE_ALL: &str = "sidewire files release --as bob; sidewire task complete first --as bob
    sidewire inbox send ann hello --as bob";

/// A project in which `ann` must wait for a file, a task and mail, and those three calls.
fn blocked() -> (Sandbox, [(&'static str, Value); 3]) {
    let sandbox = team();
    sandbox.ok("sidewire files reserve a --as bob; sidewire task add first --id first
        sidewire task add second --id second --after first; sidewire task claim first --as bob");
    let wait = json!({ "timeout_secs": 110 });
    let reserve = json!({ "patterns": ["a"], "timeout_secs": 110 });
    (sandbox, [("reserve_files", reserve), ("claim_task", wait.clone()), ("read_messages", wait)])
}

#[track_caller]
fn assert_ann_took_nothing(sandbox: &Sandbox) {
    let mail = sandbox.ok("sidewire files reserve a --as bob; sidewire task claim second --as bob
        sidewire inbox read --as ann");
    assert!(mail.contains("hello"), "{mail}");
}

#[test]
fn waits_hold_up_no_other_call_and_end_when_there_is_something() {
    let (sandbox, calls) = blocked();
    let mut client = Client::named(&sandbox, "ann");
    let ids = calls.map(|(tool, arguments)| client.begin_wait(tool, arguments));
    client.ok("list_tasks", json!({}));
    let freeing = FREE_ALL.split([';', '\n']);
    for ((id, free), expected) in
        ids.into_iter().zip(freeing).zip(["by ann", "claimed second", "hello"])
    {
        sandbox.ok(free);
        let answer = client.answer(id);
        assert!(
            answer["result"]["content"][0]["text"].as_str().unwrap().contains(expected),
            "{answer}"
        );
    }
    client.finish();
    assert_eq!(sandbox.ok("sidewire inbox read --as ann"), "");
}

#[test]
fn a_wait_that_runs_out_is_a_success_that_says_nothing_yet() {
    let (sandbox, calls) = blocked();
    sandbox.ok("swarm-verify expect s w");
    let others =
        [("ask", json!({ "to": "bob", "text": "?" })), ("verify_swarm", json!({ "session": "s" }))];
    let mut client = Client::named(&sandbox, "ann");
    for (tool, mut arguments) in calls.into_iter().chain(others) {
        arguments["timeout_secs"] = json!(0.01);
        let result = client.ok(tool, arguments);
        assert!(result["note"].as_str().unwrap().starts_with("nothing yet"), "{result}");
    }
}

#[test]
fn a_cancelled_wait_takes_nothing_and_is_not_answered() {
    let (sandbox, calls) = blocked();
    let mut client = Client::named(&sandbox, "ann");
    for (tool, arguments) in calls {
        let params = json!({ "requestId": client.begin_wait(tool, arguments) });
        client.write(
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }),
        );
    }
    client.request("ping", json!({}));
    sandbox.ok(FREE_ALL);
    assert_eq!(client.finish(), "");
    assert_ann_took_nothing(&sandbox);
}

#[test]
fn the_end_of_stdin_ends_the_waits_and_the_server() {
    let (sandbox, calls) = blocked();
    let mut client = Client::named(&sandbox, "ann");
    for (tool, arguments) in calls {
        client.begin_wait(tool, arguments);
    }
    assert_eq!(client.finish().matches(r#""isError":true"#).count(), 3);
    sandbox.ok(FREE_ALL);
    assert_ann_took_nothing(&sandbox);
}

#[test]
fn what_a_result_that_cannot_be_written_had_taken_is_given_back() {
    for index in 0..3 {
        let (sandbox, calls) = blocked();
        sandbox.ok(FREE_ALL);
        // The agent outlives the server, and closes the server's stdout after the first answer.
        let script = "mkfifo out; SIDEWIRE_AGENT=ann sidewire-mcp >out <&0 &
            head -n 1 out; echo '{}'; wait; echo '{}'; sleep 600";
        let mut client = Client::start(&sandbox, script);
        client.read();
        let (tool, mut arguments) = calls[index].clone();
        arguments["timeout_secs"] = Value::Null;
        client.send("tools/call", json!({ "name": tool, "arguments": arguments }));
        let Client { mut process, stdin, .. } = client;
        drop(stdin);
        process.line();
        assert_ann_took_nothing(&sandbox);
    }
}

#[test]
fn a_question_outlasts_its_wait_and_its_answer_is_given_once() {
    let sandbox = team();
    let (mut ann, mut bob) = (Client::named(&sandbox, "ann"), Client::named(&sandbox, "bob"));
    let question =
        ann.ok("ask", json!({ "to": "bob", "text": "Port?", "timeout_secs": 0 }))["question"]
            .take();
    assert!(bob.ok("read_messages", json!({})).to_string().contains(question.as_str().unwrap()));
    bob.ok("reply", json!({ "question": question, "text": "8080" }));
    assert_eq!(ann.ok("read_messages", json!({ "question": question }))["text"], "8080");
    ann.finish();
    assert_eq!(sandbox.ok("sidewire inbox read --as ann"), "");
}

#[test]
fn a_question_waits_for_the_teams_lock_as_long_as_for_its_answer() {
    let sandbox = team();
    let mut client = Client::named(&sandbox, "ann");
    let lock = locks::Lock::fcntl(sandbox.path(".opencode/opencode-teams/teams/t/.lock"));
    let held = lock.try_acquire().unwrap().unwrap();
    let id = client.begin_wait("ask", json!({ "to": "bob", "text": "Port?", "timeout_secs": 110 }));
    // Progress comes each second, so this is past the two seconds that other calls give the lock.
    for _ in 0..3 {
        assert_eq!(client.read()["method"], "notifications/progress");
    }
    drop(held);
    sandbox.ok("id=$(sidewire inbox wait --as bob | grep -o 'q-[0-9a-f]*' | tail -n 1)
        sidewire inbox reply $id 8080 --as bob");
    assert_eq!(client.answer(id)["result"]["structuredContent"]["text"], "8080");
}

#[test]
fn one_wait_more_than_64_is_refused_and_other_calls_go_on() {
    let sandbox = team();
    let mut client = Client::named(&sandbox, "ann");
    client.ok("project", json!({}));
    let wait = json!({ "name": "read_messages", "arguments": { "timeout_secs": 110 } });
    for _ in 0..65 {
        client.send("tools/call", wait.clone());
    }
    let first = client.read().to_string();
    assert!(first.contains("too many calls are waiting"), "{first}");
    client.ok("list_tasks", json!({}));
    let rest = client.finish();
    assert!(rest.lines().count() == 64 && !rest.contains("too many"), "{rest}");
}
