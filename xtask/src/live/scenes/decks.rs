//! Setting up decks and their daemon, for the scenes that need them.

use anyhow::Result;

use crate::live::agent::Agent;
use crate::live::pane;
use crate::live::stage::{Background, Stage};

/// Registers a Claude Code by its session and its pane. `name` may be followed by flags.
pub(super) fn add_claude(stage: &Stage, agent: &Agent, name: &str) -> Result<()> {
    add(stage, agent, &format!("{name} --session {}", agent.session()?))
}

/// Registers a Codex that has had a turn, by its rollout and its pane.
pub(super) fn add_codex(stage: &Stage, agent: &Agent, name: &str) -> Result<()> {
    let rollout = format!("$CODEX_HOME/sessions/*/*/*/rollout-*-{}.jsonl", agent.session()?);
    add(stage, agent, &format!("{name} --transcript {rollout}"))
}

fn add(stage: &Stage, agent: &Agent, arguments: &str) -> Result<()> {
    let pane = format!("--pane {} --tmux-socket {}", agent.pane.id, pane::socket()?);
    stage.main.sh(&format!("sidewire deck add {arguments} {pane}")).map(drop)
}

pub(super) fn start_daemon(stage: &Stage) -> Result<Background> {
    let daemon = stage.main.spawn("sidewire deck daemon --quiet 500ms")?;
    daemon.await_output(&["following"])?;
    Ok(daemon)
}
