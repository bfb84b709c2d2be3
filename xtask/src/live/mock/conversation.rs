//! A request of any client, in one form.

use serde::Serialize;
use serde_json::Value;

use super::script::{MARKER, Script};

/// All that the model is shown in one request, but for the client's own instructions.
#[derive(Clone, Serialize)]
pub(in crate::live) struct Conversation {
    pub(in crate::live) session: String,
    pub(super) entries: Vec<Entry>,
    /// The client asks for its own purposes, such as a title for the session.
    #[serde(skip)]
    pub(super) is_side_call: bool,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    /// A prompt, or what the client or a hook added.
    Text(String),
    /// The model's answer, which was one step.
    Answer,
    ToolResult(String),
}

/// How far a conversation has come in its script.
pub(super) struct Place {
    pub(super) script: String,
    pub(super) step: usize,
}

impl Conversation {
    /// All that the model reads in it, but for its own answers.
    pub(in crate::live) fn text(&self) -> String {
        let texts = self.entries.iter().filter_map(|entry| match entry {
            Entry::Text(text) | Entry::ToolResult(text) => Some(text.as_str()),
            Entry::Answer => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    pub(in crate::live) fn last_tool_result(&self) -> Option<&str> {
        self.entries.iter().rev().find_map(|entry| match entry {
            Entry::ToolResult(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Whether it asks for this step of `script`, counted from 0.
    pub(in crate::live) fn is_at(&self, script: &Script, step: usize) -> bool {
        self.place().is_some_and(|place| place.script == script.name() && place.step == step)
    }

    pub(super) fn place(&self) -> Option<Place> {
        let mut step = 0;
        for entry in self.entries.iter().rev() {
            match entry {
                Entry::Answer => step += 1,
                Entry::Text(text) => {
                    if let Some(script) = script_named_in(text) {
                        return Some(Place { script, step });
                    }
                }
                Entry::ToolResult(_) => {}
            }
        }
        None
    }
}

fn script_named_in(text: &str) -> Option<String> {
    // A word such as "display:" is no marker.
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | ':'));
    let word = words.rfind(|word| word.starts_with(MARKER))?;
    Some(word[MARKER.len()..].trim_end_matches(':').to_owned())
}

/// The elements of a JSON array, and none for anything else.
pub(super) fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of content that the APIs give either as a string or as a list of blocks.
pub(super) fn text_of(content: &Value) -> String {
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }
    let texts = elements(content).iter().filter_map(|block| block["text"].as_str());
    texts.collect::<Vec<_>>().join("\n")
}
