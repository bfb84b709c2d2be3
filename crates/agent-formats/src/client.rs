use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use state_file::Env;

/// A program that runs a coding agent. Displays as `claude-code` or `codex`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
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
        let (variable, in_home) = match self {
            Self::ClaudeCode => ("CLAUDE_CONFIG_DIR", ".claude"),
            Self::Codex => ("CODEX_HOME", ".codex"),
        };
        env.path(variable).or_else(|| Some(env.path("HOME")?.join(in_home)))
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
