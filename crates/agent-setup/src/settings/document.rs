//! Edits of JSON text that leave every other byte as it was.
//!
//! A settings file belongs to a person. Parsing it and writing it out again would change its
//! layout, its escapes and its large numbers, so values are spliced into the text. Removing what
//! was added gives back the original text, which `jsonc-parser` does not do: it spreads an object
//! of one line over several.

use std::fmt;
use std::ops::Range;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// Valid JSON text.
#[derive(Clone, Debug)]
pub(super) struct Document {
    text: String,
}

/// Where a value is in the text. Any edit makes it stale.
pub(super) type Span = Range<usize>;

/// A member of an object, or an item of an array.
pub(super) struct Child {
    key: Option<String>,
    pub(super) span: Span,
}

impl Document {
    pub(super) fn new(valid_json: String) -> Self {
        Self { text: valid_json }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn source(&self, span: &Span) -> &str {
        &self.text[span.clone()]
    }

    /// The value, or `null` if it holds something that `Value` cannot, such as `1e400`.
    pub(super) fn value(&self, span: &Span) -> Value {
        state_file::parse_json(self.source(span)).unwrap_or_default()
    }

    /// The value that these keys lead to. No keys lead to the whole document.
    pub(super) fn find(&self, keys: &[impl AsRef<str>]) -> Option<Span> {
        let whole = self.text.len() - self.text.trim_start().len()..self.text.trim_end().len();
        keys.iter().try_fold(whole, |parent, key| self.member(&parent, key.as_ref()))
    }

    /// Of two members with one name the last counts, as it does for the clients.
    pub(super) fn member(&self, object: &Span, key: &str) -> Option<Span> {
        let mut members = self.children(object).into_iter();
        members.rfind(|child| child.key.as_deref() == Some(key)).map(|child| child.span)
    }

    pub(super) fn children(&self, parent: &Span) -> Vec<Child> {
        let Children(children) = serde_json::from_str(self.source(parent)).unwrap_or_default();
        let child = |(key, raw): (Option<String>, &RawValue)| {
            // The raw value is a slice of our text, so its address gives its place.
            let start = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
            Child { key, span: start..start + raw.get().len() }
        };
        children.into_iter().map(child).collect()
    }

    pub(super) fn replace(&mut self, span: Span, json: &str) {
        self.text.replace_range(span, json);
    }

    /// Adds a last member to an object or, without a key, a last item to an array.
    pub(super) fn append(&mut self, parent: &Span, key: Option<&str>, value: &Value) {
        let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
        let last = self.children(parent).pop();
        let is_on_one_line = match &last {
            Some(_) => !self.source(parent).contains('\n'),
            None => !self.text.trim().contains('\n') && self.text.trim() != self.source(parent),
        };
        let (entry, closing) = if is_on_one_line {
            (format!("{key}{value}"), String::new())
        } else {
            let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
            let margin = format!("{newline}{}", self.indentation_at(parent.start));
            (self.indented(&format!("{key}{value:#}"), &margin), margin)
        };
        match last {
            Some(last) => self.text.insert_str(last.span.end, &format!(",{entry}")),
            None => self.replace(parent.start + 1..parent.end - 1, &(entry + &closing)),
        }
    }

    /// Removes the child of `parent` whose value is at `child`, with its key and its comma.
    pub(super) fn remove(&mut self, parent: &Span, child: &Span) {
        let siblings = self.children(parent);
        let Some(index) = siblings.iter().position(|sibling| sibling.span == *child) else {
            return;
        };
        let removed = match (index, siblings.len()) {
            (_, 1) => parent.start + 1..parent.end - 1,
            (0, _) => self.next_token(parent.start + 1)..self.next_token(child.end),
            _ => siblings[index - 1].span.end..child.end,
        };
        self.replace(removed, "");
    }

    /// Where the next key or value starts.
    fn next_token(&self, from: usize) -> usize {
        let rest = self.text[from..].trim_start_matches([',', ' ', '\t', '\r', '\n']);
        self.text.len() - rest.len()
    }

    fn indentation_at(&self, position: usize) -> &str {
        let line = self.text[..position].rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start().len()]
    }

    /// Puts each line of pretty JSON one level inside `margin`, in the document's own indentation.
    fn indented(&self, pretty: &str, margin: &str) -> String {
        let first_key = self.text.find('"').unwrap_or(0);
        let level = Some(self.indentation_at(first_key)).filter(|level| !level.is_empty());
        let level = level.unwrap_or("  ");
        let indent = |line: &str| {
            let content = line.trim_start_matches(' ');
            let depth = 1 + (line.len() - content.len()) / 2;
            format!("{margin}{}{content}", level.repeat(depth))
        };
        pretty.lines().map(indent).collect()
    }
}

#[derive(Default)]
struct Children<'a>(Vec<(Option<String>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Children<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Children::default())
    }
}

impl<'de> Visitor<'de> for Children<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        // A key is read raw so that one with half a surrogate pair does not hide the others.
        while let Some((key, value)) = map.next_entry::<&RawValue, _>()? {
            self.0.push((serde_json::from_str(key.get()).ok(), value));
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            self.0.push((None, item));
        }
        Ok(self)
    }
}
