use std::fmt;
use std::path::PathBuf;

use liveness::{Life, Process};
use serde::{Deserialize, Serialize};
use state_file::Env;

use crate::{claude, codex, opencode};

/// A program that runs a coding agent. Displays as `claude-code`, `codex` or `opencode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Client {
    /// Anthropic's Claude Code.
    #[default]
    ClaudeCode,
    /// OpenAI's Codex.
    Codex,
    /// OpenCode.
    #[serde(rename = "opencode")]
    OpenCode,
}

impl Client {
    /// Every client that this crate knows.
    pub const ALL: &[Self] = &[Self::ClaudeCode, Self::Codex, Self::OpenCode];

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::OpenCode => "OpenCode",
        }
    }

    /// The command that starts it.
    pub fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
        }
    }

    /// Where it keeps the user's own files, such as `$CODEX_HOME` or `~/.codex`.
    pub fn config_dir(self, env: &Env) -> Option<PathBuf> {
        match self {
            Self::ClaudeCode => claude::config_dir(env),
            Self::Codex => codex::config_dir(env),
            Self::OpenCode => opencode::config_dir(env),
        }
    }

    /// The variable in which the commands that it runs find their session.
    pub fn session_variable(self) -> &'static str {
        match self {
            Self::ClaudeCode => "CLAUDE_CODE_SESSION_ID",
            Self::Codex => "CODEX_THREAD_ID",
            Self::OpenCode => "OPENCODE_SESSION_ID",
        }
    }

    /// Whether an ancestor of the command that has `env` is this client.
    pub fn is_process(self, ancestor: &Process, env: &Env) -> bool {
        match self {
            Self::ClaudeCode => claude::pid(env) == Some(ancestor.pid()),
            Self::Codex => codex::is_client(ancestor),
            Self::OpenCode => opencode::pid(env) == Some(ancestor.pid()),
        }
    }

    /// Whether this process of the client runs the sessions of several agents. Codex by default
    /// starts such a server, with no terminal and the environment of its first window.
    pub fn is_server(self, process: &Process) -> bool {
        self != Self::ClaudeCode && process.foreground().is_none() && process.life() == Life::Alive
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
