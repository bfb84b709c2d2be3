use std::path::{Path, PathBuf};

use serde_json::Value;
use state_file::{Name, decode, parse_json};

/// What Claude Code tells a `statusLine` command about the session.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Session {
    /// Its id.
    pub id: Option<Name>,
    /// The name of its model.
    pub model: Option<String>,
    /// Its project's directory.
    pub project_dir: PathBuf,
    /// Its transcript.
    pub transcript: Option<PathBuf>,
}

impl Session {
    /// Takes what it can from the command's standard input, which may be anything. Without a
    /// directory there, the project is `working_dir`.
    pub fn parse(json: &[u8], working_dir: &Path) -> Self {
        let json: Value = parse_json(&decode(json)).unwrap_or_default();
        let text = |pointer: &str| json.pointer(pointer)?.as_str().filter(|text| !text.is_empty());
        let dir = text("/workspace/project_dir").or_else(|| text("/workspace/current_dir"));
        Self {
            id: text("/session_id").and_then(|id| id.parse().ok()),
            model: text("/model/display_name").map(str::to_owned),
            project_dir: working_dir.join(dir.unwrap_or_default()),
            transcript: text("/transcript_path").map(|path| working_dir.join(path)),
        }
    }
}
