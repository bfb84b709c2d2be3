//! One agent reserves a file, and the others meet its guards.

use std::time::Instant;

use anyhow::{Result, ensure};

use crate::live::agent::Agent;
use crate::live::mock::Step;
use crate::live::stage::Stage;
use crate::live::{claude, codex, wait};

const REASON: &str = "renaming the parser";

pub(super) fn a_reserved_file_is_guarded_until_its_holder_dies(stage: &Stage) -> Result<()> {
    stage.init()?;
    let holder = Agent::claude(stage, &stage.main)?;
    let name = holder.name()?;
    let mut turn = holder.begin_turn()?;
    turn.sh(&format!("sidewire files reserve parser.rs --reason '{REASON}'"))?;
    turn.sh("touch parser.rs && git add parser.rs && git commit --quiet --message mine")?;
    holder.end_turn(turn)?;
    let says_why = |text: &str| text.contains(&name) && text.contains(REASON);

    // Codex's patches have paths as the model wrote them, and Claude Code's edits absolute ones.
    let (codex_run, mut codex) = stage.headless(&stage.linked, codex::HEADLESS)?;
    let (claude_run, mut claude) = stage.headless(&stage.linked, claude::HEADLESS)?;
    for (turn, dir, free) in [(&mut codex, "", "a.rs"), (&mut claude, "/mnt/linked/", "b.rs")] {
        let write = |file| Step::Write { path: format!("{dir}{file}"), text: "new\n".into() };
        let refusal = turn.call(&write("parser.rs"))?;
        ensure!(!stage.linked.path().join("parser.rs").exists(), "the edit went through");
        ensure!(says_why(&refusal), "the model was told:\n{refusal}");
        let result = turn.call(&write(free))?;
        ensure!(stage.linked.path().join(free).exists(), "a free file was refused:\n{result}");
    }

    let commit = "touch parser.rs && git add parser.rs && git commit --message theirs";
    let refusal = claude.call(&Step::Run(commit.into()))?;
    ensure!(stage.linked.sh("git log --format=%s")? == "start", "the commit went through");
    ensure!(says_why(&refusal), "the model was told:\n{refusal}");
    codex.end()?;
    claude.end()?;
    codex_run.finish()?;
    claude_run.finish()?;

    let mut waiter = stage.linked.spawn("sidewire files reserve parser.rs --wait 5m --as next")?;
    wait::until("the waiter to wait", || waiter.is_watching_files())?;
    ensure!(waiter.is_running()?, "the waiter did not wait:\n{}", waiter.output()?);
    holder.kill()?;
    let killed = Instant::now();
    waiter.finish()?;
    wait::report_promptness("kill -9 of the holder, until a waiter has the file", killed)?;
    let list = stage.main.sh("sidewire files list")?;
    ensure!(list.contains("next") && !list.contains(&name), "the reservations are:\n{list}");
    Ok(())
}
