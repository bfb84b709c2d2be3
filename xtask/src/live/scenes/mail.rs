//! After `sidewire init` and nothing else, mail reaches an agent's model once.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::live::agent::Agent;
use crate::live::mock::{Conversation, Step};
use crate::live::stage::Stage;
use crate::live::turn::Turn;
use crate::live::{claude, codex, wait};

const DRAFT: &str = "delete the old branch";

pub(super) fn reaches_claude_in_every_state(stage: &Stage) -> Result<()> {
    stage.init()?;
    let sender = Agent::claude(stage, &stage.main)?;
    let from = sender.name()?;
    let reader = Agent::claude(stage, &stage.linked)?;
    let to = reader.name()?;
    let mut sending = sender.begin_turn()?;
    ensure!(sending.sh("sidewire agents")?.contains(&to), "{from} does not see {to}");
    let mut send = |text: &str| sending.sh(&format!("sidewire inbox send {to} {text}"));

    send("before-any-prompt")?;
    reader.await_hearing("before-any-prompt")?;
    ensure!(reader.times_heard(&from)? > 0, "{to} was not told who wrote");
    reader.await_idle()?;

    let mut turn = reader.begin_turn()?;
    ensure!(turn.sh("sidewire agents")?.contains(&from), "{to} does not see {from}");
    send("in-mid-turn")?;
    turn.sh("true")?;
    ensure!(reader.times_heard("in-mid-turn")? > 0, "the next tool call brought no mail");
    send("before-the-answer")?;
    turn.end()?;
    reader.await_hearing("before-the-answer")?;
    reader.await_idle()?;

    send("while-idle")?;
    let sent = Instant::now();
    reader.await_hearing("while-idle")?;
    wait::report_promptness("mail to an idle agent, until its model is asked", sent)?;
    let texts = ["before-any-prompt", "in-mid-turn", "before-the-answer", "while-idle"];
    reader.ensure_heard_once(&texts)?;

    reader.clear()?;
    send("after-clear")?;
    reader.await_hearing("after-clear")?;
    reader.ensure_heard_once(&["after-clear"])?;
    ensure!(reader.times_heard("while-idle")? == 0, "old mail came again after /clear");
    ensure!(reader.name()? == to, "/clear changed the agent's name");
    Ok(())
}

pub(super) fn leaves_a_draft_and_a_dialog_alone(stage: &Stage) -> Result<()> {
    stage.init()?;
    let reader = Agent::claude(stage, &stage.linked)?;
    reader.take_turn()?;

    reader.pane.type_text(DRAFT)?;
    send(stage, &reader, "beside-a-draft")?;
    reader.await_hearing("beside-a-draft")?;
    reader.await_idle()?;
    ensure!(reader.pane.shows(DRAFT)?, "the draft has gone");
    reader.erase(DRAFT)?;

    reader.pane.submit("/model")?;
    reader.pane.await_text("Select model")?;
    send(stage, &reader, "under-a-dialog")?;
    let shows_dialog = || Ok(reader.listing()?.is_some_and(|it| it["reason"] == "dialog"));
    wait::until("`agents` to show the dialog", shows_dialog)?;
    ensure!(reader.pane.shows("Select model")?, "the dialog was answered");
    reader.pane.press("Escape")?;
    reader.await_hearing("under-a-dialog")?;

    reader.ensure_heard_once(&["beside-a-draft", "under-a-dialog", "Kept model"])?;
    ensure!(reader.times_heard(DRAFT)? == 0, "the draft was sent");
    Ok(())
}

pub(super) fn reaches_codex(stage: &Stage) -> Result<()> {
    stage.init()?;
    let claude = Agent::claude(stage, &stage.linked)?;
    let codex = Agent::codex(stage, &stage.main)?;
    let mut turn = codex.begin_turn()?;
    let (claude_name, codex_name) = (claude.name()?, codex.name()?);
    ensure!(codex.times_heard(&codex_name)? > 0, "Codex was not told its name");
    ensure!(turn.sh("sidewire agents")?.contains(&claude_name), "Codex does not see Claude Code");

    let refusal = turn.call(&Step::Run(format!("sidewire inbox send {claude_name} hello")))?;
    ensure!(refusal.contains("MCP tool send_message"), "its sandboxed shell was told:\n{refusal}");
    let input = json!({"to": claude_name, "text": "from-the-sandbox"});
    turn.call(&Step::Mcp { tool: "send_message".into(), input })?;
    claude.await_hearing("from-the-sandbox")?;
    ensure!(claude.times_heard(&codex_name)? > 0, "Codex has sent it under another name");
    claude.await_idle()?;
    let mut sending = claude.begin_turn()?;
    let mut send = |text: &str| sending.sh(&format!("sidewire inbox send {codex_name} {text}"));

    send("in-mid-turn")?;
    turn.sh("true")?;
    ensure!(codex.times_heard("in-mid-turn")? > 0, "the next tool call brought no mail");
    send("before-the-answer")?;
    turn.end()?;
    codex.await_hearing("before-the-answer")?;
    codex.await_idle()?;

    send("while-idle")?;
    codex.await_hearing("while-idle")?;
    codex.ensure_heard_once(&["in-mid-turn", "before-the-answer", "while-idle"])?;

    let before = codex.session()?;
    codex.pane.submit("/clear")?;
    wait::until("a clear screen", || Ok(!codex.pane.shows("That ends")?))?;
    send("after-clear")?;
    let has_heard = |it: &Conversation| it.session != before && it.text().contains("after-clear");
    wait::value("the model to hear of it after /clear", || Ok(stage.model.latest(has_heard)))?;
    codex.ensure_heard_once(&["after-clear"])?;
    ensure!(codex.name()? == codex_name, "/clear changed the agent's name");
    Ok(())
}

/// An idle Codex can only be reached by typing.
pub(super) fn waits_for_a_codex_draft_and_plan(stage: &Stage) -> Result<()> {
    stage.init()?;
    let codex = Agent::codex(stage, &stage.linked)?;
    let send_and_see_it_wait = |text| {
        send(stage, &codex, text)?;
        wait::until("`agents` to say why the mail waits", || {
            Ok(codex.listing()?.is_some_and(|it| it["undelivered"].is_string()))
        })
    };
    codex.take_turn()?;

    codex.pane.type_text(DRAFT)?;
    send_and_see_it_wait("beside-a-draft")?;
    ensure!(codex.pane.shows(DRAFT)?, "the draft has gone");
    codex.erase(DRAFT)?;
    codex.await_hearing("beside-a-draft")?;
    codex.await_idle()?;

    codex.propose_plan(codex.begin_planning()?)?;
    send_and_see_it_wait("under-a-plan")?;
    ensure!(codex.pane.shows(codex::PLAN_DIALOG)?, "the plan's dialog was answered");
    codex.pane.press("Escape")?;
    wait::until("the dialog to close", || Ok(!codex.pane.shows(codex::PLAN_DIALOG)?))?;
    codex.ensure_heard_once(&["beside-a-draft", "under-a-plan"])?;
    ensure!(codex.times_heard(DRAFT)? == 0, "the draft was sent");
    ensure!(codex.times_heard("Implement the plan")? == 0, "the plan was approved");
    Ok(())
}

/// No hook runs at Escape, or at a kill.
pub(super) fn reaches_claude_after_escape_and_resume(stage: &Stage) -> Result<()> {
    stage.init()?;
    let first = Agent::claude(stage, &stage.linked)?;
    let (name, session) = (first.name()?, first.session()?);
    let mut turn = first.begin_turn()?;
    turn.sh("true")?;
    first.pane.press("Escape")?;
    first.await_idle()?;
    send(stage, &first, "after-escape")?;
    first.await_hearing("after-escape")?;
    first.end_turn(turn)?;

    first.kill()?;
    wait::until("it to be gone", || Ok(first.listing()?.is_some_and(|it| it["state"] == "gone")))?;
    stage.main.sh(&format!("sidewire inbox send {name} while-it-was-gone --as person"))?;
    let resumed = Agent::claude_resuming(stage, &stage.linked, &session)?;
    resumed.await_hearing("while-it-was-gone")?;
    ensure!(resumed.name()? == name, "a resume changed the agent's name");
    resumed.ensure_heard_once(&["while-it-was-gone"])
}

/// An agent that another starts inherits its variables and its pane, and is still another agent.
pub(super) fn is_not_taken_by_a_nested_agent(stage: &Stage) -> Result<()> {
    stage.init()?;
    let outer = Agent::claude(stage, &stage.main)?;
    let mut outer_turn = outer.begin_turn()?;
    outer_turn.sh("sidewire files reserve outer.txt && sidewire files check outer.txt")?;
    let texts = ["beside-claude", "beside-codex"];
    for (client, text) in [claude::HEADLESS, codex::HEADLESS].into_iter().zip(texts) {
        let mut nested = Turn::begin(&stage.model, |prompt| {
            outer_turn.start(&Step::Run(format!("{client} {prompt} </dev/null")))
        })?;
        send(stage, &outer, text)?;
        // Only the agent that has reserved a file may change it.
        nested.sh("sidewire files check outer.txt; test $? = 1")?;
        ensure!(!nested.request()?.text().contains(text), "`{client}` got its parent's mail");
        nested.end()?;
        outer_turn.result()?;
    }
    outer.end_turn(outer_turn)?;
    outer.ensure_heard_once(&texts)
}

/// Each client cuts what a hook says at some length, and mail must be handed over in parts that fit.
/// The last part must not overtake another.
pub(super) fn arrives_whole_however_long(stage: &Stage) -> Result<()> {
    let lines: Vec<_> =
        (0..400).map(|n| format!("line-{n:03}-{}", "0123456789".repeat(5))).collect();
    std::fs::write(stage.main.path().join("long.txt"), lines.join("\n"))?;
    // Only the start of a line is looked for, since a part may end in the middle of one.
    let ensure_whole = |reader: &Agent| {
        reader.await_hearing("line-399")?;
        let heard = reader.times_heard("line-")?;
        ensure!(heard == lines.len(), "the model got {heard} of {} lines", lines.len());
        Ok(())
    };
    stage.init()?;

    let claude = Agent::claude(stage, &stage.linked)?;
    send(stage, &claude, "- < long.txt")?;
    ensure_whole(&claude)?;

    let codex = Agent::codex(stage, &stage.linked)?;
    let mut turn = codex.begin_turn()?;
    send(stage, &codex, "- < long.txt")?;
    turn.sh("true")?;
    turn.end()?;
    ensure_whole(&codex)
}

pub(super) fn is_not_taken_by_a_subagent(stage: &Stage) -> Result<()> {
    stage.init()?;
    let parent = Agent::claude(stage, &stage.main)?;
    let mut parents_turn = parent.begin_turn()?;
    let mut subagent = Turn::begin(&stage.model, |prompt| {
        let input = json!({"description": "help", "prompt": prompt, "run_in_background": false});
        parents_turn.start(&Step::Call { tool: "Agent".into(), input })
    })?;

    send(stage, &parent, "for-the-parent")?;
    subagent.sh("true")?;
    ensure!(!subagent.request()?.text().contains("for-the-parent"), "the subagent got the mail");
    subagent.end()?;
    parents_turn.sh("true")?;
    parent.end_turn(parents_turn)?;
    parent.ensure_heard_once(&["for-the-parent"])
}

pub(super) fn has_one_waiter_that_ends_with_its_agent(stage: &Stage) -> Result<()> {
    let waiters = || stage.main.sh("pgrep --count --full '^[^ ]*sidewire hook wake' || true");
    stage.init()?;
    let agent = Agent::claude(stage, &stage.main)?;
    let name = agent.name()?;
    agent.take_turn()?;
    agent.take_turn()?;
    wait::until("exactly one waiter", || Ok(waiters()? == "1"))?;

    stage.main.sh(&format!("sidewire inbox send {name} a-last-word --as person"))?;
    agent.await_hearing("a-last-word")?;
    agent.await_idle()?;
    wait::until("a new waiter", || Ok(waiters()? == "1"))?;

    agent.kill()?;
    let killed = Instant::now();
    wait::until("the waiter to end", || Ok(waiters()? == "0"))?;
    wait::report_promptness("kill -9, until the waiter has ended", killed)
}

/// Sends mail as a person in the main worktree.
fn send(stage: &Stage, to: &Agent, text: &str) -> Result<()> {
    stage.main.sh(&format!("sidewire inbox send {} {text} --as person", to.name()?)).map(drop)
}
