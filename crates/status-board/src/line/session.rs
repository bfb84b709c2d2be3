use std::path::{Path, PathBuf};

use agent_formats::StatusLineInput;
use state_file::Name;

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
    /// The directory in which it works now, which may be in another worktree.
    pub current_dir: PathBuf,
    /// Its transcript.
    pub transcript: Option<PathBuf>,
}

impl Session {
    /// Takes what it can from the command's standard input, which may be anything. Without a
    /// directory there, the project is `working_dir`.
    pub fn parse(json: &[u8], working_dir: &Path) -> Self {
        let input = StatusLineInput::parse(json);
        let project_dir = input.project_dir.or_else(|| input.current_dir.clone());
        let project_dir = working_dir.join(project_dir.unwrap_or_default());
        Self {
            id: input.session_id.and_then(|id| id.parse().ok()),
            model: input.model,
            current_dir: input.current_dir.map_or(project_dir.clone(), |dir| working_dir.join(dir)),
            project_dir,
            transcript: input.transcript_path.map(|path| working_dir.join(path)),
        }
    }
}
