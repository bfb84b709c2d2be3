//! What one record says, whatever came before it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use state_file::Line;

use super::NotARecord;
use super::content::{Content, Opening};
use super::field::{Field, Object};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cue {
    /// A real prompt: not a tool result, nor anything else that the harness sends as the user.
    Prompt,
    Activity,
    HookFeedback,
    Background,
    Answer,
    HookSummary,
    TurnEnd,
    Interrupt,
    Retry {
        last: bool,
    },
    Failure,
    Marker,
    Question,
}

impl Cue {
    /// The cue in a line, if it has one.
    pub(super) fn of(line: &[u8]) -> Result<Option<Self>, NotARecord> {
        let line = state_file::decode(line);
        match line.trim_start_matches(is_padding) {
            "" => Ok(None),
            // Not `parse_json`: what we skip may nest to any depth, and costs no stack.
            json if json.starts_with('{') => {
                serde_json::from_str(json).map(Record::cue).map_err(|_| NotARecord)
            }
            _ => Err(NotARecord),
        }
    }

    /// As [`of`](Self::of); a line over the limit is no record.
    pub(super) fn of_line(line: Line<'_>) -> Result<Option<Self>, NotARecord> {
        Self::of(line.bytes.ok_or(NotARecord)?)
    }

    /// As [`of_line`](Self::of_line) for a line without its newline, where the start of a record
    /// is still being written, and is no fault.
    pub(super) fn of_unfinished(line: Line<'_>) -> Result<Option<Self>, NotARecord> {
        Self::of_line(line).or_else(|fault| {
            let text = state_file::decode(line.bytes.ok_or(fault)?);
            let json = text.trim_start_matches(is_padding);
            let ends_early = serde_json::from_str::<IgnoredAny>(json).is_err_and(|it| it.is_eof());
            if json.starts_with('{') && ends_early { Ok(None) } else { Err(fault) }
        })
    }

    /// Whether nothing before this cue bears on the state after it.
    pub(super) fn forgets_the_past(self) -> bool {
        matches!(self, Self::Prompt | Self::Interrupt)
    }
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || c == '\0'
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Record<'a> {
    r#type: Field<'a>,
    subtype: Field<'a>,
    message: Object<Message<'a>>,
    is_sidechain: Field<'a>,
    is_api_error_message: Field<'a>,
    is_meta: Field<'a>,
    is_compact_summary: Field<'a>,
    retry_attempt: Field<'a>,
    max_retries: Field<'a>,
    pending_background_agent_count: Field<'a>,
    pending_workflow_count: Field<'a>,
    data: Object<Progress<'a>>,
    payload: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Message<'a> {
    model: Field<'a>,
    stop_reason: Field<'a>,
    content: Option<Content>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Progress<'a> {
    hook_event: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct RolloutEvent<'a> {
    r#type: Field<'a>,
    error: Field<'a>,
}

impl Record<'_> {
    fn cue(mut self) -> Option<Cue> {
        if self.is_sidechain.is_true() {
            return None;
        }
        let content = self.message.0.content.take().unwrap_or_default();
        match &*self.r#type.text() {
            // Claude Code
            b"assistant" => self.assistant(&content),
            b"user" => self.user(&content),
            b"system" => self.system(),
            b"progress" => match &*self.data.0.hook_event.text() {
                b"Stop" | b"SessionStart" => None,
                _ => Some(Cue::Activity),
            },
            // `codex exec --json`
            b"turn.started" => Some(Cue::Prompt),
            b"turn.completed" => Some(Cue::TurnEnd),
            b"turn.failed" => Some(Cue::Failure),
            b"error" => Some(Cue::Retry { last: false }),
            item if item.starts_with(b"item.") => Some(Cue::Activity),
            // A Codex rollout
            b"event_msg" => self.payload.object::<RolloutEvent<'_>>().cue(),
            _ => None,
        }
    }

    fn assistant(&self, content: &Content) -> Option<Cue> {
        let Object(message) = &self.message;
        let is_final =
            matches!(&*message.stop_reason.text(), b"end_turn" | b"stop_sequence" | b"refusal");
        match content {
            _ if self.is_api_error_message.is_true() => Some(Cue::Failure),
            _ if *message.model.text() == *b"<synthetic>" => None,
            Content { has_marker: true, .. } => Some(Cue::Marker),
            Content { has_question: true, .. } => Some(Cue::Question),
            Content { opening: Some(_), .. } if is_final => Some(Cue::Answer),
            _ => Some(Cue::Activity),
        }
    }

    fn user(&self, content: &Content) -> Option<Cue> {
        let is_meta = self.is_meta.is_true();
        match content.opening {
            Some(Opening::Interrupt) => Some(Cue::Interrupt),
            Some(Opening::HookFeedback) if is_meta => Some(Cue::HookFeedback),
            _ if is_meta || self.is_compact_summary.is_true() => None,
            Some(Opening::LocalCommand) => None,
            Some(Opening::TaskNotification) => Some(Cue::Activity),
            _ if content.has_tool_result => Some(Cue::Activity),
            _ => Some(Cue::Prompt),
        }
    }

    fn system(&self) -> Option<Cue> {
        let pending = [&self.pending_background_agent_count, &self.pending_workflow_count];
        match &*self.subtype.text() {
            b"api_error" => {
                let retries = self.retry_attempt.number().zip(self.max_retries.number());
                Some(Cue::Retry { last: retries.is_some_and(|(attempt, most)| attempt >= most) })
            }
            b"turn_duration" if pending.iter().any(|count| count.number() > Some(0.0)) => {
                Some(Cue::Background)
            }
            b"turn_duration" => Some(Cue::TurnEnd),
            b"stop_hook_summary" => Some(Cue::HookSummary),
            _ => None,
        }
    }
}

impl RolloutEvent<'_> {
    fn cue(self) -> Option<Cue> {
        match &*self.r#type.text() {
            b"task_started" => Some(Cue::Prompt),
            b"task_complete" if self.error.is_present() => Some(Cue::Failure),
            b"task_complete" => Some(Cue::TurnEnd),
            b"turn_aborted" => Some(Cue::Interrupt),
            _ => None,
        }
    }
}
