//! Claude Code's settings for a run without a model.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

use super::wait;

const CONFIG_DIR: &str = "/mnt/home/.claude";

/// Claude Code remembers an approved key by its last 20 characters, and this has no more.
const KEY: &str = "dummy-key-for-a-mock";

/// The prompt comes after this.
pub(super) const HEADLESS: &str =
    "claude --permission-mode manual --allowedTools=Bash,Write,mcp__sidewire -p";

/// `Write` is not allowed here, so that a scene can open a permission prompt with it.
pub(super) const TERMINAL: &str =
    "claude --permission-mode manual --allowedTools=Bash,mcp__sidewire";

pub(super) const ENVIRONMENT: [(&str, &str); 7] = [
    ("CLAUDE_CONFIG_DIR", CONFIG_DIR),
    ("ANTHROPIC_BASE_URL", super::mock::URL),
    ("ANTHROPIC_API_KEY", KEY),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
    ("DISABLE_TELEMETRY", "1"),
    ("DISABLE_ERROR_REPORTING", "1"),
];

/// Answers the questions of a first start, as a person who trusts `projects` would have.
pub(super) fn configure(projects: &[&Path]) -> Result<()> {
    let trusted =
        |dir: &&Path| (dir.display().to_string(), json!({"hasTrustDialogAccepted": true}));
    let state = json!({
        "hasCompletedOnboarding": true,
        "customApiKeyResponses": {"approved": [KEY], "rejected": []},
        "projects": projects.iter().map(trusted).collect::<Map<_, _>>(),
    });
    fs::create_dir_all(CONFIG_DIR)?;
    Ok(fs::write(Path::new(CONFIG_DIR).join(".claude.json"), state.to_string())?)
}

/// The Claude Code whose status file names this tmux pane.
pub(super) fn pid_in_pane(pane: &str) -> Result<Option<u32>> {
    let files = fs::read_dir(Path::new(CONFIG_DIR).join("sessions")).into_iter().flatten();
    for file in files {
        let status = read_status(&file?.path());
        if status["tmux"].as_str().is_some_and(|place| place.ends_with(pane)) {
            return Ok(serde_json::from_value(status["pid"].clone())?);
        }
    }
    Ok(None)
}

/// A text in the status file of a running Claude Code.
pub(super) fn status_field(pid: u32, key: &str) -> Result<String> {
    let path = Path::new(CONFIG_DIR).join(format!("sessions/{pid}.json"));
    wait::value(&format!("{key} in {}", path.display()), || {
        Ok(read_status(&path)[key].as_str().map(str::to_owned))
    })
}

/// Null while the file is absent or half-written.
fn read_status(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}
