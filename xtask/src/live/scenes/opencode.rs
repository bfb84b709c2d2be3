//! OpenCode, with nothing but the plugin that `sidewire init` writes.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::live::agent::Agent;
use crate::live::mock::Step;
use crate::live::stage::Stage;
use crate::live::wait;

pub(super) fn gets_its_name_and_its_mail(stage: &Stage) -> Result<()> {
    stage.main.sh("sidewire init --opencode")?;
    let agent = Agent::opencode(stage, &stage.linked)?;
    let mut turn = agent.begin_turn()?;
    let name = agent.name()?;
    ensure!(
        agent.times_heard(&format!("Your name in this repository is {name}"))? == 1,
        "it was not greeted"
    );
    let send = |text: &str| stage.main.sh(&format!("sidewire inbox send {name} {text} --as me"));

    turn.sh("sidewire files reserve by-shell")?;
    send("in-mid-turn")?;
    let reserve =
        Step::Mcp { tool: "reserve_files".into(), input: json!({"patterns": ["by-mcp"]}) };
    let result = turn.call(&reserve)?;
    ensure!(result.contains("in-mid-turn"), "an MCP tool's result brought no mail:\n{result}");
    let held = stage.main.sh("sidewire files list")?;
    ensure!(
        held.matches(&name).count() == 2,
        "its shell and its MCP calls have not both its name:\n{held}"
    );

    turn.start(&Step::Run("rm -f nothing".into()))?;
    await_reason(&agent, "permission")?;
    agent.pane.await_text("Allow once")?;
    agent.pane.press("Enter")?;
    turn.result()?;
    agent.end_turn(turn)?;

    send("while-idle")?;
    let sent = Instant::now();
    agent.await_hearing("while-idle")?;
    wait::report_promptness("mail to an idle OpenCode, until its model is asked", sent)?;
    agent.ensure_heard_once(&["in-mid-turn", "while-idle"])?;

    agent.fail_turn("no such model")?;
    await_reason(&agent, "failed")?;
    agent.pane.submit("/new")?;
    wait::until("a new session", || Ok(!agent.pane.shows("no such model")?))?;
    agent.take_turn()?;
    ensure!(agent.name()? == name, "/new changed the agent's name");

    agent.pane.submit("/exit")?;
    wait::until("its waiter to end", || {
        Ok(stage.main.try_sh("pgrep -f '[h]ook wake'")?.code == Some(1))
    })
}

pub(super) fn is_woken_in_its_own_mode(stage: &Stage) -> Result<()> {
    stage.main.sh("sidewire init --opencode")?;
    let agent = Agent::opencode(stage, &stage.main)?;
    agent.pane.press("Tab")?;
    agent.pane.await_text("Plan")?;
    agent.end_turn(agent.begin_turn()?)?;

    stage.main.sh(&format!("sidewire inbox send {} wake-up --as me", agent.name()?))?;
    agent.await_hearing("wake-up")?;
    let export = stage.main.sh(&format!("opencode export {}", agent.session()?))?;
    let export: serde_json::Value = serde_json::from_str(&export)?;
    let messages = export["messages"].as_array().into_iter().flatten();
    let prompts = messages.map(|message| &message["info"]).filter(|info| info["role"] == "user");
    let modes: Vec<_> = prompts.map(|info| info["agent"].as_str().unwrap_or_default()).collect();
    ensure!(modes == ["plan", "plan"], "its prompts ran as {modes:?}");
    Ok(())
}

fn await_reason(agent: &Agent, reason: &str) -> Result<()> {
    wait::until(&format!("`agents` to show {reason}"), || {
        Ok(agent.listing()?.is_some_and(|listed| listed["reason"] == reason))
    })
}
