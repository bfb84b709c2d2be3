//! A tolerant view of a JSON object that a client wrote.
//!
//! A hook's input can hold a whole file or a tool's whole output. Only the members that this crate
//! reads are kept, as slices of the input, so the others cost no memory whatever their size.

use std::fmt;
use std::path::PathBuf;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use state_file::{JsonError, parse_json, replace_lone_surrogates};

/// Every key that is read, at any depth of any input.
#[rustfmt::skip]
const KEYS: &[&str] = &[
    // Hook events.
    "agent_id", "background_tasks", "cwd", "error", "hook_event_name", "last_assistant_message",
    "reason", "session_id", "source", "stop_hook_active", "tool_input", "tool_name", "tool_use_id",
    "transcript_path", "turn_id", "type",
    // The events that our plugin passes on from OpenCode.
    "args", "callID", "client", "data", "hook", "message", "metadata", "permission", "subcommand",
    "tool",
    // The inputs of tools.
    "filePath", "filepath", "patchText", "workdir",
    "command", "file_path", "notebook_path", "question", "questions", "url",
    // The status line's input.
    "current_dir", "display_name", "model", "project_dir", "workspace",
    // `codex exec --json`.
    "input_tokens", "item", "output_tokens", "usage",
    // Status files.
    "name", "pid", "pidDomain", "procStart", "sessionId", "status", "statusUpdatedAt",
    "tmux", "waitingFor",
    // Claude Code's file about a background job.
    "movedFromSessionId",
];

/// No list that is read has a use for more items than this.
const MAX_ITEMS: usize = 256;

/// A longer text counts as absent. Unescaping takes thrice its size, and no model writes so much.
const MAX_TEXT_BYTES: usize = 8 << 20;

/// No system takes a longer path.
pub(crate) const MAX_PATH_BYTES: usize = 4096;

#[derive(Default)]
pub(crate) struct Object<'a> {
    members: Vec<(&'static str, &'a RawValue)>,
}

impl<'a> Object<'a> {
    /// The member as a `T`. It is an error if it has another type; `null` counts as absent.
    pub(crate) fn strict<T: Deserialize<'a>>(&self, key: &str) -> Result<Option<T>, JsonError> {
        self.raw(key).map_or(Ok(None), |raw| parse_json(raw.get()))
    }

    /// The member, if it is a `T`.
    pub(crate) fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        self.strict(key).ok().flatten()
    }

    /// The member, if it is text and not empty.
    pub(crate) fn text(&self, key: &str) -> Option<String> {
        let json = Some(self.raw(key)?.get()).filter(|json| json.len() <= MAX_TEXT_BYTES)?;
        let text: String = parse_json(&replace_lone_surrogates(json)).ok()?;
        Some(text).filter(|text| !text.is_empty())
    }

    pub(crate) fn path(&self, key: &str) -> Option<PathBuf> {
        self.text(key).filter(|path| path.len() <= MAX_PATH_BYTES).map(PathBuf::from)
    }

    /// The member, or an empty object if it is none.
    pub(crate) fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    /// The first items of the member, if it is a list of objects.
    pub(crate) fn objects(&self, key: &str) -> Vec<Self> {
        self.get(key).map(|FirstItems(items)| items).unwrap_or_default()
    }

    pub(crate) fn is_null(&self, key: &str) -> bool {
        self.raw(key).is_some_and(|raw| raw.get() == "null")
    }

    fn raw(&self, key: &str) -> Option<&'a RawValue> {
        debug_assert!(KEYS.contains(&key), "{key} must be added to KEYS");
        self.members.iter().find(|(name, _)| *name == key).map(|(_, raw)| *raw)
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object::default())
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match KEYS.iter().find(|known| **known == key) {
                Some(known) => {
                    // Of two members with one name the last counts, as it does in JavaScript.
                    self.members.retain(|(name, _)| name != known);
                    self.members.push((known, map.next_value()?));
                }
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(self)
    }
}

#[derive(Default)]
struct FirstItems<'a>(Vec<Object<'a>>);

impl<'de> Deserialize<'de> for FirstItems<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(FirstItems::default())
    }
}

impl<'de> Visitor<'de> for FirstItems<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            if self.0.len() < MAX_ITEMS {
                self.0.push(item);
            }
        }
        Ok(self)
    }
}
