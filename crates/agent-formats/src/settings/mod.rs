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

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use state_file::{Reader, Writer, parse_json};

use crate::Error;
use document::{Document, Span};
pub use hook::Hook;
pub use scopes::Scopes;

/// One JSON settings file, with changes that are not saved yet.
///
/// Everything else in the file keeps its order, its layout and its very spelling.
///
/// ```
/// use agent_formats::{EventKind, Hook, Settings};
///
/// let dir = tempfile::tempdir()?;
/// let path = dir.path().join("settings.json");
/// std::fs::write(&path, r#"{"model": "opus"}"#)?;
///
/// let mut settings = Settings::read(&path)?;
/// let addition = settings.add_hook(&Hook::new(EventKind::Stop, "hook stop"))?;
/// assert!(settings.text().contains("sidewire hook stop"));
///
/// settings.undo(&addition);
/// assert_eq!(settings.text(), r#"{"model": "opus"}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Settings {
    path: PathBuf,
    /// The file's text when it was read. `None` if there was no file.
    stored: Option<String>,
    document: Document,
}

/// Something that was added to a settings file. Keep it to [undo](Settings::undo) exactly that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addition {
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

impl Settings {
    /// Reads the file at `path`. One that is absent or blank has no settings. Creates nothing.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or does not hold a JSON object.
    pub fn read(path: impl Into<PathBuf>) -> Result<Self, Error> {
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
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether there was a file when it was read.
    pub fn exists(&self) -> bool {
        self.stored.is_some()
    }

    /// Whether it holds no setting.
    pub fn is_empty(&self) -> bool {
        self.document.find(&[""; 0]).is_none_or(|whole| self.document.children(&whole).is_empty())
    }

    /// The text that [`save`](Self::save) would write.
    pub fn text(&self) -> &str {
        self.document.text()
    }

    /// The value that these keys lead to, unless it is absent or `null`.
    pub fn get(&self, keys: &[&str]) -> Option<Value> {
        let span = self.document.find(keys)?;
        Some(self.document.value(&span)).filter(|value| !value.is_null())
    }

    /// Whether this file runs the hook whenever it should run, in whatever form.
    pub fn has_hook(&self, hook: &Hook) -> bool {
        hook.is_run_by(&self.groups(hook))
    }

    /// Adds the hook, whether or not it is there.
    ///
    /// # Errors
    ///
    /// [`Error::Settings`] if `hooks` is not an object, or the event's member is not an array.
    pub fn add_hook(&mut self, hook: &Hook) -> Result<Addition, Error> {
        let keys = vec!["hooks".to_owned(), hook.event().to_string()];
        let (list, made) = self.make_way(&keys, &json!([]))?;
        self.document.append(&list, None, &hook.group());
        Ok(Addition { keys, made, what: Added::Hook { arguments: hook.arguments().into() } })
    }

    /// Sets the value that these keys lead to, unless there is one.
    ///
    /// # Errors
    ///
    /// [`Error::Settings`] if something on the way is not an object.
    pub fn add_value(&mut self, keys: &[&str], value: Value) -> Result<Option<Addition>, Error> {
        if self.get(keys).is_some() {
            return Ok(None);
        }
        let keys: Vec<String> = keys.iter().map(|key| (*key).to_owned()).collect();
        let (_, made) = self.make_way(&keys, &value)?;
        Ok(Some(Addition { keys, made, what: Added::Value(value) }))
    }

    /// Takes out an addition, and the objects and arrays that were made for it if they are now
    /// empty. Undo several in the reverse of their order. A value that somebody has changed since
    /// stays. Returns whether it was there.
    pub fn undo(&mut self, addition: &Addition) -> bool {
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

    /// Takes out every handler that runs only this hook's command, and what that leaves empty.
    /// A command that does something else as well stays. Returns whether there was any.
    pub fn remove_hook(&mut self, hook: &Hook) -> bool {
        let keys = ["hooks".to_owned(), hook.event().to_string()];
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
    ///
    /// # Errors
    ///
    /// If it cannot be written, or another program has changed it since it was read.
    pub fn save(&self) -> Result<(), Error> {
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
    fn make_way(&mut self, keys: &[String], last: &Value) -> Result<(Span, usize), Error> {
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
        for group in self.document.children(&list).iter().rev() {
            let Some(inner) = self.document.member(&group.span, "hooks") else { continue };
            let handlers = self.document.children(&inner);
            let is_ours = |span: &&Span| hook::runs_only(&self.document.value(span), arguments);
            let Some(ours) = handlers.iter().map(|it| &it.span).rfind(is_ours) else { continue };
            if handlers.len() == 1 {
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
