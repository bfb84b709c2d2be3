//! What each client's command line looks like.

use std::ffi::OsStr;
use std::path::Path;
use std::str::FromStr;

use super::Undrivable;
use crate::{Client, claude, codex, opencode};

/// A client's options and habits. Each list has spaces between its words.
pub(crate) struct Grammar {
    /// The words that make it run headless. Claude Code has an option for that instead.
    pub(crate) subcommands: &'static str,
    /// What makes it print events.
    pub(crate) events: &'static str,
    /// The options without a value. One that we do not know is taken to have one.
    pub(crate) switches: &'static str,
    /// The options that take all the words up to the next option.
    pub(crate) lists: &'static str,
    /// What would give a job a session that is not its own, or hide the session from us.
    pub(crate) refused: &'static str,
    /// What keeps a session from being resumed.
    pub(crate) forgetful: &'static str,
    /// What makes it work in another directory than it is started in.
    pub(crate) moving: &'static str,
    /// Whether a session can go on in another directory than it began in.
    pub(crate) resumes_anywhere: bool,
    /// Whether it ends without a result at a tool that it may not use.
    pub(crate) stops_at_denial: bool,
}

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

impl FromStr for Client {
    type Err = Undrivable;

    fn from_str(name: &str) -> Result<Self, Undrivable> {
        let program = if name == "claude-code" { Some(Self::ClaudeCode) } else { Self::of(name) };
        program.ok_or(Undrivable::UnknownClient)
    }
}
