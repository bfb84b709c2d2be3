//! What every scene starts from: a repository with two worktrees, both clients, and the model.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use super::mock::Model;
use super::{claude, codex, isolation, wait};

pub(super) struct Stage {
    pub(super) model: Model,
    /// The main worktree.
    pub(super) main: Dir,
    /// A linked worktree beside it.
    pub(super) linked: Dir,
}

/// A directory in which a person runs commands.
pub(super) struct Dir(PathBuf);

/// How a command ended.
pub(super) struct Ran {
    pub(super) code: Option<i32>,
    pub(super) stdout: String,
    pub(super) stderr: String,
}

impl Stage {
    pub(super) fn set() -> Result<Self> {
        Dir(isolation::path("")).sh("git config --global user.name test
             git config --global user.email test@example.invalid
             git init --quiet --initial-branch main project
             git -C project commit --quiet --allow-empty --message start
             git -C project worktree add --quiet ../linked")?;
        let (main, linked) = (Dir(isolation::path("project")), Dir(isolation::path("linked")));
        claude::configure(&[main.path(), linked.path()])?;
        codex::configure(&[main.path(), linked.path()])?;
        Ok(Self { model: Model::start()?, main, linked })
    }
}

impl Dir {
    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    /// Runs a bash script that must succeed, and returns its stdout without the last newline.
    pub(super) fn sh(&self, script: &str) -> Result<String> {
        let Ran { code, stdout, stderr } = self.try_sh(script)?;
        ensure!(code == Some(0), "`{script}` exited {code:?}:\n{stdout}{stderr}");
        Ok(stdout.trim_end().to_owned())
    }

    /// Runs a bash script, which exits 124 if it takes too long.
    pub(super) fn try_sh(&self, script: &str) -> Result<Ran> {
        let mut bash = Command::new("timeout");
        bash.args(["--kill-after=5", &wait::LIMIT.as_secs().to_string()]);
        bash.args(["bash", "-eo", "pipefail", "-c", script]);
        let output = bash.current_dir(&self.0).stdin(Stdio::null()).output()?;
        Ok(Ran {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        })
    }
}
