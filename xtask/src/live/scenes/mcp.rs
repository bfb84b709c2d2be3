//! `sidewire-mcp` under the official inspector, and under both clients.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::tasks::question_id;
use crate::live::agent::Agent;
use crate::live::mock::Step;
use crate::live::stage::Stage;
use crate::live::turn::Turn;
use crate::live::{codex, wait};

pub(super) fn the_inspector_accepts_the_listing(stage: &Stage) -> Result<()> {
    for era in ["legacy", "modern"] {
        let listing: Value = serde_json::from_str(&stage.main.sh(&format!(
            "mcp-inspector --cli sidewire-mcp --method tools/list --strict --protocol-era {era} \
             --connect-timeout 0"
        ))?)?;
        let tools = listing["tools"].as_array().map_or(0, Vec::len);
        let bytes = listing["tools"].to_string().len();
        println!("  {era}: {tools} tools in {bytes} bytes");
        ensure!((1..=12).contains(&tools) && bytes < 12_000, "the listing is empty or too long");
    }
    Ok(())
}

/// Codex's hooks are not trusted here, and its sandbox keeps a shell from the main worktree.
pub(super) fn two_agents_finish_a_board(stage: &Stage) -> Result<()> {
    stage.main.sh("sidewire init")?;
    let agent = Agent::claude(stage, &stage.main)?;
    let mut claude = agent.begin_turn()?;
    let (codex_run, mut codex) = stage.headless(&stage.linked, codex::HEADLESS)?;
    codex.call(&Step::Run("touch /mnt/project/escaped".into()))?;
    ensure!(!stage.main.path().join("escaped").exists(), "Codex has no sandbox");

    let claude_name = agent.name()?;
    expect(&mut codex, "project", json!({}), &claude_name)?;
    let codex_name = name_of_session(stage, &codex.request()?.session)?;
    expect(&mut claude, "project", json!({}), &codex_name)?;

    for (id, after) in [("parser", &[][..]), ("lexer", &[]), ("release", &["parser", "lexer"])] {
        expect(&mut claude, "add_task", json!({"id": id, "title": id, "after": after}), id)?;
    }
    expect(&mut claude, "claim_task", json!({"id": "parser"}), "parser")?;
    expect(&mut codex, "claim_task", json!({"id": "parser"}), &format!("by {claude_name}"))?;
    expect(&mut codex, "claim_task", json!({}), "lexer")?;

    let reserve = json!({"patterns": ["src/**"], "reason": "moving-files"});
    expect(&mut claude, "reserve_files", reserve, "src/**")?;
    expect(&mut codex, "reserve_files", json!({"patterns": ["src/lexer.rs"]}), "moving-files")?;
    ensure!(!stage.main.sh("sidewire files list")?.contains(&codex_name), "both have the file");

    claude.start(&mcp("ask", json!({"to": codex_name, "text": "Which file?"})))?;
    let mail = expect(&mut codex, "read_messages", json!({"wait": true}), "Which file?")?;
    codex.call(&mcp("reply", json!({"question": question_id(&mail)?, "text": "the-lexer"})))?;
    let answer = claude.result()?;
    ensure!(answer.contains("the-lexer"), "`ask` gave:\n{answer}");

    codex.start(&mcp("reserve_files", json!({"patterns": ["src/lexer.rs"], "wait": true})))?;
    expect(&mut claude, "release_files", json!({}), "src/**")?;
    codex.result()?;
    ensure!(stage.main.sh("sidewire files list")?.contains(&codex_name), "Codex has no file");

    let finish = |id| json!({"id": id, "outcome": "completed"});
    expect(&mut codex, "finish_task", finish("lexer"), "completed")?;
    codex.start(&mcp("claim_task", json!({"wait": true})))?;
    expect(&mut claude, "finish_task", finish("parser"), "completed")?;
    codex.result()?;
    expect(&mut codex, "finish_task", finish("release"), "completed")?;
    codex.end()?;
    codex_run.finish()?;

    let board = stage.main.sh("sidewire task list --status completed")?;
    for (id, by) in [("parser", &claude_name), ("lexer", &codex_name), ("release", &codex_name)] {
        ensure!(board.contains(&format!("{id} [completed by {by}")), "the board is:\n{board}");
    }
    Ok(())
}

pub(super) fn the_caller_is_the_same_agent_everywhere(stage: &Stage) -> Result<()> {
    stage.init()?;
    let (codex_run, mut turn) = stage.headless(&stage.main, codex::HEADLESS)?;
    let name = name_of_session(stage, &turn.request()?.session)?;
    ensure_acts_as(stage, &mut turn, &name)?;
    turn.end()?;
    codex_run.finish()?;

    let claude = Agent::claude(stage, &stage.linked)?;
    let name = claude.name()?;
    let mut turn = claude.begin_turn()?;
    ensure_acts_as(stage, &mut turn, &name)?;
    claude.end_turn(turn)?;
    claude.clear()?;
    ensure_acts_as(stage, &mut claude.begin_turn()?, &name)
}

pub(super) fn a_claim_ends_with_its_agent(stage: &Stage) -> Result<()> {
    stage.init()?;
    stage.main.sh("sidewire task add parser --id parser")?;
    let claude = Agent::claude(stage, &stage.linked)?;
    let mut turn = claude.begin_turn()?;
    expect(&mut turn, "claim_task", json!({}), "parser")?;
    let claim = || stage.main.try_sh("sidewire task claim --next --as next");
    ensure!(claim()?.code == Some(1), "the task was taken from a living agent");

    claude.kill()?;
    let killed = Instant::now();
    wait::until("the task to come free", || Ok(claim()?.code == Some(0)))?;
    wait::report_promptness("kill -9, until another has the task", killed)?;
    let has_ended = || Ok(stage.main.try_sh("pgrep --exact sidewire-mcp")?.code == Some(1));
    wait::until("the server to end", has_ended)
}

fn mcp(tool: &str, input: Value) -> Step {
    Step::Mcp { tool: tool.to_owned(), input }
}

/// Calls a tool, and checks that the model reads `wanted` in its result.
fn expect(turn: &mut Turn, tool: &str, input: Value, wanted: &str) -> Result<String> {
    let result = turn.call(&mcp(tool, input))?;
    ensure!(result.contains(wanted), "{tool} gave no {wanted:?}:\n{result}");
    Ok(result)
}

/// Reserves a file over MCP and another in the shell, and checks that `name` holds both.
fn ensure_acts_as(stage: &Stage, turn: &mut Turn, name: &str) -> Result<()> {
    ensure!(turn.request()?.text().contains(name), "no hook told the agent that it is {name}");
    expect(turn, "reserve_files", json!({"patterns": ["by-mcp"]}), name)?;
    // This passes only for its holder, and a sandboxed shell can run it too.
    turn.sh("sidewire files check by-mcp")?;
    let released = stage.main.sh(&format!("sidewire files release --as {name}"))?;
    ensure!(released.contains("by-mcp"), "{name} did not hold the file:\n{released}");
    Ok(())
}

fn name_of_session(stage: &Stage, session: &str) -> Result<String> {
    wait::value(&format!("`agents` to list session {session}"), || {
        Ok(stage.listing_of(session)?.and_then(|it| it["name"].as_str().map(str::to_owned)))
    })
}
