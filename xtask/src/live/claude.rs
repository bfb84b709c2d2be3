//! Claude Code's settings for a run without a model.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, json};

const CONFIG_DIR: &str = "/mnt/home/.claude";

/// Claude Code remembers an approved key by its last 20 characters, and this has no more.
const KEY: &str = "dummy-key-for-a-mock";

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
