//! The daemon types into agents that have no hook to wake them.

use anyhow::{Result, ensure};

use super::decks::{add_claude, add_codex, start_daemon};
use crate::live::agent::Agent;
use crate::live::stage::{Background, Stage};
use crate::live::{codex, wait};

const DRAFT: &str = "delete the old branch";

/// What the DJ is told after [`raise_alert`].
const ALERT: &str = "Deck \"worker\" hit an error";

pub(super) fn a_draft_stays_unsent(stage: &Stage) -> Result<()> {
    let dj = claude_dj(stage)?;
    keeps_its_draft(stage, &dj)
}

pub(super) fn a_codex_draft_stays_unsent(stage: &Stage) -> Result<()> {
    let dj = Agent::codex(stage, &stage.main)?;
    dj.take_turn()?;
    add_codex(stage, &dj, "lead --dj")?;
    keeps_its_draft(stage, &dj)
}

pub(super) fn an_alert_is_not_run_in_bash(stage: &Stage) -> Result<()> {
    let dj = claude_dj(stage)?;
    dj.pane.press("!")?;
    dj.pane.await_text("! for shell mode")?;
    dj.pane.type_text("touch ran #")?;
    let _daemon = raise_alert_that_must_wait(stage)?;

    // Once the draft is erased, the prompt is empty but would still run its text in bash.
    dj.erase("touch ran #")?;
    dj.pane.press("BSpace")?;
    hears_alert_once(&dj)?;
    ensure!(!stage.main.path().join("ran").exists(), "the draft was run");
    ensure!(dj.times_heard("<bash-input>")? == 0, "the alert was run in bash");
    Ok(())
}

pub(super) fn a_dialog_stays_unanswered(stage: &Stage) -> Result<()> {
    let dj = claude_dj(stage)?;
    dj.pane.submit("/model")?;
    dj.pane.await_text("Select model")?;
    let _daemon = raise_alert_that_must_wait(stage)?;
    ensure!(dj.pane.shows("Select model")?, "the dialog was answered");

    dj.pane.press("Escape")?;
    hears_alert_once(&dj)?;
    ensure!(dj.times_heard("Kept model")? == 1, "a model was chosen");
    Ok(())
}

pub(super) fn a_codex_plan_stays_unapproved(stage: &Stage) -> Result<()> {
    let planner = Agent::codex(stage, &stage.main)?;
    // Codex may drop a mode that is chosen while it is still starting.
    planner.take_turn()?;
    let turn = planner.begin_planning()?;
    add_codex(stage, &planner, "planner")?;
    let daemon = start_daemon(stage)?;

    // A deck whose turn ends without a report is due a check, and this turn ends in a dialog.
    planner.propose_plan(turn)?;
    daemon.await_output(&["Deck \"planner\" needs attention", "planner: typed"])?;
    ensure!(!daemon.output()?.contains("typed"), "the daemon typed into the plan's dialog");
    ensure!(planner.pane.shows(codex::PLAN_DIALOG)?, "the plan was approved");
    Ok(())
}

pub(super) fn a_fresh_dj_is_told(stage: &Stage) -> Result<()> {
    let dj = Agent::claude(stage, &stage.main)?;
    add_claude(stage, &dj, "lead --dj")?;
    let _daemon = raise_alert(stage)?;
    hears_alert_once(&dj)
}

pub(super) fn a_cleared_dj_is_told(stage: &Stage) -> Result<()> {
    let dj = claude_dj(stage)?;
    dj.clear()?;
    let _daemon = raise_alert(stage)?;
    hears_alert_once(&dj)
}

pub(super) fn a_failed_dj_is_told(stage: &Stage) -> Result<()> {
    let dj = claude_dj(stage)?;
    dj.fail_turn("no such model")?;
    let _daemon = raise_alert(stage)?;
    hears_alert_once(&dj)
}

pub(super) fn a_dj_under_a_shell_is_told(stage: &Stage) -> Result<()> {
    let dj = Agent::claude_under_shell(stage, &stage.main)?;
    dj.take_turn()?;
    add_claude(stage, &dj, "lead --dj")?;
    let _daemon = raise_alert(stage)?;
    hears_alert_once(&dj)
}

/// A DJ that is idle after one turn.
fn claude_dj(stage: &Stage) -> Result<Agent<'_>> {
    let dj = Agent::claude(stage, &stage.main)?;
    dj.take_turn()?;
    add_claude(stage, &dj, "lead --dj")?;
    Ok(dj)
}

fn keeps_its_draft(stage: &Stage, dj: &Agent) -> Result<()> {
    dj.pane.type_text(DRAFT)?;
    let _daemon = raise_alert_that_must_wait(stage)?;
    ensure!(dj.pane.shows(DRAFT)? && !dj.pane.shows("booth-alert")?, "the draft was changed");
    wait::until("`status` to say that the alert waits", || {
        Ok(stage.main.try_sh("sidewire status")?.stdout.contains("alerts wait for the DJ"))
    })?;

    dj.erase(DRAFT)?;
    hears_alert_once(dj)?;
    ensure!(dj.times_heard(DRAFT)? == 0, "the draft was sent");
    Ok(())
}

/// Starts the daemon, and has a deck fail. That deck is only a transcript, to save time.
fn raise_alert(stage: &Stage) -> Result<Background> {
    stage.main.sh(r#"echo '{"type":"user","message":{"content":"go"}}' > worker.jsonl
        sidewire deck add worker --transcript worker.jsonl"#)?;
    let daemon = start_daemon(stage)?;
    stage.main.sh(r#"echo '{"type":"assistant","isApiErrorMessage":true}' >> worker.jsonl"#)?;
    daemon.await_output(&[ALERT])?;
    Ok(daemon)
}

/// Raises an alert, and waits until the daemon has decided not to type it.
fn raise_alert_that_must_wait(stage: &Stage) -> Result<Background> {
    let daemon = raise_alert(stage)?;
    daemon.await_output(&["lead: the alert waits", "lead: typed"])?;
    ensure!(!daemon.output()?.contains("typed"), "the daemon typed, and pressed Enter");
    Ok(daemon)
}

fn hears_alert_once(dj: &Agent) -> Result<()> {
    dj.await_hearing(ALERT)?;
    dj.ensure_heard_once(&[ALERT])
}
