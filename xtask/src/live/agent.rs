//! An agent in a terminal, and the person at its keyboard.

use std::cell::RefCell;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::mock::Step;
use super::pane::Pane;
use super::stage::{Dir, Stage};
use super::turn::Turn;
use super::{claude, codex, opencode, wait};

pub(super) struct Agent<'a> {
    stage: &'a Stage,
    client: Client,
    pub(super) pane: Pane,
}

enum Client {
    Claude {
        pid: u32,
    },
    /// Codex names a session nowhere before its first prompt, so this is that of the last turn.
    Codex {
        session: RefCell<Option<String>>,
    },
    /// Nor does OpenCode.
    OpenCode {
        session: RefCell<Option<String>>,
    },
}

impl<'a> Agent<'a> {
    pub(super) fn claude(stage: &'a Stage, dir: &Dir) -> Result<Self> {
        Self::claude_from(stage, dir, &format!("exec {}", claude::TERMINAL))
    }

    /// Claude Code as the child of a shell script, which stays the pane's own process.
    pub(super) fn claude_under_shell(stage: &'a Stage, dir: &Dir) -> Result<Self> {
        Self::claude_from(stage, dir, &format!("{}; echo it has ended", claude::TERMINAL))
    }

    pub(super) fn claude_resuming(stage: &'a Stage, dir: &Dir, session: &str) -> Result<Self> {
        Self::claude_from(stage, dir, &format!("exec {} --resume {session}", claude::TERMINAL))
    }

    pub(super) fn codex(stage: &'a Stage, dir: &Dir) -> Result<Self> {
        let pane = Pane::open(dir.path(), &format!("exec {}", codex::TERMINAL))?;
        // The line below the prompt names the directory once the session is ready.
        pane.await_text(&format!("· {}", dir.path().display()))?;
        Ok(Self { stage, client: Client::Codex { session: RefCell::default() }, pane })
    }

    pub(super) fn opencode(stage: &'a Stage, dir: &Dir) -> Result<Self> {
        let pane = Pane::open(dir.path(), "exec opencode")?;
        pane.await_text("Build")?;
        Ok(Self { stage, client: Client::OpenCode { session: RefCell::default() }, pane })
    }

    fn claude_from(stage: &'a Stage, dir: &Dir, line: &str) -> Result<Self> {
        let pane = Pane::open(dir.path(), line)?;
        pane.await_text("manual mode on")?;
        let pid = wait::value("Claude Code's status file", || claude::pid_in_pane(&pane.id))?;
        Ok(Self { stage, client: Client::Claude { pid }, pane })
    }

    /// The id of its present session, as the client itself gives it.
    pub(super) fn session(&self) -> Result<String> {
        match &self.client {
            Client::Claude { pid } => claude::status_field(*pid, "sessionId"),
            Client::Codex { session } | Client::OpenCode { session } => {
                session.borrow().clone().context("it has had no turn")
            }
        }
    }

    /// Its entry in `sidewire agents --json`, if it has one.
    pub(super) fn listing(&self) -> Result<Option<Value>> {
        self.stage.listing_of(&self.session()?)
    }

    /// The name that sidewire gave it.
    pub(super) fn name(&self) -> Result<String> {
        // A session's first hook may still be running, so wait until it has joined the team.
        wait::value("the agent to have a name and join the team", || {
            let listing = self.listing()?.unwrap_or_default();
            let team = self.stage.main.sh("sidewire team show")?;
            Ok(listing["name"].as_str().filter(|name| team.contains(name)).map(str::to_owned))
        })
    }

    pub(super) fn begin_turn(&self) -> Result<Turn> {
        let turn = Turn::begin(&self.stage.model, |prompt| self.pane.submit(prompt))?;
        if let Client::Codex { session } | Client::OpenCode { session } = &self.client {
            session.replace(Some(turn.request()?.session));
        }
        Ok(turn)
    }

    pub(super) fn end_turn(&self, turn: Turn) -> Result<()> {
        self.pane.await_text(&turn.end()?)?;
        self.await_idle()
    }

    /// A whole turn with one tool call, in which each hook that can deliver a text runs.
    pub(super) fn take_turn(&self) -> Result<()> {
        let mut turn = self.begin_turn()?;
        turn.sh("true")?;
        self.end_turn(turn)
    }

    /// Has a turn fail with `message`. So does each later one, until a prompt names a new script.
    pub(super) fn fail_turn(&self, message: &str) -> Result<()> {
        self.begin_turn()?.start(&Step::Fail(message.to_owned()))?;
        self.pane.await_text(message)
    }

    /// Has Codex end a turn with a plan, which opens a dialog with "Yes" selected.
    pub(super) fn propose_plan(&self, mut turn: Turn) -> Result<()> {
        turn.start(&Step::say("<proposed_plan>\n# Plan\n- drop the table\n</proposed_plan>"))?;
        self.pane.await_text(codex::PLAN_DIALOG)
    }

    /// Puts Codex in its plan mode, and begins a turn.
    pub(super) fn begin_planning(&self) -> Result<Turn> {
        self.pane.submit("/plan")?;
        self.pane.await_text("Plan mode")?;
        self.begin_turn()
    }

    pub(super) fn await_idle(&self) -> Result<()> {
        wait::until("the agent to be idle", || match &self.client {
            Client::Claude { pid } => Ok(claude::status_field(*pid, "status")? == "idle"),
            Client::Codex { .. } => Ok(!self.pane.shows("esc to interrupt")?),
            Client::OpenCode { .. } => Ok(!self.pane.shows(opencode::BUSY)?),
        })
    }

    /// Types `/clear`, and waits for the new session.
    pub(super) fn clear(&self) -> Result<()> {
        let before = self.session()?;
        self.pane.submit("/clear")?;
        wait::until("a new session", || Ok(self.session()? != before))?;
        self.await_idle()
    }

    /// Empties the prompt of a one-line `draft`.
    pub(super) fn erase(&self, draft: &str) -> Result<()> {
        self.pane.press("C-u")?;
        wait::until("the draft to go", || Ok(!self.pane.shows(draft)?))
    }

    /// How often `text` is in the conversation that its model was last shown.
    pub(super) fn times_heard(&self, text: &str) -> Result<usize> {
        let session = self.session()?;
        let latest = self.stage.model.latest(|it| it.session == session);
        Ok(latest.map_or(0, |it| it.text().matches(text).count()))
    }

    pub(super) fn await_hearing(&self, text: &str) -> Result<()> {
        wait::until(&format!("the model to hear {text:?}"), || Ok(self.times_heard(text)? > 0))
    }

    /// Gives each way of delivery another chance, and checks that no text came twice.
    pub(super) fn ensure_heard_once(&self, texts: &[&str]) -> Result<()> {
        self.await_idle()?;
        self.take_turn()?;
        for text in texts {
            let times = self.times_heard(text)?;
            ensure!(times == 1, "the model heard {text:?} {times} times");
        }
        Ok(())
    }

    /// Sends SIGKILL to the pane's process.
    pub(super) fn kill(&self) -> Result<()> {
        self.stage.main.sh(&format!("kill -KILL {}", self.pane.pid)).map(drop)
    }
}
