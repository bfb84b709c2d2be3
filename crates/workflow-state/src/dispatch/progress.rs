use std::fmt;
use std::path::Path;

use agent_formats::codex::ExecEvent;
use serde::{Deserialize, Serialize};
use state_file::{Reader, Writer, printable};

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
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        Ok(Writer::unsynced().create_parents(0o777).edit(path, self.to_string().as_bytes())?)
    }

    /// Takes account of a line, which need not be an event.
    pub(super) fn count(&mut self, line: &[u8]) {
        let Some(event) = ExecEvent::parse(line) else { return };
        let progress = &mut self.progress;
        let activity = match event {
            ExecEvent::TurnStarted => {
                progress.turns += 1;
                "thinking"
            }
            ExecEvent::CommandStarted => "running command",
            ExecEvent::CommandCompleted => {
                progress.commands += 1;
                return;
            }
            ExecEvent::Message => {
                progress.messages += 1;
                "writing"
            }
            ExecEvent::TurnCompleted { input_tokens, output_tokens } => {
                self.input_tokens = self.input_tokens.saturating_add(input_tokens);
                self.output_tokens = self.output_tokens.saturating_add(output_tokens);
                "thinking"
            }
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
