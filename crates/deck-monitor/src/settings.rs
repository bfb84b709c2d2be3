use std::path::{Path, PathBuf};

use agent_formats::{Client, EventKind, Hook, Scopes, Settings};

use crate::stored::WRITER;
use crate::{Error, Project};

/// Each event of Claude Code that decks need, with its name and the arguments that handle it.
const HOOKS: [(EventKind, &str, &str); 2] = [
    (EventKind::Stop, "Stop", "hook stop"),
    (EventKind::SessionStart, "SessionStart", "hook session-start"),
];

/// A project's `.claude/settings.json`, and what it would be with the decks' hooks in it.
///
/// Everything else keeps its order and its very spelling, large numbers and escapes included.
#[derive(Debug)]
pub struct HookSettings {
    path: PathBuf,
    merged: String,
    missing: Vec<&'static str>,
}

impl HookSettings {
    /// Reads the settings, which need not exist. Creates nothing.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is not JSON, or has no place for a hook.
    pub fn read(project: &Project) -> Result<Self, Error> {
        let base = project.settings_base();
        let mut settings = Settings::read(base.join(".claude/settings.json"))?;
        let scopes = Scopes::read(Client::ClaudeCode, project.env(), project.repo().root(), base);
        let mut missing = Vec::new();
        for (event, name, arguments) in HOOKS {
            let hook = Hook::new(event, arguments);
            if !scopes.has_hook(&hook) && !scopes.has_hook(&Hook::new(event, "hook event")) {
                settings.add_hook(&hook)?;
                missing.push(name);
            }
        }
        let mut merged = settings.text().to_owned();
        if !missing.is_empty() && !merged.ends_with('\n') {
            merged += if merged.contains("\r\n") { "\r\n" } else { "\n" };
        }
        Ok(Self { path: settings.path().to_owned(), merged, missing })
    }

    /// The settings file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The events, of `Stop` and `SessionStart`, that have no hook of ours in any settings that
    /// Claude Code reads here.
    pub fn missing(&self) -> &[&'static str] {
        &self.missing
    }

    /// The text of the file with the missing hooks in it.
    pub fn merged(&self) -> &str {
        &self.merged
    }

    /// Writes that text, through a symbolic link and keeping the mode, unless nothing is missing.
    ///
    /// # Errors
    ///
    /// If the file cannot be written.
    pub fn install(&self) -> Result<(), Error> {
        if !self.missing.is_empty() {
            WRITER.edit(&self.path, self.merged.as_bytes())?;
        }
        Ok(())
    }
}
