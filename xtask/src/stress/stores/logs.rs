//! Appended lines are there once each, across a rotation too.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::stress::Round;
use crate::stress::checks::each_once;

const ROTATE_AT: usize = 1 << 20;

pub(super) fn signals(round: &mut Round) -> Result<()> {
    // So nearly full that it rotates early in the race.
    let room = round.alone().rng.usize(..1000);
    let log = round.lab.path("../signals/project-a.jsonl");
    fs::create_dir(round.lab.path("../signals"))?;
    fs::write(&log, " ".repeat(ROTATE_AT - room) + "\n")?;
    let emit = |mark: &str| format!("sidewire signal emit message {mark} --as a");

    let emits = round.steps(8, |racer, mark| {
        let emitted = racer.risk(emit(mark))?;
        if emitted.is_yes() {
            racer.ok("sidewire signal show --as a")?;
        }
        Ok(emitted)
    })?;
    each_once(&emits, round.alone().ok("sidewire signal tail")?.split_whitespace())?;

    round.race(|racer| racer.ok(&emit(&racer.mark(99))))?;
    let mut last = round.alone();
    let latest: Value = serde_json::from_str(&last.ok("sidewire signal show --as a --json")?)?;
    let mirror =
        last.ok("sidewire interband show interlock coordination project-a --field text")?;
    ensure!(latest["text"] == mirror.trim(), "write lost: the mirror has {mirror}, not {latest}");
    Ok(())
}

pub(super) fn telemetry(round: &mut Round) -> Result<()> {
    let pad = "x".repeat(3000);
    let events =
        round.steps(8, |racer, mark| racer.risk(format!("sidewire telemetry {mark} pad={pad}")))?;
    round.alone().ok("sidewire telemetry last")?;

    let log = fs::read_to_string(round.lab.path("../home/.clavain/telemetry.jsonl"))?;
    // A kill can cut a write short at the end of a page, which must cost that line alone.
    let lines: Vec<Value> = log.lines().flat_map(serde_json::from_str).collect();
    each_once(&events, lines.iter().filter_map(|line| line["event"].as_str()))
}
