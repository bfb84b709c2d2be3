//! The rules for the parts of Codex's records.

use serde::Deserialize;

use super::content::Opening;
use super::cue::Cue;
use super::field::Field;

/// The `payload` of a rollout's record, or an `item` of either Codex format.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(super) struct CodexPart<'a> {
    r#type: Field<'a>,
    role: Field<'a>,
    name: Field<'a>,
    error: Field<'a>,
    item: Field<'a>,
    text: Field<'a>,
    message: Field<'a>,
    content: Field<'a>,
}

impl CodexPart<'_> {
    pub(super) fn event(&self) -> Option<Cue> {
        match &*self.r#type.text() {
            b"task_started" => Some(Cue::Prompt),
            b"task_complete" if self.error.is_present() => Some(Cue::Failure),
            b"task_complete" => Some(Cue::TurnEnd),
            b"turn_aborted" => Some(Cue::Interrupt),
            b"item_completed" => self.item.object::<Self>().attention(),
            _ => self.attention(),
        }
    }

    pub(super) fn response_item(&self) -> Option<Cue> {
        match &*self.r#type.text() {
            b"function_call" if *self.name.text() == *b"request_user_input" => Some(Cue::Question),
            b"function_call" | b"custom_tool_call" => Some(Cue::ModelWork),
            b"function_call_output" | b"custom_tool_call_output" => Some(Cue::ToolOutput),
            _ => self.attention(),
        }
    }

    /// The cue of a plan, or of a message from the model that has the marker or a plan in it.
    pub(super) fn attention(&self) -> Option<Cue> {
        let said = match &*self.r#type.text() {
            b"Plan" => return Some(Cue::Plan),
            b"agent_message" if self.text.is_present() => self.text.content(),
            b"agent_message" => self.message.content(),
            b"message" if *self.role.text() == *b"assistant" => self.content.content(),
            _ => return None,
        };
        if said.has_marker {
            return Some(Cue::Marker);
        }
        (said.opening == Some(Opening::Plan)).then_some(Cue::Plan)
    }
}
