use std::fs::{self, File};
use std::process::Command;

use anyhow::{Result, ensure};

use super::Bench;
use super::measure::time;
use crate::lab::{Lab, stdout_of};

const SESSION: &str =
    r#"{"session_id":"s1","model":{"display_name":"Opus"},"transcript_path":"transcript.jsonl"}"#;

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    fs::write(lab.path("session.json"), SESSION)?;
    let record = format!(r#"{{"type":"user","message":{{"content":"{}"}}}}"#, "word ".repeat(191));
    fs::write(lab.path("transcript.jsonl"), format!("{record}\n").repeat(100_200))?;

    // With nothing to say, it has looked everywhere.
    status_line(bench, lab, "`statusline`, 100 MB transcript", "[Opus] project:main\n")?;
    lab.sh("sidewire interband write interphase bead s1 id=iv-1 phase=executing")?;
    status_line(bench, lab, "`statusline`, a bead", "[Opus] project:main | iv-1 (executing)\n")?;

    let log = lab.command("sidewire telemetry tests_run suite=unit failed:=0");
    bench.ratio("`telemetry`", log, ("`true`", lab.command("true")), None)
}

fn status_line(bench: &mut Bench, lab: &Lab, work: &str, expected: &str) -> Result<()> {
    let command = || -> Result<Command> {
        let mut command = lab.command("sidewire statusline");
        command.stdin(File::open(lab.path("session.json"))?);
        Ok(command)
    };
    let shown = stdout_of(&mut command()?)?;
    ensure!(shown == expected, "the status line is {shown}");
    bench.against_true(work, lab, || time(&mut command()?), 3.0)
}
