//! What differs between the clients when they run headless.

use std::ffi::OsStr;
use std::path::Path;

use super::grammar::Grammar;
use crate::{Client, claude, codex, opencode};

impl Client {
    /// The client that a command's first word names, if any.
    pub fn of(command: impl AsRef<OsStr>) -> Option<Self> {
        let name = Path::new(&command).file_name()?;
        Self::ALL.iter().copied().find(|it| name == it.program())
    }

    /// Whether it reports what its tokens cost.
    pub fn gives_price(self) -> bool {
        self != Self::Codex
    }

    /// Whether a session can go on in another directory than it began in.
    pub fn resumes_in_any_directory(self) -> bool {
        self.grammar().resumes_anywhere
    }

    /// The words with which a person goes on with a session, in a terminal.
    pub fn resume_by_hand(self, session: &str) -> [&str; 3] {
        match self {
            Self::ClaudeCode => ["claude", "--resume", session],
            Self::Codex => ["codex", "resume", session],
            Self::OpenCode => ["opencode", "--session", session],
        }
    }

    /// What a person does when it is logged out.
    pub fn login_command(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude auth login",
            Self::Codex => "codex login",
            Self::OpenCode => "opencode auth login",
        }
    }

    pub(crate) fn grammar(self) -> Grammar {
        match self {
            Self::ClaudeCode => claude::headless::GRAMMAR,
            Self::Codex => codex::headless::GRAMMAR,
            Self::OpenCode => opencode::headless::GRAMMAR,
        }
    }
}
