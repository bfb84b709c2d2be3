//! An agent needs a person: `sidewire agents` shows it, and the DJ is told.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use super::decks::{add_claude, start_daemon};
use crate::live::agent::Agent;
use crate::live::mock::Step;
use crate::live::stage::Stage;
use crate::live::wait;

const QUESTION: &str = "Which port shall it use?";
const ERROR: &str = "the credit has run out";

const PERMISSION_ALERT: &str = "Deck \"worker\" needs attention: it is waiting for permission";
const QUESTION_ALERT: &str = "Deck \"worker\" needs attention: it is waiting for an answer";
const FAILURE_ALERT: &str = "Deck \"worker\" hit an error";
const GONE_ALERT: &str = "Deck \"worker\" is gone";

/// What `sidewire agents` must show.
struct Shown<'a> {
    state: &'a str,
    reason: Option<&'a str>,
    detail: Option<&'a str>,
}

const GONE: Shown = Shown { state: "gone", reason: None, detail: None };
const IDLE: Shown = Shown { state: "idle", reason: None, detail: None };
const ASKING: Shown =
    Shown { state: "needs-attention", reason: Some("question"), detail: Some(QUESTION) };
const FAILED: Shown = Shown { state: "error", reason: Some("failed"), detail: Some(ERROR) };

pub(super) fn a_permission_prompt_raises_an_alert(stage: &Stage) -> Result<()> {
    let worker = Agent::claude(stage, &stage.main)?;
    add_claude(stage, &worker, "worker")?;
    let daemon = start_daemon(stage)?;
    open_permission_prompt(&worker)?;
    daemon.await_output(&[PERMISSION_ALERT])
}

pub(super) fn a_killed_deck_raises_an_alert(stage: &Stage) -> Result<()> {
    let worker = Agent::claude(stage, &stage.main)?;
    add_claude(stage, &worker, "worker")?;
    let daemon = start_daemon(stage)?;
    worker.begin_turn()?;
    daemon.await_output(&["worker: working"])?;
    worker.kill()?;
    daemon.await_output(&[GONE_ALERT])
}

pub(super) fn agents_needs_no_setup(stage: &Stage) -> Result<()> {
    meet_each_trouble(&Agent::claude(stage, &stage.linked)?, |_| Ok(()))
}

pub(super) fn the_dj_is_told_of_each_once(stage: &Stage) -> Result<()> {
    stage.init()?;
    let (dj, worker) = (Agent::claude(stage, &stage.main)?, Agent::claude(stage, &stage.linked)?);
    add_claude(stage, &dj, "lead --dj")?;
    add_claude(stage, &worker, "worker")?;
    let _daemon = start_daemon(stage)?;
    meet_each_trouble(&worker, |alert| dj.await_hearing(alert))?;
    dj.ensure_heard_once(&[PERMISSION_ALERT, QUESTION_ALERT, FAILURE_ALERT, GONE_ALERT])
}

pub(super) fn agents_shows_what_codex_waits_for(stage: &Stage) -> Result<()> {
    stage.init()?;
    let codex = Agent::codex(stage, &stage.linked)?;
    let input = json!({
        "cmd": "touch ~/outside", "sandbox_permissions": "require_escalated",
        "justification": "May I leave the sandbox?",
    });
    codex.begin_turn()?.start(&Step::Call { tool: "exec_command".into(), input })?;
    codex.pane.await_text("Yes, proceed")?;
    await_shown(&codex, "a permission prompt", &awaiting_permission("touch"))?;
    dismiss(&codex)?;

    codex.fail_turn(ERROR)?;
    await_shown(&codex, "a failed turn", &FAILED)?;

    codex.propose_plan(codex.begin_planning()?)?;
    await_shown(&codex, "a plan", &Shown { detail: None, ..ASKING })?;

    codex.kill()?;
    await_shown(&codex, "kill -9", &GONE)
}

/// Takes a Claude Code through four troubles. `then` gets the alert that each should raise.
fn meet_each_trouble(agent: &Agent, then: impl Fn(&str) -> Result<()>) -> Result<()> {
    open_permission_prompt(agent)?;
    await_shown(agent, "a permission prompt", &awaiting_permission("Write"))?;
    then(PERMISSION_ALERT)?;
    dismiss(agent)?;

    let options = ["80", "8080"].map(|port| json!({"label": port, "description": port}));
    let question =
        json!({"question": QUESTION, "header": "Port", "multiSelect": false, "options": options});
    let input = json!({"questions": [question]});
    agent.begin_turn()?.start(&Step::Call { tool: "AskUserQuestion".into(), input })?;
    agent.pane.await_text(QUESTION)?;
    await_shown(agent, "a question", &ASKING)?;
    then(QUESTION_ALERT)?;
    dismiss(agent)?;

    agent.fail_turn(ERROR)?;
    await_shown(agent, "a failed turn", &FAILED)?;
    then(FAILURE_ALERT)?;

    agent.kill()?;
    await_shown(agent, "kill -9", &GONE)?;
    then(GONE_ALERT)
}

fn open_permission_prompt(agent: &Agent) -> Result<()> {
    let write = Step::Write { path: "/mnt/project/new.txt".into(), text: "new\n".into() };
    agent.begin_turn()?.start(&write)?;
    agent.pane.await_text("Do you want to")
}

fn awaiting_permission(detail: &str) -> Shown<'_> {
    Shown { state: "needs-attention", reason: Some("permission"), detail: Some(detail) }
}

/// Presses Escape in a dialog, which interrupts the turn.
fn dismiss(agent: &Agent) -> Result<()> {
    ensure!(agent.pane.shows("esc to cancel")?, "the dialog was answered");
    agent.pane.press("Escape")?;
    await_shown(agent, "Escape", &IDLE)
}

fn await_shown(agent: &Agent, what: &str, wanted: &Shown) -> Result<()> {
    let since = Instant::now();
    let waited = wait::until(&format!("`agents` to show {what}"), || {
        let listing = agent.listing()?.unwrap_or_default();
        let detail = listing["detail"].as_str().unwrap_or_default();
        Ok(listing["state"] == wanted.state
            && wanted.reason.is_none_or(|reason| listing["reason"] == reason)
            && wanted.detail.is_none_or(|text| detail.contains(text)))
    });
    if let Err(error) = waited {
        return Err(error.context(format!("it shows {}", json!(agent.listing()?))));
    }
    wait::report_promptness(&format!("{what}, until `agents` shows it"), since)
}
