//! What the model does, step by step.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::live::isolation;

/// The word in a prompt that comes before the name of a script.
pub(super) const MARKER: &str = "play:";

/// One answer of the model.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::live) enum Step {
    /// Ends the turn with this text.
    Say(String),
    /// Fails the turn, with status 400 and this message.
    Fail(String),
    /// Runs a shell command.
    Run(String),
    /// Creates a file with the client's editing tool.
    Write { path: String, text: String },
    /// Calls a tool of the client's own.
    Call { tool: String, input: Value },
    /// Calls a tool of the MCP server named `sidewire`.
    Mcp { tool: String, input: Value },
}

/// A file in `$SCRIPTS` with a [`Step`] on each line, as JSON. It may grow while it is played.
pub(in crate::live) struct Script {
    name: String,
}

impl Step {
    pub(in crate::live) fn say(text: &str) -> Self {
        Self::Say(text.to_owned())
    }

    fn ends_turn(&self) -> bool {
        matches!(self, Self::Say(_) | Self::Fail(_))
    }
}

impl Script {
    pub(in crate::live) fn named(name: &str) -> Self {
        Self { name: name.to_owned() }
    }

    pub(in crate::live) fn name(&self) -> &str {
        &self.name
    }

    /// The prompt that makes the model play this script.
    pub(in crate::live) fn prompt(&self) -> String {
        format!("{MARKER}{}", self.name)
    }

    pub(in crate::live) fn push(&self, step: &Step) -> Result<()> {
        self.push_all(std::slice::from_ref(step))
    }

    /// Adds steps in one write, so that the model does not take a turn's end for the script's.
    pub(in crate::live) fn push_all(&self, steps: &[Step]) -> Result<()> {
        let lines = steps.iter().map(|step| Ok(serde_json::to_string(step)? + "\n"));
        let mut file = File::options().create(true).append(true).open(self.path())?;
        Ok(file.write_all(lines.collect::<Result<String>>()?.as_bytes())?)
    }

    /// Has the first request for the step at `index` meet a usage limit.
    pub(in crate::live) fn limit_at(&self, index: usize) -> Result<()> {
        Ok(fs::write(self.limit_path(index), "")?)
    }

    pub(super) fn take_limit(&self, index: usize) -> bool {
        fs::remove_file(self.limit_path(index)).is_ok()
    }

    fn limit_path(&self, index: usize) -> PathBuf {
        self.path().with_extension(format!("limit-{index}"))
    }

    /// The step at `index`. While the script has none and has not ended its turn, the model is
    /// still thinking, and this waits. After the script's end it says "ok".
    pub(super) fn await_step(&self, index: usize) -> Result<Step> {
        loop {
            let steps = self.steps()?;
            if let Some(step) = steps.get(index) {
                return Ok(step.clone());
            }
            if steps.last().is_some_and(Step::ends_turn) {
                return Ok(Step::say("ok"));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn steps(&self) -> Result<Vec<Step>> {
        let text = fs::read_to_string(self.path()).unwrap_or_default();
        let whole_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let parse = |line| {
            serde_json::from_str(line).with_context(|| format!("script {}: {line}", self.name))
        };
        whole_lines.map(parse).collect()
    }

    fn path(&self) -> PathBuf {
        isolation::path("scripts").join(&self.name)
    }
}
