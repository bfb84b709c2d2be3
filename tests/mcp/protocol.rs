use serde_json::{Value, json};

use super::{Client, team};
use crate::sandbox::Sandbox;

fn modern_meta() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    })
}

#[test]
fn it_speaks_each_revision() {
    let sandbox = team();
    for version in ["2025-06-18", "2025-11-25"] {
        let mut client = Client::silent(&sandbox, "sidewire-mcp");
        assert_eq!(client.initialize(version)["result"]["protocolVersion"], version);
        assert_eq!(client.ok("list_tasks", json!({})), json!({ "tasks": [] }));
        assert_eq!(client.finish(), "");
    }
    let mut client = Client::silent(&sandbox, "sidewire-mcp");
    let found = client.request("server/discover", json!({ "_meta": modern_meta() }));
    assert!(
        found["result"]["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28"))
    );
    let listed =
        client.request("tools/call", json!({ "name": "list_tasks", "_meta": modern_meta() }));
    assert_eq!(listed["result"]["structuredContent"], json!({ "tasks": [] }));
    assert_eq!(client.finish(), "");
}

#[test]
fn the_listing_is_small_and_every_argument_is_described() {
    let listing = Client::start(&Sandbox::new(), "sidewire-mcp").request("tools/list", json!({}));
    assert!(listing.to_string().len() < 12_000);
    let tools = listing["result"]["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 12);
    for tool in tools {
        assert!((50..2000).contains(&tool["description"].as_str().unwrap().len()), "{tool}");
        // Codex runs a tool unasked only if both are false.
        let hints = &tool["annotations"];
        assert!(hints["destructiveHint"] == false && hints["openWorldHint"] == false, "{tool}");
        for (name, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            assert!(schema["description"].is_string() && schema["type"].is_string(), "{schema}");
            assert!(!name.contains("force"));
        }
    }
}

#[test]
fn a_tool_that_says_it_is_read_only_changes_no_file() {
    let sandbox = team();
    sandbox.ok("sidewire task add one; swarm-verify run s w --path out -- sh -c 'echo x >out'");
    let files = || sandbox.ok("find ~ -type f -size +0 -exec cksum {} + | sort");
    let (mut client, before) = (Client::start(&sandbox, "sidewire-mcp"), files());
    let listing = client.request("tools/list", json!({}));
    let tools = listing["result"]["tools"].as_array().unwrap().iter();
    let read_only = tools.filter(|tool| tool["annotations"]["readOnlyHint"] == true);
    assert_eq!(
        read_only.map(|tool| &tool["name"]).collect::<Vec<_>>(),
        ["list_tasks", "verify_swarm"]
    );
    client.ok("list_tasks", json!({}));
    client.ok("verify_swarm", json!({ "session": "s" }));
    assert_eq!(files(), before);
}

#[test]
fn each_bad_message_gets_an_error_and_the_server_goes_on() {
    let sandbox = team();
    let cap = if cfg!(target_os = "linux") { "ulimit -v 262144;" } else { "" };
    let mut client = Client::silent(&sandbox, &format!("{cap} MALLOC_ARENA_MAX=1 sidewire-mcp"));
    client.write(r#"{"jsonrpc":"2.0","id":"stray","result":{}}"#);
    client.initialize("2025-11-25");
    let padded = |size| {
        format!(
            r#"{{"jsonrpc":"2.0","method":"ping","params":{{"x":"{}"}},"id":7}}"#,
            "x".repeat(size)
        )
    };
    let cases = [
        ("not json".to_owned(), -32700, Value::Null),
        (r#"{"jsonrpc":"2.0","id":7,"meth"#.to_owned(), -32700, Value::Null),
        ("[]".to_owned(), -32600, Value::Null),
        (r#"{"id":7}"#.to_owned(), -32600, json!(7)),
        ("[".repeat(100_000), -32700, Value::Null),
        (r#"{"jsonrpc":"2.0","id":7,"method":"nope"}"#.to_owned(), -32601, json!(7)),
        (
            r#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"nope"}}"#.to_owned(),
            -32602,
            json!(7),
        ),
        (padded(2 << 20), -32600, json!(7)),
        (padded(40 << 20), -32600, Value::Null),
    ];
    for (line, code, id) in cases {
        client.write(&line);
        let answer = client.read();
        assert_eq!((&answer["error"]["code"], &answer["id"]), (&json!(code), &id), "{answer}");
    }
    client.write("");
    client.write(format!("\u{feff}{}\r", padded((2 << 20) - 100)));
    assert_eq!(client.read()["result"], json!({}));
    client.ok("list_tasks", json!({}));
    client.finish();
}

#[test]
fn no_line_of_noise_ends_the_server_or_goes_unanswered() {
    let sandbox = team();
    let mut client = Client::start(&sandbox, "sidewire-mcp");
    let call = r#"{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"list_tasks","arguments":{"offset":1}}}"#;
    for cut in 1..call.len() {
        client.write(&call[..cut]);
        client.write(&call[cut..]);
        assert!(client.read()["error"].is_object() && client.read()["error"].is_object(), "{cut}");
    }
    client.finish();
}

#[test]
fn bad_arguments_are_a_result_that_names_the_argument() {
    let sandbox = team();
    let mut client = Client::named(&sandbox, "ann");
    let cases = [
        ("reserve_files", json!({}), "missing field `patterns`"),
        ("reserve_files", json!({ "patterns": "a" }), "patterns: invalid type"),
        ("reserve_files", json!({ "patterns": ["a"], "ttl_secs": -1 }), "ttl_secs"),
        ("release_files", json!({ "force": true }), "unknown field `force`"),
        ("list_tasks", json!({ "status": "done?" }), "in_progress"),
        ("read_messages", json!({ "timeout_secs": -1 }), "timeout_secs"),
        ("finish_task", json!({ "id": "a", "outcome": "ok" }), "`completed` or `failed`"),
    ];
    for (tool, arguments, expected) in cases {
        let text = client.refused(tool, arguments);
        assert!(text.contains(expected), "{text}");
    }
    client.ok("list_tasks", json!({ "status": null, "offset": u64::MAX }));
}

#[test]
fn calls_that_were_sent_before_the_end_of_stdin_are_answered() {
    let sandbox = team();
    let mut client = Client::named(&sandbox, "ann");
    for n in 0..20 {
        client.send(
            "tools/call",
            json!({ "name": "add_task", "arguments": { "title": n.to_string() } }),
        );
    }
    assert_eq!(client.finish().matches(r#""isError":false"#).count(), 20);
    assert_eq!(Client::silent(&sandbox, "sidewire-mcp").finish(), "");
}
