//! Panes of the isolation's own tmux server.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::wait;

pub(super) struct Pane {
    /// Such as `%1`.
    pub(super) id: String,
    /// The process that the pane was opened with.
    pub(super) pid: u32,
}

impl Pane {
    /// Runs a shell line in a new session.
    pub(super) fn open(dir: &Path, line: &str) -> Result<Self> {
        let dir = dir.to_string_lossy();
        let id = tmux(&["new-session", "-dPF#{pane_id}", "-x120", "-y40", "-c", &dir, line])?;
        let pid = tmux(&["display-message", "-p", "-t", &id, "#{pane_pid}"])?.parse()?;
        Ok(Self { id, pid })
    }

    pub(super) fn shows(&self, text: &str) -> Result<bool> {
        Ok(screen_of(&self.id)?.contains(text))
    }

    pub(super) fn await_text(&self, text: &str) -> Result<()> {
        wait::until(&format!("{text:?} in pane {}", self.id), || self.shows(text))
    }

    /// Types `text` without Enter, and waits until it shows.
    pub(super) fn type_text(&self, text: &str) -> Result<()> {
        // Codex takes fast keys for a paste, and an Enter soon after them for a part of it.
        // A real paste has a marked end.
        tmux(&["set-buffer", "-b", "live", "--", text])?;
        tmux(&["paste-buffer", "-dp", "-b", "live", "-t", &self.id])?;
        self.await_text(text)
    }

    /// Presses a key, by the name that tmux has for it.
    pub(super) fn press(&self, key: &str) -> Result<()> {
        tmux(&["send-keys", "-t", &self.id, key]).map(drop)
    }

    pub(super) fn submit(&self, text: &str) -> Result<()> {
        self.type_text(text)?;
        self.press("Enter")
    }
}

pub(super) fn socket() -> Result<String> {
    tmux(&["display-message", "-p", "#{socket_path}"])
}

/// Prints every screen, to show what a failed scene was looking at.
pub(super) fn print_all() {
    let panes = tmux(&["list-panes", "-a", "-F", "#{pane_id}"]).unwrap_or_default();
    for id in panes.lines() {
        println!("  the screen of pane {id}:");
        for line in screen_of(id).unwrap_or_default().lines().filter(|line| !line.is_empty()) {
            println!("  | {line}");
        }
    }
}

fn screen_of(id: &str) -> Result<String> {
    tmux(&["capture-pane", "-p", "-t", id])
}

fn tmux(args: &[&str]) -> Result<String> {
    let output = Command::new("tmux").args(["-u", "-f", "/dev/null"]).args(args).output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "tmux {}: {stderr}", args.join(" "));
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
