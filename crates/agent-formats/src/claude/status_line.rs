use std::path::PathBuf;

use state_file::{decode, parse_json};

use crate::object::Object;

/// What Claude Code tells a `statusLine` command about the session.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StatusLineInput {
    /// The session's id.
    pub session_id: Option<String>,
    /// The name of its model, as people know it.
    pub model: Option<String>,
    /// The directory in which the session was started.
    pub project_dir: Option<PathBuf>,
    /// The directory in which it works now, which may be in another worktree.
    pub current_dir: Option<PathBuf>,
    /// Its transcript.
    pub transcript_path: Option<PathBuf>,
}

impl StatusLineInput {
    /// Takes what it can from the command's standard input, which may be anything.
    pub fn parse(input: &[u8]) -> Self {
        let text = decode(input);
        let object: Object = parse_json(&text).unwrap_or_default();
        let workspace = object.object("workspace");
        Self {
            session_id: object.text("session_id"),
            model: object.object("model").text("display_name"),
            project_dir: workspace.path("project_dir"),
            current_dir: workspace.path("current_dir"),
            transcript_path: object.path("transcript_path"),
        }
    }
}
