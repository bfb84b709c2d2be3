use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use state_file::{Reader, parse_json};

use crate::stored::WRITER;
use crate::{Error, Project};

/// Each event of Claude Code that we need, with the arguments that handle it.
const HOOKS: [(&str, &str); 2] = [("Stop", "hook stop"), ("SessionStart", "hook session-start")];

/// A project's `.claude/settings.json`, and what it would be with our hooks in it.
///
/// Everything else keeps its order and its very spelling, large numbers and escapes included.
#[derive(Debug)]
pub struct HookSettings {
    path: PathBuf,
    missing: Vec<&'static str>,
    merged: String,
}

/// JSON that is taken apart only along the way to our hooks.
#[derive(Serialize)]
#[serde(untagged)]
enum Node {
    Kept(Box<RawValue>),
    Object(IndexMap<String, Node>),
    Array(Vec<Node>),
    New(Value),
}

impl HookSettings {
    /// Reads the settings, which need not exist. Creates nothing.
    pub fn read(project: &Project) -> Result<Self, Error> {
        let path = project.root().join(".claude/settings.json");
        let text = Reader::record().text(&path)?.filter(|text| !text.trim().is_empty());
        let text = text.unwrap_or_else(|| "{}".into());
        let whole = parse_json(&text)
            .map_err(|cause| state_file::Error::Json { path: path.clone(), cause })?;
        match merge(Node::Kept(whole)) {
            Ok((missing, _)) if missing.is_empty() => Ok(Self { path, missing, merged: text }),
            Ok((missing, merged)) => {
                let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
                let merged = merged.lines().flat_map(|line| [line, newline]).collect();
                Ok(Self { path, missing, merged })
            }
            Err(why) => Err(Error::Settings { path, why }),
        }
    }

    /// The settings file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The events, of `Stop` and `SessionStart`, that had no hook of ours.
    pub fn missing(&self) -> &[&'static str] {
        &self.missing
    }

    /// The text of the file with both hooks in it.
    pub fn merged(&self) -> &str {
        &self.merged
    }

    /// Writes that text, through a symbolic link and keeping the mode, unless nothing is missing.
    pub fn install(&self) -> Result<(), Error> {
        if !self.missing.is_empty() {
            WRITER.edit(&self.path, self.merged.as_bytes())?;
        }
        Ok(())
    }
}

fn merge(settings: Node) -> Result<(Vec<&'static str>, String), String> {
    let mut settings = object(Some(&settings)).ok_or("it is not a JSON object")?;
    let mut hooks = object(settings.get("hooks")).ok_or("\"hooks\" is not an object")?;
    let mut missing = Vec::new();
    for (event, arguments) in HOOKS {
        let groups: Vec<Box<RawValue>> =
            open(hooks.get(event)).ok_or_else(|| format!("\"hooks.{event}\" is not an array"))?;
        if groups.iter().any(|group| runs(group, arguments)) {
            continue;
        }
        let ours =
            json!({"hooks": [{"type": "command", "command": format!("sidewire {arguments}")}]});
        let groups = groups.into_iter().map(Node::Kept).chain([Node::New(ours)]);
        hooks.insert(event.into(), Node::Array(groups.collect()));
        missing.push(event);
    }
    settings.insert("hooks".into(), Node::Object(hooks));
    let merged = serde_json::to_string_pretty(&settings).map_err(|error| error.to_string())?;
    Ok((missing, merged))
}

/// One level of a value. An absent or null one is empty, and one of another type is `None`.
fn open<T: DeserializeOwned + Default>(node: Option<&Node>) -> Option<T> {
    match node {
        Some(Node::Kept(raw)) => {
            parse_json::<Option<T>>(raw.get()).ok().map(Option::unwrap_or_default)
        }
        _ => Some(T::default()),
    }
}

fn object(node: Option<&Node>) -> Option<IndexMap<String, Node>> {
    let members: IndexMap<String, Box<RawValue>> = open(node)?;
    Some(members.into_iter().map(|(key, raw)| (key, Node::Kept(raw))).collect())
}

/// Whether a group of hooks runs us with these arguments, under whatever path or wrapper.
fn runs(group: &RawValue, arguments: &str) -> bool {
    let group: Value = parse_json(group.get()).unwrap_or_default();
    let hooks = group["hooks"].as_array().into_iter().flatten();
    hooks.filter_map(|hook| hook["command"].as_str()).any(|command| {
        command.split_once("sidewire").is_some_and(|(_, rest)| rest.contains(arguments))
    })
}
