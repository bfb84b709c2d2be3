//! Codex's settings for a run without a model.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::mock;
use crate::lab::Started;

const HOME: &str = "/mnt/home/.codex";
const CONFIG: &str = "/mnt/home/.codex/config.toml";

/// The prompt comes after this.
pub(super) const HEADLESS: &str = "codex exec --json";

/// With the model of the settings, the terminal interface would open with an offer to upgrade.
pub(super) const TERMINAL: &str = "codex --model gpt-6.2-sol --ask-for-approval on-request";

pub(super) const PLAN_DIALOG: &str = "Yes, implement this plan";

pub(super) const ENVIRONMENT: [(&str, &str); 2] =
    [("CODEX_HOME", HOME), ("MOCK_API_KEY", "dummy-key-for-a-mock")];

/// Points Codex at the mock, with its sandbox on, for a person who trusts `projects`.
pub(super) fn configure(projects: &[&Path]) -> Result<()> {
    fs::create_dir_all(HOME)?;
    let mut config = File::create(CONFIG)?;
    write!(config, include_str!("codex.toml"), url = mock::URL)?;
    for dir in projects {
        writeln!(config, "\n[projects.\"{}\"]\ntrust_level = \"trusted\"", dir.display())?;
    }
    Ok(())
}

/// Trusts the hooks that Codex finds from the working directory, as a person would in `/hooks`.
pub(super) fn trust_hooks() -> Result<()> {
    let listing = list_hooks()?;
    let hooks = listing["result"]["data"][0]["hooks"].as_array();
    let hooks = hooks.with_context(|| format!("Codex listed its hooks as {listing}"))?;
    ensure!(!hooks.is_empty(), "Codex finds no hook: {listing}");

    let mut config = File::options().append(true).open(CONFIG)?;
    for hook in hooks.iter().filter(|hook| hook["trustStatus"] == "untrusted") {
        // These two strings are spelled the same in JSON and in TOML.
        let (key, hash) = (&hook["key"], &hook["currentHash"]);
        writeln!(config, "\n[hooks.state.{key}]\ntrusted_hash = {hash}")?;
    }
    Ok(())
}

fn list_hooks() -> Result<Value> {
    let mut codex = Command::new("codex");
    codex.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = Started(codex.spawn()?);
    let mut stdin = server.0.stdin.take().context("no stdin")?;
    let stdout = server.0.stdout.take().context("no stdout")?;

    let client = json!({"clientInfo": {"name": "live", "version": "0"}});
    let dirs = json!({"cwds": [std::env::current_dir()?]});
    writeln!(stdin, "{}", json!({"id": 1, "method": "initialize", "params": client}))?;
    writeln!(stdin, "{}", json!({"method": "initialized"}))?;
    writeln!(stdin, "{}", json!({"id": 2, "method": "hooks/list", "params": dirs}))?;
    for line in BufReader::new(stdout).lines() {
        let message: Value = serde_json::from_str(&line?)?;
        if message["id"] == 2 {
            return Ok(message);
        }
    }
    bail!("codex app-server ended without listing its hooks")
}
