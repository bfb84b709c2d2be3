//! Panes of the isolation's own tmux server.

use std::process::Command;

use anyhow::{Result, ensure};

/// Prints every screen, to show what a failed scene was looking at.
pub(super) fn print_all() {
    let panes = tmux(&["list-panes", "-a", "-F", "#{pane_id}"]).unwrap_or_default();
    for id in panes.lines() {
        let screen = tmux(&["capture-pane", "-p", "-t", id]).unwrap_or_default();
        println!("  the screen of pane {id}:");
        for line in screen.lines().filter(|line| !line.is_empty()) {
            println!("  | {line}");
        }
    }
}

fn tmux(args: &[&str]) -> Result<String> {
    let output = Command::new("tmux").args(["-u", "-f", "/dev/null"]).args(args).output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "tmux {}: {stderr}", args.join(" "));
    Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
