use std::path::{Path, PathBuf};

use serde::Deserialize;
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

/// The fields that we read, each of any type. The others are skipped, and cost no memory.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    session_id: Value,
    model: Value,
    workspace: Value,
    transcript_path: Value,
}

impl Session {
    /// Takes what it can from the command's standard input, which may be anything. Without a
    /// directory there, the project is `working_dir`.
    pub fn parse(json: &[u8], working_dir: &Path) -> Self {
        fn text(value: &Value) -> Option<&str> {
            value.as_str().filter(|text| !text.is_empty())
        }
        let Input { session_id, model, workspace, transcript_path } =
            parse_json(&decode(json)).unwrap_or_default();
        let dir = text(&workspace["project_dir"]).or_else(|| text(&workspace["current_dir"]));
        Self {
            id: text(&session_id).and_then(|id| id.parse().ok()),
            model: text(&model["display_name"]).map(str::to_owned),
            project_dir: working_dir.join(dir.unwrap_or_default()),
            transcript: text(&transcript_path).map(|path| working_dir.join(path)),
        }
    }
}
