//! The status line.

mod coordination;
mod layer;
mod session;
mod skill;

use std::fmt;
use std::time::SystemTime;

use repo_context::Repo;
use serde::Serialize;
use state_file::Env;

pub use self::layer::Layer;
use self::layer::shown;
pub use self::session::Session;

/// What a status line shows. It displays as `[MODEL] PROJECT:BRANCH | LAYER`, with each stored
/// text cut to 30 characters and made safe for a terminal. The fields hold them as they are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StatusLine {
    /// The model's name.
    pub model: String,
    /// The name of the project's directory.
    pub project: String,
    /// The git branch, or the start of a detached commit.
    pub branch: Option<String>,
    /// What is going on.
    pub layer: Option<Layer>,
}

impl StatusLine {
    /// Reads all that the line needs. Starts no program, and cannot fail: what is unreadable is
    /// left out.
    pub fn gather(env: &Env, session: &Session, now: SystemTime) -> Self {
        let dir = &session.project_dir;
        let project = Repo::find(env, dir).ok();
        let has_moved = session.current_dir != *dir;
        let branch = if has_moved {
            Repo::find(env, &session.current_dir).ok().and_then(|repo| repo.branch())
        } else {
            project.as_ref().and_then(Repo::branch)
        };
        Self {
            model: session.model.clone().unwrap_or_else(|| "Claude".to_owned()),
            project: dir.file_name().unwrap_or(dir.as_os_str()).to_string_lossy().into_owned(),
            branch,
            layer: Layer::first(env, session, project.as_ref(), now),
        }
    }
}

impl fmt::Display for StatusLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", shown(&self.model), shown(&self.project))?;
        if let Some(branch) = &self.branch {
            write!(f, ":{}", shown(branch))?;
        }
        self.layer.iter().try_for_each(|layer| write!(f, " | {layer}"))
    }
}
