//! What a tool answers: a few lines of text, and the command's JSON as structured content.
//!
//! Some clients show the model only the structured content. So what the text says beyond the
//! command's JSON is in there too, as `note`, `next_offset` and `warnings`.

use std::fmt::Display;

use agent_formats::escape_tags;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde::Serialize;
use serde_json::Value;
use state_file::{printable, shorten};

/// A page has at most this many items, and beyond its first, this many bytes of them.
const PAGE_ITEMS: usize = 50;
pub(crate) const PAGE_BYTES: usize = 24 << 10;

const CUT_NOTE: &str = "a long text was cut; of a task, list_tasks with its id gives all";

const MAX_WARNINGS: usize = 10;
const MAX_FAILURE_CHARS: usize = 2000;

/// What is left to do once it is known whether the result was written.
pub(crate) type Settle = Box<dyn FnOnce(bool)>;

#[derive(Default)]
pub(crate) struct Reply {
    lines: Vec<String>,
    json: JsonObject,
    is_error: bool,
    settle: Option<Settle>,
}

/// A refusal, or a call that could not be done. Either is a result for the model to read.
#[derive(Debug)]
pub(crate) struct Failure(String);

impl Reply {
    /// `value` is what the command prints as a JSON object.
    pub(crate) fn of(value: &impl Serialize) -> Result<Self, Failure> {
        Ok(Self { json: serde_json::from_value(serde_json::to_value(value)?)?, ..Self::default() })
    }

    /// For a command that prints an array, which structured content cannot be.
    pub(crate) fn with(mut self, key: &str, value: impl Serialize) -> Result<Self, Failure> {
        self.json.insert(key.to_owned(), serde_json::to_value(value)?);
        Ok(self)
    }

    /// Sets `key` to the page of `items` that starts at `offset`, and adds a line for each item.
    /// Returns how many the page has.
    pub(crate) fn page<T: Serialize>(
        &mut self,
        key: &str,
        items: &[T],
        offset: usize,
        line: impl Fn(&T) -> String,
    ) -> Result<usize, Failure> {
        let rest = items.get(offset..).unwrap_or_default();
        let page = &rest[..page_length(rest)?];
        self.json.insert(key.to_owned(), serde_json::to_value(page)?);
        page.iter().for_each(|item| self.add_text(&line(item)));
        Ok(page.len())
    }

    /// As [`page`](Self::page), and says how to get the next one.
    pub(crate) fn paged<T: Serialize>(
        mut self,
        key: &str,
        items: &[T],
        offset: usize,
        line: impl Fn(&T) -> String,
    ) -> Result<Self, Failure> {
        let next = offset.saturating_add(self.page(key, items, offset, line)?);
        if next >= items.len() {
            return Ok(self);
        }
        let more = format!("{} more {key}: call again with offset {next}", items.len() - next);
        self.note(more).with("next_offset", next)
    }

    /// Keeps only a first page of `items` under `key`, for a list that there is no going back to.
    pub(crate) fn first_page<T: Serialize>(
        mut self,
        key: &str,
        items: &[T],
        line: impl Fn(&T) -> String,
    ) -> Result<Self, Failure> {
        Ok(match items.len() - self.page(key, items, 0, line)? {
            0 => self,
            rest => self.note(format!("{rest} more of {key} are not shown")),
        })
    }

    /// If the text is longer than a page: the part of it that starts at the byte `offset`, and
    /// nothing else.
    pub(crate) fn in_parts(self, offset: usize) -> Result<Self, Failure> {
        let text = self.lines.join("\n");
        if text.len() <= PAGE_BYTES {
            return Ok(self);
        }
        let start = text.floor_char_boundary(offset);
        let end = text.floor_char_boundary(start + PAGE_BYTES);
        let part = Self::default().text(&text[start..end]).with("text", &text[start..end])?;
        if end == text.len() {
            return Ok(part);
        }
        part.note(format_args!("there is more: call again with offset {end}"))
            .with("next_offset", end)
    }

    /// Adds text that says no more than the JSON does.
    pub(crate) fn text(mut self, text: impl Display) -> Self {
        self.add_text(&text.to_string());
        self
    }

    /// Adds a sentence to both the text and the JSON.
    pub(crate) fn note(mut self, note: impl Display) -> Self {
        let all = match self.json.get("note").and_then(Value::as_str) {
            Some(earlier) => format!("{earlier}\n{note}"),
            None => note.to_string(),
        };
        self.json.insert("note".to_owned(), all.into());
        self.text(note)
    }

    /// Says that a wait ran out, which is no error.
    pub(crate) fn nothing_yet(self, how_to_go_on: impl Display) -> Self {
        self.note(format_args!("nothing yet: {how_to_go_on}"))
    }

    pub(crate) fn refused_if(self, is_error: bool) -> Self {
        Self { is_error, ..self }
    }

    /// Runs `confirm` once the client has been given this result.
    pub(crate) fn when_written(mut self, confirm: impl FnOnce() + 'static) -> Self {
        self.settle = Some(Box::new(|was_written| {
            if was_written {
                confirm()
            }
        }));
        self
    }

    /// Runs `undo` if the client is never given this result.
    pub(crate) fn unless_written(mut self, undo: impl FnOnce() + 'static) -> Self {
        self.settle = Some(Box::new(|was_written| {
            if !was_written {
                undo()
            }
        }));
        self
    }

    /// Adds to the warnings that the JSON already has.
    pub(crate) fn warn_each(&mut self, warnings: Vec<String>) {
        if !warnings.is_empty()
            && let Value::Array(all) =
                self.json.entry("warnings").or_insert(Value::Array(Vec::new()))
        {
            all.extend(warnings.into_iter().map(Value::from));
        }
    }

    /// Every result passes through here, so this is where others' words are made fit for a model.
    pub(crate) fn into_parts(mut self) -> (CallToolResult, Option<Settle>) {
        let mut was_cut = false;
        for_each_text(self.json.values_mut(), &mut |text| was_cut |= cut_to(PAGE_BYTES, text));
        let mut text = self.lines.join("\n");
        was_cut |= cut_to(2 * PAGE_BYTES, &mut text);
        self.lines = Vec::from_iter((!text.is_empty()).then_some(text));
        if was_cut {
            self = self.note(CUT_NOTE);
        }
        if let Some(Value::Array(warnings)) = self.json.get_mut("warnings") {
            if warnings.len() > MAX_WARNINGS {
                let rest = warnings.drain(MAX_WARNINGS..).count();
                warnings.push(format!("and {rest} more").into());
            }
            let line = |warning| format!("warning: {}", printable(warning));
            self.lines.extend(warnings.iter().filter_map(Value::as_str).map(line));
        }
        let text = if self.lines.is_empty() { "none".to_owned() } else { self.lines.join("\n") };
        for_each_text(self.json.values_mut(), &mut |text| *text = escape_tags(text).into_owned());
        let mut result = CallToolResult::success(vec![ContentBlock::text(escape_tags(&text))]);
        result.is_error = Some(self.is_error);
        result.structured_content = Some(self.json.into());
        (result, self.settle)
    }

    fn add_text(&mut self, text: &str) {
        self.lines.extend(text.lines().map(|line| printable(line).into_owned()));
    }
}

impl Failure {
    pub(crate) fn new(message: impl Display) -> Self {
        Self(shorten(&message.to_string(), MAX_FAILURE_CHARS).into_owned())
    }

    pub(crate) fn cancelled() -> Self {
        Self::new("the call was cancelled")
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(cause: E) -> Self {
        Self::new(cause)
    }
}

impl From<Failure> for Reply {
    fn from(Failure(message): Failure) -> Self {
        let mut reply = Self::default().text(&message).refused_if(true);
        reply.json.insert("error".to_owned(), message.into());
        reply
    }
}

fn for_each_text<'a>(
    values: impl Iterator<Item = &'a mut Value>,
    edit: &mut dyn FnMut(&mut String),
) {
    for value in values {
        match value {
            Value::String(text) => edit(text),
            Value::Array(items) => for_each_text(items.iter_mut(), edit),
            Value::Object(fields) => {
                // A stored record keeps the fields that we do not know, whatever their names.
                let escaped = |(key, value): (String, _)| (escape_tags(&key).into_owned(), value);
                *fields = std::mem::take(fields).into_iter().map(escaped).collect();
                for_each_text(fields.values_mut(), edit);
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

/// Returns whether `text` was longer.
fn cut_to(bytes: usize, text: &mut String) -> bool {
    let is_longer = text.len() > bytes;
    text.truncate(text.floor_char_boundary(bytes));
    is_longer
}

fn page_length(items: &[impl Serialize]) -> Result<usize, Failure> {
    let mut bytes = 0;
    for (index, item) in items.iter().enumerate() {
        bytes += serde_json::to_vec(item)?.len();
        if index == PAGE_ITEMS || (index > 0 && bytes > PAGE_BYTES) {
            return Ok(index);
        }
    }
    Ok(items.len())
}
