//! `sidewire-mcp`, with this test as its client.

mod parity;
mod protocol;
mod tools;
mod waits;

use std::io::Write;
use std::process::ChildStdin;

use serde_json::{Value, json};

use crate::sandbox::{Process, Sandbox};

/// A client that takes the server's output in order. The server's parent, and so its agent, is the
/// shell that starts it.
struct Client {
    process: Process,
    stdin: ChildStdin,
    last_id: u64,
}

/// A project with the team `t`, of `ann` and `bob`.
fn team() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire team create t --as ann; sidewire team join t --as bob");
    sandbox
}

impl Client {
    /// Runs `script`, which starts the server, and says nothing to it yet.
    fn silent(sandbox: &Sandbox, script: &str) -> Self {
        let mut process = sandbox.spawn(&format!("{script}; exit"));
        Self { stdin: process.stdin(), process, last_id: 0 }
    }

    fn start(sandbox: &Sandbox, script: &str) -> Self {
        let mut client = Self::silent(sandbox, script);
        client.initialize("2025-11-25");
        client
    }

    fn named(sandbox: &Sandbox, name: &str) -> Self {
        Self::start(sandbox, &format!("SIDEWIRE_AGENT={name} sidewire-mcp"))
    }

    fn initialize(&mut self, version: &str) -> Value {
        let info = json!({ "name": "test", "version": "1" });
        let params = json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": info });
        let answer = self.request("initialize", params);
        self.write(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        answer
    }

    fn write(&mut self, line: impl ToString) {
        self.stdin.write_all((line.to_string() + "\n").as_bytes()).unwrap();
    }

    fn read(&mut self) -> Value {
        serde_json::from_str(&self.process.line()).unwrap()
    }

    /// Sends a request, and returns its id.
    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }),
        );
        self.last_id
    }

    /// The next message that is no notification, which must answer `id`.
    #[track_caller]
    fn answer(&mut self, id: u64) -> Value {
        loop {
            let message = self.read();
            if message.get("method").is_none() {
                assert_eq!(message["id"], id, "{message}");
                return message;
            }
        }
    }

    #[track_caller]
    fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.answer(id)
    }

    /// The result of a tool.
    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut answer =
            self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert!(answer["result"].is_object(), "{answer}");
        answer["result"].take()
    }

    /// The structured content of a call that must succeed.
    #[track_caller]
    fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.call(tool, arguments);
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    /// The text of a call that must be refused.
    #[track_caller]
    fn refused(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }

    /// Starts a call, and returns its id once the server reports that it is waiting.
    #[track_caller]
    fn begin_wait(&mut self, tool: &str, arguments: Value) -> u64 {
        let meta = json!({ "progressToken": tool });
        let id =
            self.send("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": meta }));
        loop {
            let progress = self.read();
            assert_eq!(progress["method"], "notifications/progress", "{progress}");
            if progress["params"]["progressToken"] == tool {
                return id;
            }
        }
    }

    /// Closes stdin, after which the server must exit 0 with nothing on stderr.
    #[track_caller]
    fn finish(self) -> String {
        drop(self.stdin);
        let ran = self.process.finish();
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
        ran.stdout
    }
}
