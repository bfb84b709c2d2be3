//! Claude Code, Codex and OpenCode, each in a worktree of its own.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::live::agent::Agent;
use crate::live::mock::{Script, Step};
use crate::live::stage::Stage;
use crate::live::turn::Turn;
use crate::live::{claude, codex, wait};

pub(super) fn three_clients_share_a_repository(stage: &Stage) -> Result<()> {
    stage.init()?;
    let third = stage.third_worktree()?;
    let watch = stage.main.spawn("sidewire watch --notify true")?;
    let dirs = [&stage.main, &stage.linked, &third];
    let agents = [
        Agent::claude(stage, dirs[0])?,
        Agent::codex(stage, dirs[1])?,
        Agent::opencode(stage, dirs[2])?,
    ];
    let mut turns = agents.iter().map(Agent::begin_turn).collect::<Result<Vec<_>>>()?;
    let names = agents.iter().map(Agent::name).collect::<Result<Vec<_>>>()?;

    // Each writes to the next, and reserves a file that the next then tries to write. They use MCP,
    // since Codex's sandbox keeps its shell from the stores.
    for (this, next) in [(0, 1), (1, 2), (2, 0)] {
        let (text, file) = (format!("hello-from-{this}"), format!("held-by-{this}"));
        let mcp = |tool: &str, input| Step::Mcp { tool: tool.into(), input };
        turns[this].call(&mcp("send_message", json!({"to": names[next], "text": text})))?;
        turns[this].call(&mcp("reserve_files", json!({"patterns": [file]})))?;
        turns[next].sh("true")?;
        ensure!(agents[next].times_heard(&text)? == 1, "{} did not hear {text} once", names[next]);

        let path = dirs[next].path().join(&file);
        let write = Step::Write { path: path.display().to_string(), text: "new\n".into() };
        let refusal = turns[next].call(&write)?;
        ensure!(!path.exists() && refusal.contains(&names[this]), "the edit gave:\n{refusal}");
        let commit = format!("touch {file} && git add {file} && git commit --no-verify -m theirs");
        let refusal = turns[next].call(&Step::Run(commit))?;
        ensure!(!path.exists() && refusal.contains(&names[this]), "the commit gave:\n{refusal}");
    }

    let (claude, path) = (&agents[0], dirs[0].path().join("free").display().to_string());
    turns[0].start(&Step::Write { path, text: "new\n".into() })?;
    claude.pane.await_text("Do you want")?;
    let asked = Instant::now();
    watch.await_output(&[&names[0]])?;
    wait::report_promptness("a permission prompt, until `watch` tells of it", asked)?;
    claude.pane.press("Enter")?;
    turns[0].result()?;
    for (agent, turn) in agents.iter().zip(turns) {
        agent.end_turn(turn)?;
    }
    wait::until("`watch` to tell that it has cleared", || Ok(watch.output()?.lines().count() > 1))?;
    let told = watch.output()?;
    ensure!(told.lines().count() == 2, "`watch` did not tell of it once:\n{told}");
    Ok(())
}

pub(super) fn three_clients_land_one_plan(stage: &Stage) -> Result<()> {
    stage.init()?;
    let done = Step::say("Written.\nSTATUS: done");
    let clients =
        [("claude", claude::HEADLESS), ("codex", codex::HEADLESS), ("opencode", "opencode run")];

    // Each worker is busy before the next task is added, so each client gets one.
    let mut workers = Vec::new();
    let mut turns = Vec::new();
    for (name, client) in clients {
        turns.push(Turn::begin(&stage.model, |prompt| {
            stage
                .main
                .sh(&format!("sidewire task add {name} --id {name} --description {prompt}"))?;
            workers.push(stage.main.spawn(&format!("sidewire task work --as {name} -- {client}"))?);
            Ok(())
        })?);
    }
    let last = Script::named("last");
    last.push(&Step::Run("cat claude codex opencode >all".into()))?;
    last.push(&done)?;
    let after = "--after claude --after codex --after opencode";
    stage.main.sh(&format!("sidewire task add all --description {} {after}", last.prompt()))?;

    for (turn, (name, _)) in turns.iter_mut().zip(clients) {
        turn.sh(&format!("echo by-{name} >{name}"))?;
        turn.start(&done)?;
    }
    workers.into_iter().try_for_each(|worker| worker.finish())?;
    let all = stage.main.sh("git show main:all")?;
    ensure!(all == "by-claude\nby-codex\nby-opencode", "the last task has landed this:\n{all}");
    Ok(())
}
