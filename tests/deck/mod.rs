//! `sidewire deck` and `sidewire hook`.

mod agent;
mod commands;
mod daemon;
mod delivery;
mod hooks;
mod knowledge;
mod typing;

use std::fs::File;
use std::io::Write;
use std::path::Path;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::sandbox::{Process, Sandbox};

const PROMPT: &str = r#"{"type":"user","message":{"content":"Go on"}}"#;
const ANSWER: &str =
    r#"{"type":"assistant","message":{"stop_reason":"end_turn","content":"Done"}}"#;
const MARKER: &str = r#"{"type":"assistant","message":{"content":"[NEEDS ATTENTION] Which?"}}"#;
const FAILURE: &str = r#"{"type":"assistant","isApiErrorMessage":true}"#;
const RETRY: &str = r#"{"type":"system","subtype":"api_error"}"#;
const END: &str = r#"{"type":"system","subtype":"turn_duration"}"#;

const REPORT: &str = "---\nstatus: SUCCESS\n---\n";

/// A running `deck daemon`.
struct Daemon(Process);

impl Daemon {
    /// Returns once it has caught up.
    fn start(sandbox: &Sandbox, flags: &str) -> Self {
        let mut daemon = Self(sandbox.spawn(&format!("exec sidewire deck daemon {flags}")));
        daemon.until("following");
        daemon
    }

    /// Reads its output up to a line with `part` in it.
    #[track_caller]
    fn until(&mut self, part: &str) {
        while !self.0.line().contains(part) {}
    }

    /// Has it finish what it is typing, and returns its warnings.
    fn stop(self) -> String {
        self.0.signal(Signal::TERM);
        let ran = self.0.finish();
        assert_eq!(ran.code, 0, "{ran}");
        ran.stderr
    }
}

impl Sandbox {
    /// Registers a deck whose transcript is `NAME.jsonl`, and whose session is `NAME`.
    fn add_deck(&self, name: &str, flags: &str) {
        self.record(name, &[]);
        self.ok(&format!(
            "sidewire deck add {name} --transcript {name}.jsonl --session {name} {flags}"
        ));
    }

    fn record(&self, name: &str, records: &[&str]) {
        record(&self.path(&format!("{name}.jsonl")), records);
    }

    /// The message of every alert that was ever logged.
    fn logged(&self) -> Vec<String> {
        let log = std::fs::read_to_string(self.path(".booth/sidewire/alerts.jsonl"));
        let message = |line| serde_json::from_str::<Value>(line).unwrap()["message"].take();
        let log = log.unwrap_or_default();
        log.lines().map(|line| message(line).as_str().unwrap().to_owned()).collect()
    }

    /// What the Stop hook of this session tells its agent.
    fn stop_hook(&self, session: &str) -> Option<String> {
        let event = json!({"hook_event_name": "Stop", "session_id": session});
        let printed = self.ok(&format!("echo '{event}' | sidewire hook event"));
        let reply: Value =
            (!printed.is_empty()).then(|| serde_json::from_str(&printed).unwrap())?;
        let told = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
        Some(without_times(told.split_once('\n').unwrap().1))
    }
}

fn record(transcript: &Path, records: &[&str]) {
    append(transcript, records.iter().flat_map(|record| [record, "\n"]).collect::<String>());
}

fn append(path: &Path, bytes: impl AsRef<[u8]>) {
    let mut file = File::options().create(true).append(true).open(path).unwrap();
    file.write_all(bytes.as_ref()).unwrap();
}

/// Turns each `[14:32:05]` into `[TIME]`.
fn without_times(text: &str) -> String {
    let shape = |part: &str| part.replace(|c: char| c.is_ascii_digit(), "0");
    let parts = text.split('[').map(|part| match part.split_at_checked(9) {
        Some((time, rest)) if shape(time) == "00:00:00]" => format!("TIME]{rest}"),
        _ => part.to_owned(),
    });
    parts.collect::<Vec<_>>().join("[")
}
