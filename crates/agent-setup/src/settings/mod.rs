//! The clients' settings files. Both clients list their hooks in the same shape:
//!
//! ```json
//! {"hooks": {"EVENT": [{"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}]}}
//! ```
//!
//! Here an item of an event's list is a *group*, and an item of a group's list a *handler*.

mod document;
mod hook;
mod scopes;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use state_file::{Reader, Writer, parse_json};

use crate::Error;
use document::{Document, Span};
pub(crate) use hook::Hook;
pub(crate) use scopes::Scopes;

/// One JSON settings file, with changes that are not saved yet.
///
/// Everything else in the file keeps its order, its layout and its very spelling.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    path: PathBuf,
    /// The file's text when it was read. `None` if there was no file.
    stored: Option<String>,
    document: Document,
}

/// Something that was added to a settings file. Keep it to [undo](Settings::undo) exactly that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Addition {
    /// The keys that lead to the value, or to the event's list.
    keys: Vec<String>,
    /// How many of the last `keys` had to be made.
    made: usize,
    what: Added,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Added {
    Hook { arguments: String },
    Value(Value),
}

const EMPTY: &str = "{}\n";

impl Addition {
    /// Whether both were made for the same hook, or the same value, in whatever form.
    pub(crate) fn is_for_same(&self, other: &Self) -> bool {
        self.keys == other.keys && (self.what == other.what || matches!(self.what, Added::Value(_)))
    }

    /// Stands for `newer`, and still knows what had to be made for this one.
    pub(crate) fn renew(&mut self, newer: Self) {
        *self = Self { made: self.made.max(newer.made), ..newer };
    }
}

impl Settings {
    /// Reads the file at `path`. One that is absent or blank has no settings. Creates nothing.
    pub(crate) fn read(path: impl Into<PathBuf>) -> Result<Self, Error> {
        let path = path.into();
        let stored = Reader::bulk().text(&path)?;
        let text = stored.as_deref().filter(|text| !matches!(text.trim(), "" | "null"));
        let text = text.unwrap_or(EMPTY).to_owned();
        if let Err(cause) = parse_json::<IgnoredAny>(&text) {
            return Err(state_file::Error::Json { path, cause }.into());
        }
        if !text.trim_start().starts_with('{') {
            return Err(Error::Settings { path, why: "it is not a JSON object".into() });
        }
        Ok(Self { path, stored, document: Document::new(text) })
    }

    /// The file.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it holds no setting.
    pub(crate) fn is_empty(&self) -> bool {
        self.document.find(&[""; 0]).is_none_or(|whole| self.document.children(&whole).is_empty())
    }

    /// The text that [`save`](Self::save) would write.
    pub(crate) fn text(&self) -> &str {
        self.document.text()
    }

    /// The value that these keys lead to, unless it is absent or `null`.
    pub(crate) fn get(&self, keys: &[&str]) -> Option<Value> {
        let span = self.document.find(keys)?;
        Some(self.document.value(&span)).filter(|value| !value.is_null())
    }

    /// Whether this file runs the hook whenever it should run, in whatever form.
    pub(crate) fn has_hook(&self, hook: &Hook) -> bool {
        hook.is_run_by(&self.groups(hook))
    }

    /// Adds the hook, whether or not it is there.
    pub(crate) fn add_hook(&mut self, hook: &Hook) -> Result<Addition, Error> {
        let keys = keys_of(hook);
        let (list, made) = self.create_path(&keys, &json!([]))?;
        self.document.append(&list, None, &hook.group());
        Ok(Addition { keys, made, what: Added::Hook { arguments: hook.arguments().into() } })
    }

    /// Sets the value that these keys lead to, unless there is one.
    pub(crate) fn add_value(
        &mut self,
        keys: &[&str],
        value: Value,
    ) -> Result<Option<Addition>, Error> {
        if self.get(keys).is_some() {
            return Ok(None);
        }
        let keys: Vec<String> = keys.iter().map(|key| (*key).to_owned()).collect();
        let (_, made) = self.create_path(&keys, &value)?;
        Ok(Some(Addition { keys, made, what: Added::Value(value) }))
    }

    /// Takes out an addition, and the objects and arrays that were made for it if they are now
    /// empty. Undo several in the reverse of their order. A value that somebody has changed since
    /// stays. Returns whether it was there.
    pub(crate) fn undo(&mut self, addition: &Addition) -> bool {
        let Addition { keys, made, what } = addition;
        let was_there = match what {
            Added::Hook { arguments } => self.remove_handler(keys, arguments),
            Added::Value(value) => {
                let is_ours = |span| self.document.value(&span) == *value;
                self.document.find(keys).is_some_and(is_ours) && self.remove_member(keys)
            }
        };
        self.remove_if_empty(keys, *made);
        was_there
    }

    /// Takes out `addition`, if that is this hook as an earlier release wrote it.
    pub(crate) fn remove_earlier_form(&mut self, hook: &Hook, addition: &Addition) {
        if addition.keys == keys_of(hook)
            && matches!(&addition.what, Added::Hook { arguments } if arguments == hook.arguments())
        {
            self.remove_handler(&addition.keys, hook.arguments());
        }
    }

    /// Takes out every handler that runs only this hook's command, and what that leaves empty.
    /// A command that does something else as well stays. Returns whether there was any.
    pub(crate) fn remove_hook(&mut self, hook: &Hook) -> bool {
        let keys = keys_of(hook);
        let mut was_there = false;
        while self.remove_handler(&keys, hook.arguments()) {
            was_there = true;
        }
        if was_there {
            self.remove_if_empty(&keys, keys.len());
        }
        was_there
    }

    /// Writes the file, through a symbolic link and keeping its mode, if anything has changed.
    pub(crate) fn save(&self) -> Result<(), Error> {
        if self.text() == self.stored.as_deref().unwrap_or(EMPTY) {
            return Ok(());
        }
        if Reader::bulk().text(&self.path)? != self.stored {
            return Err(self.unusable("another program changed it just now; try again".into()));
        }
        // Claude Code goes on to store the user's account in this file.
        let mode = if self.path.ends_with(".claude.json") { 0o600 } else { 0o666 };
        let writer = Writer::synced().mode(mode).create_parents(0o777);
        Ok(writer.edit(&self.path, self.text().as_bytes())?)
    }

    fn groups(&self, hook: &Hook) -> Vec<Value> {
        let list = self.document.find(&["hooks", &hook.event().to_string()]);
        let groups = list.map(|list| self.document.children(&list)).unwrap_or_default();
        groups.iter().map(|group| self.document.value(&group.span)).collect()
    }

    /// Follows `keys`, making the objects that are missing and, at the end, `last`. Returns where
    /// the last is, and how many members were made.
    fn create_path(&mut self, keys: &[String], last: &Value) -> Result<(Span, usize), Error> {
        let mut made = 0;
        let mut parent = self.document.find(&keys[..0]).unwrap_or_default();
        for (index, key) in keys.iter().enumerate() {
            let wanted = if index + 1 == keys.len() { last } else { &json!({}) };
            match self.document.member(&parent, key) {
                None => {
                    self.document.append(&parent, Some(key), wanted);
                    made += 1;
                }
                Some(span) if self.document.source(&span) == "null" => {
                    self.document.replace(span, &wanted.to_string());
                }
                Some(span) => {
                    let (opening, kind) =
                        if wanted.is_array() { ('[', "an array") } else { ('{', "an object") };
                    if !self.document.source(&span).starts_with(opening) {
                        let name = keys[..=index].join(".");
                        return Err(self.unusable(format!("\"{name}\" is not {kind}")));
                    }
                }
            }
            parent = self.document.find(&keys[..=index]).unwrap_or_default();
        }
        Ok((parent, made))
    }

    /// Removes the last handler that runs only `arguments`, with its group if it was alone there.
    fn remove_handler(&mut self, keys: &[String], arguments: &str) -> bool {
        let Some(list) = self.document.find(keys) else { return false };
        let groups = self.document.children(&list);
        for group in groups.iter().rev() {
            let Some(inner) = self.document.member(&group.span, "hooks") else { continue };
            let handlers = self.document.children(&inner);
            let is_ours = |span: &&Span| hook::runs_only(&self.document.value(span), arguments);
            let Some(ours) = handlers.iter().map(|it| &it.span).rfind(is_ours) else { continue };
            // Codex trusts a hook by its place in the list, and silently skips one that has moved.
            let holds_a_place = self.path.ends_with("hooks.json")
                && groups.last().is_some_and(|last| last.span != group.span);
            if handlers.len() == 1 && !holds_a_place {
                self.document.remove(&list, &group.span);
            } else {
                self.document.remove(&inner, ours);
            }
            return true;
        }
        false
    }

    /// Removes the last `levels` of the members that `keys` lead through, where they are empty.
    fn remove_if_empty(&mut self, keys: &[String], levels: usize) {
        for length in (1..=keys.len()).rev().take(levels) {
            let is_empty = |span| ["{}", "[]"].contains(&self.document.source(&span));
            if self.document.find(&keys[..length]).is_some_and(is_empty) {
                self.remove_member(&keys[..length]);
            }
        }
    }

    fn remove_member(&mut self, keys: &[String]) -> bool {
        let Some((_, parent_keys)) = keys.split_last() else { return false };
        let found = self.document.find(parent_keys).zip(self.document.find(keys));
        found.map(|(parent, member)| self.document.remove(&parent, &member)).is_some()
    }

    fn unusable(&self, why: String) -> Error {
        Error::Settings { path: self.path.clone(), why }
    }
}

fn keys_of(hook: &Hook) -> Vec<String> {
    vec!["hooks".to_owned(), hook.event().to_string()]
}
