use std::path::{Path, PathBuf};

use state_file::{Env, Name, list_dir, nearest};

use crate::Error;

const OWN_DIR: &str = ".booth/sidewire";

/// The directory whose `.booth` holds the decks, their reports and the alerts.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    claude_config: Option<PathBuf>,
}

impl Project {
    /// The project at `root`, which should be absolute. `CLAUDE_CONFIG_DIR`, or else `HOME`, says
    /// where to look for the transcript of a session.
    pub fn new(env: &Env, root: impl Into<PathBuf>) -> Self {
        let in_home = || Some(env.path("HOME")?.join(".claude"));
        Self { root: root.into(), claude_config: env.path("CLAUDE_CONFIG_DIR").or_else(in_home) }
    }

    /// The nearest directory at or above `start` that has had decks, so that a worktree inside a
    /// project belongs to it; else the nearest with `.booth` or `.git`; else `start`.
    pub fn from_env(env: &Env, start: &Path) -> Self {
        let root = nearest(start, &[OWN_DIR]).or_else(|| nearest(start, &[".booth", ".git"]));
        Self::new(env, root.unwrap_or(start))
    }

    /// The project's directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn own_dir(&self) -> PathBuf {
        self.root.join(OWN_DIR)
    }

    pub(crate) fn own_file(&self, name: &str) -> PathBuf {
        self.own_dir().join(name)
    }

    pub(crate) fn check_instructions(&self) -> PathBuf {
        self.root.join(".booth/check.md")
    }

    pub(crate) fn report(&self, deck: &Name) -> PathBuf {
        self.root.join(report_in_project(deck))
    }

    /// Where Claude Code keeps this session's transcript, if it has begun one.
    pub(crate) fn find_transcript(&self, session: &Name) -> Result<Option<PathBuf>, Error> {
        let Some(config) = &self.claude_config else {
            return Ok(None);
        };
        let file_name = format!("{session}.jsonl");
        let dirs = list_dir(&config.join("projects"))?;
        let candidates = dirs.iter().map(|dir| dir.path().join(&file_name));
        let dated =
            candidates.filter_map(|path| Some((path.metadata().ok()?.modified().ok()?, path)));
        Ok(dated.max().map(|(_, path)| path))
    }
}

pub(crate) fn report_in_project(deck: &Name) -> String {
    format!(".booth/reports/{deck}.md")
}
