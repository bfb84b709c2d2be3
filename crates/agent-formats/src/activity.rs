use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::{EventKind, HookEvent};

/// What an agent's hook events last said that it is doing.
///
/// Hooks do not see everything. Claude Code sends no event when a person presses Esc, and Codex
/// none when a turn fails or a permission is denied. A status file or a transcript that is newer
/// than this knows better.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Activity {
    /// What it is doing.
    pub doing: Doing,
    /// The question, the tool that awaits permission, or the error.
    pub detail: Option<String>,
    /// When the event that began this came.
    pub since: SystemTime,
    /// The size of the transcript at that event, if whoever stores the activity has measured it.
    pub transcript_len: Option<u64>,
    /// The subagent whose prompt is open, if it is not the agent's own.
    asker: Option<String>,
}

/// The kinds of [`Activity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doing {
    /// Its session has started, and has had no prompt since.
    Started,
    /// It is in a turn.
    Working,
    /// Its turn is over, but subagents that it started are working.
    Background,
    /// Its turn is over.
    Idle,
    /// A person stopped its turn.
    Interrupted,
    /// Its turn failed.
    Failed,
    /// It waits for permission to run a tool.
    Permission,
    /// It waits for an answer, or for a plan to be approved.
    Question,
    /// Its session has ended, other than by `/clear`.
    Ended,
    /// A later release stored something that this one does not know.
    #[serde(other)]
    Unknown,
}

impl Activity {
    /// An activity that begins at `since`, with no detail.
    pub fn new(doing: Doing, since: SystemTime) -> Self {
        Self { doing, detail: None, since, transcript_len: None, asker: None }
    }

    /// The activity that `event` begins, or `None` if `earlier` goes on. Most events change nothing.
    pub fn after(earlier: Option<&Self>, event: &HookEvent, now: SystemTime) -> Option<Self> {
        let is_over =
            earlier.is_some_and(|it| matches!(it.doing, Doing::Failed | Doing::Interrupted));
        if is_over && event.comes_after_failure_too {
            return None;
        }
        let open_prompt = earlier.filter(|earlier| earlier.waits_for_a_person());
        let doing = doing_at(event, open_prompt)?;
        let mut next = Self::new(doing, now);
        if next.waits_for_a_person() {
            next.detail = event.tool.as_ref().map(|tool| tool.summary.clone());
            next.asker.clone_from(&event.agent_id);
        } else {
            next.detail.clone_from(&event.error);
        }
        let is_same_turn = doing == Doing::Working && event.kind != EventKind::UserPromptSubmit;
        let goes_on = is_same_turn && earlier.is_some_and(|earlier| earlier.doing == doing);
        (!goes_on).then_some(next)
    }

    fn waits_for_a_person(&self) -> bool {
        matches!(self.doing, Doing::Permission | Doing::Question)
    }
}

fn doing_at(event: &HookEvent, open_prompt: Option<&Activity>) -> Option<Doing> {
    use EventKind::*;

    let is_question = event.tool.as_ref().is_some_and(|tool| tool.is_question);
    match event.kind {
        // A compaction may come in the middle of a turn, or outside one.
        SessionStart if event.source.as_deref() == Some("compact") => return None,
        SessionStart => return Some(Doing::Started),
        // After `/clear` the same agent goes on in a new session.
        SessionEnd if event.reason.as_deref() == Some("clear") => return None,
        SessionEnd => return Some(Doing::Ended),
        PermissionRequest | PreToolUse if is_question => return Some(Doing::Question),
        PermissionRequest => return Some(Doing::Permission),
        UserPromptSubmit if event.agent_id.is_none() => return Some(Doing::Working),
        Other | PluginLoad => return None,
        _ => {}
    }
    // An agent and its subagents work side by side, so a prompt is over only when the one that
    // opened it moves on. Apart from that, a subagent's events say nothing of the agent.
    match open_prompt {
        Some(prompt) if prompt.asker != event.agent_id => return None,
        Some(_) if event.agent_id.is_some() => return Some(Doing::Working),
        None if event.agent_id.is_some() => return None,
        _ => {}
    }
    match event.kind {
        PreToolUse | PostToolUse | PostToolUseFailure => Some(Doing::Working),
        Stop if event.has_background_agents => Some(Doing::Background),
        Stop => Some(Doing::Idle),
        StopFailure => Some(Doing::Failed),
        Interrupt => Some(Doing::Interrupted),
        _ => None,
    }
}
