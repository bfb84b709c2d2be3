//! The fields of Claude Code's and Codex's records that matter, and the rule for each record.

use serde::Deserialize;

use super::codex::CodexPart;
use super::content::{Content, Opening};
use super::cue::{Cue, Subject};
use super::field::{Field, Object};

/// A line is not a JSON object. The state is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the line is not a JSON record")]
pub struct NotARecord;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(super) struct Record<'a> {
    r#type: Field<'a>,

    // A Claude Code transcript.
    subtype: Field<'a>,
    message: Object<Message<'a>>,
    is_sidechain: Field<'a>,
    is_api_error_message: Field<'a>,
    is_meta: Field<'a>,
    is_compact_summary: Field<'a>,
    compact_metadata: Object<Compaction<'a>>,
    retry_attempt: Field<'a>,
    max_retries: Field<'a>,
    pending_background_agent_count: Field<'a>,
    pending_workflow_count: Field<'a>,
    query_source: Field<'a>,
    data: Object<Progress<'a>>,

    // `claude --output-format stream-json`, which spells some of the same things differently.
    #[serde(rename = "parent_tool_use_id")]
    parent_tool_use_id: Field<'a>,
    #[serde(rename = "is_api_error_message")]
    is_streamed_api_error: Field<'a>,
    #[serde(rename = "is_error")]
    is_error: Field<'a>,
    is_synthetic: Field<'a>,

    // `codex exec --json`, and a Codex rollout.
    item: Field<'a>,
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
#[serde(default, bound = "'de: 'a")]
struct Compaction<'a> {
    trigger: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Progress<'a> {
    hook_event: Field<'a>,
}

impl<'a> Record<'a> {
    /// Parses a line. A blank one holds no record, and is no fault.
    pub(super) fn parse(line: &'a str) -> Result<Option<Self>, NotARecord> {
        let json = Self::without_padding(line);
        if json.is_empty() {
            return Ok(None);
        }
        if !json.starts_with('{') {
            return Err(NotARecord);
        }
        // `parse_json` would refuse deep nesting. Here the nested values are skipped, which uses no
        // stack however deep they are.
        serde_json::from_str(json).map(Some).map_err(|_| NotARecord)
    }

    /// A crash can leave zero bytes before the next record.
    pub(super) fn without_padding(line: &str) -> &str {
        line.trim_start_matches(|c: char| c.is_whitespace() || c == '\0')
    }

    pub(super) fn is_sidechain(&self) -> bool {
        self.is_sidechain.is_true()
    }

    pub(super) fn cue(mut self, subject: Subject) -> Option<Cue> {
        let is_subagents = self.is_sidechain() || self.parent_tool_use_id.is_present();
        if is_subagents && subject == Subject::Main {
            return None;
        }
        let content = self.message.0.content.take().unwrap_or_default();
        match &*self.r#type.text() {
            // Claude Code
            b"assistant" => self.assistant(&content),
            b"user" => self.user(&content),
            b"system" => self.system(),
            b"api-request" if self.is_request_of_turn() => Some(Cue::Request),
            b"progress" => match &*self.data.0.hook_event.text() {
                b"Stop" | b"SessionStart" => None,
                _ => Some(Cue::Activity),
            },
            b"result" if self.is_error.is_true() => Some(Cue::Failure),
            b"result" => Some(Cue::TurnEnd),
            // `codex exec --json`
            b"turn.started" => Some(Cue::Prompt),
            b"turn.completed" => Some(Cue::TurnEnd),
            b"turn.failed" => Some(Cue::Failure),
            b"error" => Some(Cue::Retry { last: false }),
            item if item.starts_with(b"item.") => {
                self.item.object::<CodexPart<'_>>().attention().or(Some(Cue::Activity))
            }
            // A Codex rollout
            b"event_msg" => self.payload.object::<CodexPart<'_>>().event(),
            b"response_item" => self.payload.object::<CodexPart<'_>>().response_item(),
            _ => None,
        }
    }

    fn assistant(&self, content: &Content) -> Option<Cue> {
        let Object(message) = &self.message;
        let is_final =
            matches!(&*message.stop_reason.text(), b"end_turn" | b"stop_sequence" | b"refusal");
        if self.is_api_error_message.is_true() || self.is_streamed_api_error.is_true() {
            Some(Cue::Failure)
        } else if *message.model.text() == *b"<synthetic>" {
            None
        } else if content.has_marker {
            Some(Cue::Marker)
        } else if content.has_question {
            Some(Cue::Question)
        } else if is_final && content.opening.is_some() {
            Some(Cue::Answer)
        } else {
            Some(Cue::ModelWork)
        }
    }

    fn user(&self, content: &Content) -> Option<Cue> {
        let is_meta = self.is_meta.is_true() || self.is_synthetic.is_true();
        match content.opening {
            Some(Opening::Interrupt) => Some(Cue::Interrupt),
            Some(Opening::HookFeedback) if is_meta => Some(Cue::HookFeedback),
            _ if is_meta || self.is_compact_summary.is_true() => None,
            Some(Opening::LocalCommand) => Some(Cue::Command),
            Some(Opening::TaskNotification) => Some(Cue::Activity),
            _ if content.has_tool_result => Some(Cue::Activity),
            _ => Some(Cue::Prompt),
        }
    }

    fn system(&self) -> Option<Cue> {
        match &*self.subtype.text() {
            // A stream has this at the start of each turn, in place of the prompt.
            b"init" => Some(Cue::Prompt),
            b"api_retry" => Some(Cue::Retry { last: false }),
            b"api_error" => {
                let retries = self.retry_attempt.number().zip(self.max_retries.number());
                Some(Cue::Retry { last: retries.is_some_and(|(attempt, most)| attempt >= most) })
            }
            b"turn_duration" if self.has_background_work() => Some(Cue::Background),
            b"turn_duration" => Some(Cue::TurnEnd),
            b"stop_hook_summary" => Some(Cue::HookSummary),
            b"compact_boundary" => {
                let manual = *self.compact_metadata.0.trigger.text() == *b"manual";
                Some(Cue::Compaction { manual })
            }
            _ => None,
        }
    }

    /// The client also sends requests of its own, such as for a title.
    fn is_request_of_turn(&self) -> bool {
        let source = self.query_source.text();
        source.is_empty() || *source == *b"sdk" || source.starts_with(b"repl_main_thread")
    }

    fn has_background_work(&self) -> bool {
        let counts = [&self.pending_background_agent_count, &self.pending_workflow_count];
        counts.iter().any(|count| count.number().is_some_and(|count| count > 0.0))
    }
}
