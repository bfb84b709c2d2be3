use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use crate::lab::{Lab, Started};

const WARM_UP_CALLS: usize = 10_000;
const CALLS: usize = 100_000;

struct Server {
    process: Started,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    last_id: u64,
}

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    lab.sh("sidewire team create t --as ann
        for ((n = 0; n < 100; n++)); do sidewire task add \"Task number $n\" --id t$n; done")?;
    let mut server = Server::start(lab)?;
    let command = ("the command", lab.command("sidewire task list --json"));
    let call = || server.call("list_tasks", json!({}));
    bench.ratio("MCP `list_tasks`, 100 tasks", call, command, Some(1.0))?;

    if cfg!(target_os = "linux") {
        let early = server.mib_after(WARM_UP_CALLS)?;
        let late = server.mib_after(CALLS)?;
        bench.figure("the server's growth over 100,000 calls", late - early, 1.0, " MiB");
    }
    Ok(())
}

impl Server {
    fn start(lab: &Lab) -> Result<Self> {
        let mut command = lab.command("sidewire-mcp");
        let mut process = Started(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let stdin = process.0.stdin.take().context("no stdin")?;
        let stdout = BufReader::new(process.0.stdout.take().context("no stdout")?);
        let mut server = Self { process, stdin, stdout, last_id: 0 };
        let info = json!({ "name": "bench", "version": "1" });
        let params =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": info });
        server.request("initialize", params)?;
        Ok(server)
    }

    /// The time from sending a call until its result has been read.
    fn call(&mut self, tool: &str, arguments: Value) -> Result<Duration> {
        let started = Instant::now();
        let answer = self.request("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        let took = started.elapsed();
        ensure!(answer.contains(r#""isError":false"#), "{tool} failed: {answer}");
        Ok(took)
    }

    /// The resident memory after so many more calls, of tools that read, wait and name the caller.
    fn mib_after(&mut self, calls: usize) -> Result<f64> {
        for n in 0..calls {
            let (tool, arguments) = match n % 3 {
                0 => ("list_tasks", json!({ "id": "t1" })),
                1 => ("read_messages", json!({ "timeout_secs": 0 })),
                _ => ("project", json!({ "show": "reservations" })),
            };
            self.call(tool, arguments)?;
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
        let kib = resident.and_then(|it| it.split_whitespace().next()).context("no VmRSS")?;
        Ok(kib.parse::<f64>()? / 1024.0)
    }

    fn request(&mut self, method: &str, params: Value) -> Result<String> {
        self.last_id += 1;
        let request =
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        self.stdin.write_all(format!("{request}\n").as_bytes())?;
        let mut answer = String::new();
        self.stdout.read_line(&mut answer)?;
        Ok(answer)
    }
}
