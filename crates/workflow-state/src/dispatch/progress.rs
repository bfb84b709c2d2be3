use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use state_file::{Reader, Writer, parse_json, printable};

use crate::Error;
use crate::files::or_default;

/// What a dispatched agent is doing, as its files have it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// What the dispatch is called.
    pub name: String,
    /// Where the agent works.
    #[serde(default)]
    pub workdir: String,
    /// When it started, in Unix seconds.
    #[serde(default)]
    pub started: u64,
    /// `starting`, `thinking`, `running command` or `writing`; from the shell, `done` too.
    #[serde(default, deserialize_with = "or_default")]
    pub activity: String,
    /// The turns that it has begun.
    #[serde(default)]
    pub turns: u64,
    /// The commands that it has completed.
    #[serde(default)]
    pub commands: u64,
    /// The messages that it has written.
    #[serde(default)]
    pub messages: u64,
}

/// What a dispatch came to. It displays as the four lines of a summary file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Its last progress.
    pub progress: Progress,
    /// How long it took.
    pub seconds: u64,
    /// The tokens that all its turns read.
    pub input_tokens: u64,
    /// The tokens that they wrote.
    pub output_tokens: u64,
}

/// What we need of a line of `codex exec --json`.
#[derive(Deserialize)]
struct Event {
    r#type: String,
    #[serde(default, deserialize_with = "or_default")]
    item: Item,
    #[serde(default, deserialize_with = "or_default")]
    usage: Usage,
}

#[derive(Default, Deserialize)]
struct Item {
    r#type: Option<String>,
}

#[derive(Default, Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Summary {
    /// Checks, before a dispatch starts, that [`save`](Self::save) would replace nobody's work.
    ///
    /// # Errors
    ///
    /// [`Error::NotSummary`], if the file holds anything but an earlier summary.
    pub fn check_replaceable(path: &Path) -> Result<(), Error> {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        match Reader::record().read(&real)? {
            Some(file) if !file.bytes.is_empty() && !file.bytes.starts_with(b"Dispatch: ") => {
                Err(Error::NotSummary(path.to_owned()))
            }
            _ => Ok(()),
        }
    }

    /// Replaces the file at `path` with the four lines.
    ///
    /// # Errors
    ///
    /// If it cannot be written.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        Ok(Writer::unsynced().create_parents(0o777).edit(path, self.to_string().as_bytes())?)
    }

    /// Takes account of a line, which need not be an event.
    pub(super) fn count(&mut self, line: &[u8]) {
        let line = String::from_utf8_lossy(line);
        let event = parse_json(line.trim_start_matches('\u{feff}'));
        let Ok(Event { r#type: kind, item, usage }) = event else { return };
        let progress = &mut self.progress;
        let activity = match (kind.as_str(), item.r#type.as_deref()) {
            ("turn.started", _) => {
                progress.turns += 1;
                "thinking"
            }
            ("item.started", Some("command_execution")) => "running command",
            ("item.completed", Some("command_execution")) => {
                progress.commands += 1;
                return;
            }
            ("item.completed", Some("agent_message")) => {
                progress.messages += 1;
                "writing"
            }
            ("turn.completed", _) => {
                let add = |sum: u64, more: Option<u64>| sum.saturating_add(more.unwrap_or(0));
                self.input_tokens = add(self.input_tokens, usage.input_tokens);
                self.output_tokens = add(self.output_tokens, usage.output_tokens);
                "thinking"
            }
            _ => return,
        };
        activity.clone_into(&mut progress.activity);
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Progress { name, turns, commands, messages, .. } = &self.progress;
        writeln!(f, "Dispatch: {}", printable(name))?;
        writeln!(f, "Duration: {}m {}s", self.seconds / 60, self.seconds % 60)?;
        writeln!(f, "Turns: {turns} | Commands: {commands} | Messages: {messages}")?;
        writeln!(f, "Tokens: {} in / {} out", self.input_tokens, self.output_tokens)
    }
}
