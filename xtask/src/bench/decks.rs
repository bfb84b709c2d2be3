use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::Bench;
use crate::lab::{Lab, Started};

const DECKS: usize = 100;

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    // Close to the longest last turn that the target covers.
    let turn = turn(250 << 10);
    for (file, bytes) in [("large.jsonl", 100_000_000_usize), ("small.jsonl", 10_000_000)] {
        fs::write(lab.path(file), turn.repeat(bytes.div_ceil(turn.len())))?;
    }
    ensure!(lab.sh("sync; sidewire deck state large.jsonl")? == "idle turn-ended\n");

    let state = || lab.command("sidewire deck state large.jsonl");
    bench.against_true("`deck state`, 100 MB", lab, state(), 5.0)?;
    bench.memory("its memory", &state(), 32.0)?;
    let trace = |file| lab.command(&format!("sidewire deck state {file} --trace"));
    let jq = ("`jq -c .type`", lab.command("jq -c .type large.jsonl"));
    bench.ratio("`deck state --trace`, 100 MB", trace("large.jsonl"), jq, Some(0.1))?;
    bench.growth("`deck state --trace`, 100 MB", trace("large.jsonl"), trace("small.jsonl"))?;
    unusual_turns(bench, lab)?;
    daemon(bench, lab)
}

/// Transcripts in which no prompt lies near the end.
fn unusual_turns(bench: &mut Bench, lab: &Lab) -> Result<()> {
    let command = json!({"message": {"content": "<command-name>/review</command-name>"}});
    let by_command = turn(25 << 10).replacen(&prompt(), &record("user", command), 1);
    let turns = by_command.repeat(100_000_000_usize.div_ceil(by_command.len()));
    for (file, text) in [("commands.jsonl", turns), ("one-turn.jsonl", turn(100_000_000))] {
        fs::write(lab.path(file), text)?;
        ensure!(lab.sh(&format!("sync; sidewire deck state {file}"))? == "idle turn-ended\n");
    }
    let state = |file| lab.command(&format!("sidewire deck state {file}"));
    let work = "`deck state`, 100 MB of turns begun by slash commands";
    bench.against_true(work, lab, state("commands.jsonl"), 5.0)?;

    // With its output on /dev/null grep stops at the first match, so the only match is at the end.
    let grep = ("`grep -c`", lab.command("grep -c turn_duration one-turn.jsonl"));
    bench.ratio("`deck state`, 100 MB that is one turn", state("one-turn.jsonl"), grep, Some(1.5))
}

/// Every deck is working, and has a report, so that the end of a turn is a synced alert.
fn daemon(bench: &mut Bench, lab: &Lab) -> Result<()> {
    let transcript = |deck| lab.path(format!("{deck}/session.jsonl"));
    for deck in 0..DECKS {
        lab.sh(&format!(
            "mkdir {deck}; sidewire deck add {deck} --transcript {deck}/session.jsonl"
        ))?;
        fs::write(transcript(deck), prompt())?;
        fs::write(lab.path(format!(".booth/reports/{deck}.md")), "---\nstatus: SUCCESS\n---\n")?;
    }
    let mut daemon = Started(lab.command("sidewire deck daemon").stdout(Stdio::piped()).spawn()?);
    let mut notices = BufReader::new(daemon.0.stdout.take().context("no stdout")?).lines();
    let mut until = |start: &str| -> Result<()> {
        while !notices.next().context("the daemon ended")??.starts_with(start) {}
        Ok(())
    };
    until("following")?;

    let mut deck = 0;
    let end_to_alert = || {
        deck += 1;
        std::thread::sleep(Duration::from_millis(100));
        let mut file = File::options().append(true).open(transcript(deck))?;
        let started = Instant::now();
        file.write_all(turn_end().as_bytes())?;
        until(&format!("alert: Deck \"{deck}\""))?;
        Ok(started.elapsed())
    };
    bench.latency("turn ended to alert logged, 100 decks", end_to_alert, 50.0)?;
    bench.idle("`deck daemon`, 100 decks, idle", daemon.0.id())
}

/// A turn of about `bytes`, in which tools return from one line of code to a few hundred.
fn turn(bytes: usize) -> String {
    let mut turn = prompt();
    for lines in [1, 4, 30, 2, 12, 200].into_iter().cycle() {
        let code = "    let name = format!(\"{}-{}\", project, agent);\n".repeat(lines);
        let call =
            json!({"type": "tool_use", "name": "Read", "input": {"file_path": "src/lib.rs"}});
        let result = json!([{"type": "tool_result", "tool_use_id": "toolu_01", "content": code}]);
        let result = json!({"message": {"content": result}, "toolUseResult": {"stdout": code}});
        let step = assistant(&call, "tool_use") + &record("user", result);
        if turn.len() + step.len() > bytes {
            break;
        }
        turn += &step;
    }
    turn + &assistant(&json!({"type": "text", "text": "All tests pass."}), "end_turn") + &turn_end()
}

fn prompt() -> String {
    record("user", json!({"message": {"role": "user", "content": "Fix the failing test"}}))
}

fn turn_end() -> String {
    record("system", json!({"subtype": "turn_duration", "durationMs": 8120}))
}

fn assistant(block: &Value, stop_reason: &str) -> String {
    let usage = json!({
        "input_tokens": 6, "output_tokens": 120, "cache_read_input_tokens": 24_000,
        "cache_creation": {"ephemeral_1h_input_tokens": 900, "ephemeral_5m_input_tokens": 0},
        "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
    });
    let message =
        json!({"model": "opus", "content": [block], "stop_reason": stop_reason, "usage": usage});
    record("assistant", json!({"message": message}))
}

/// A line with the fields that Claude Code puts on every record.
fn record(kind: &str, mut record: Value) -> String {
    for id in ["uuid", "parentUuid", "sessionId"] {
        record[id] = "0b6c1f52-7d0e-4a53-9c1b-3f2a8e5d4c60".into();
    }
    let texts =
        [("timestamp", "2026-02-17T12:00:00.000Z"), ("cwd", "/home/me/shop"), ("type", kind)];
    for (field, text) in texts {
        record[field] = text.into();
    }
    record["isSidechain"] = false.into();
    format!("{record}\n")
}
