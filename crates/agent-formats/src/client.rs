use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use state_file::Env;

use crate::{claude, codex};

/// A program that runs a coding agent. Displays as `claude-code` or `codex`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    /// Anthropic's Claude Code.
    #[default]
    ClaudeCode,
    /// OpenAI's Codex.
    Codex,
}

impl Client {
    /// Every client that this crate knows.
    pub const ALL: &[Self] = &[Self::ClaudeCode, Self::Codex];

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
        }
    }

    /// The command that starts it.
    pub fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
        }
    }

    /// Where it keeps the user's own files: `$CLAUDE_CONFIG_DIR` or `~/.claude`, and `$CODEX_HOME`
    /// or `~/.codex`.
    pub fn config_dir(self, env: &Env) -> Option<PathBuf> {
        match self {
            Self::ClaudeCode => claude::config_dir(env),
            Self::Codex => codex::config_dir(env),
        }
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
