//! OpenCode's settings for a run without a model.

use std::fs;

use anyhow::Result;
use serde_json::json;

use super::mock;

const CONFIG_DIR: &str = "/mnt/home/.config/opencode";

/// What its screen shows during a turn.
pub(super) const BUSY: &str = "esc interrupt";

/// The last keeps it from waiting for npm, which it calls when there is any plugin.
pub(super) const ENVIRONMENT: [(&str, &str); 4] = [
    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
    ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
    ("npm_config_offline", "true"),
];

/// Points OpenCode at the mock. It asks before `rm`, so that a scene can open a permission prompt.
pub(super) fn configure() -> Result<()> {
    let options = json!({"baseURL": format!("{}/v1", mock::URL), "apiKey": "dummy-key-for-a-mock"});
    let provider =
        json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"m": {}}});
    let config = json!({
        "model": "mock/m", "share": "disabled", "provider": {"mock": provider},
        "permission": {"bash": {"*": "allow", "rm *": "ask"}},
    });
    fs::create_dir_all(CONFIG_DIR)?;
    Ok(fs::write(format!("{CONFIG_DIR}/opencode.json"), config.to_string())?)
}
