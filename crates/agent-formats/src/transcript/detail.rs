//! What a record says to a person: the question, the tool that is called, or the error.

use std::time::SystemTime;

use chrono::DateTime;
use serde_json::Value;
use state_file::{decode, parse_json};

const MARKER: &str = "[NEEDS ATTENTION]";

/// One record, parsed whole. The default has nothing to say.
#[derive(Debug, Default)]
pub struct Details(Value);

impl Details {
    pub(super) fn parse(line: &[u8]) -> Self {
        Self(parse_json(&decode(line)).unwrap_or_default())
    }

    /// When the client says that it made the record.
    pub fn time(&self) -> Option<SystemTime> {
        let time = DateTime::parse_from_rfc3339(self.0["timestamp"].as_str()?).ok()?;
        Some(time.into())
    }

    /// What the model wrote after the marker, or before it if nothing follows.
    pub fn marker(&self) -> Option<String> {
        let (before, after) = self.texts().find_map(|text| text.split_once(MARKER))?;
        let said = if after.trim().is_empty() { before } else { after };
        Some(said.to_owned())
    }

    /// The first question that is asked, or that a plan awaits approval.
    pub fn question(&self) -> Option<String> {
        let arguments: Option<Value> =
            self.0["payload"]["arguments"].as_str().and_then(|json| parse_json(json).ok());
        let input = arguments.as_ref().or_else(|| Some(&self.tool_call()?["input"]));
        if let Some(question) = input.and_then(|it| it["questions"][0]["question"].as_str()) {
            return Some(question.to_owned());
        }
        let is_plan = self.tool_call().is_some_and(|call| call["name"] == "ExitPlanMode")
            || self.0["payload"]["item"]["type"] == "Plan"
            || self.texts().any(|text| text.starts_with("<proposed_plan>"));
        is_plan.then(|| "a plan awaits approval".to_owned())
    }

    /// The tool that is called, with its command or file.
    pub fn tool(&self) -> Option<String> {
        let call = self.tool_call()?;
        let name = call["name"].as_str()?;
        let fields = ["command", "file_path", "notebook_path", "url"];
        Some(match fields.iter().find_map(|field| call["input"][field].as_str()) {
            Some(argument) => format!("{name}: {argument}"),
            None => name.to_owned(),
        })
    }

    /// The message of an API error.
    pub fn error(&self) -> Option<String> {
        let places = ["/error/message", "/payload/error/message", "/result", "/message"];
        let given = places.iter().find_map(|place| self.0.pointer(place)?.as_str());
        given.or_else(|| self.texts().next()).map(str::to_owned)
    }

    /// Whether this is the first record of a rollout of `codex exec`.
    pub(crate) fn began_as_exec(&self) -> bool {
        self.0["type"] == "session_meta" && self.0["payload"]["source"] == "exec"
    }

    fn tool_call(&self) -> Option<&Value> {
        self.0["message"]["content"].as_array()?.iter().rfind(|block| block["type"] == "tool_use")
    }

    /// Every text that the model wrote, in any of the formats.
    fn texts(&self) -> impl Iterator<Item = &str> {
        let places = ["/message/content", "/payload/content", "/payload/message", "/item/text"];
        let values = places.into_iter().filter_map(|place| self.0.pointer(place));
        values.flat_map(|value| {
            let blocks = value.as_array().into_iter().flatten();
            value.as_str().into_iter().chain(blocks.filter_map(|block| block["text"].as_str()))
        })
    }
}
