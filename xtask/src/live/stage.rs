//! What every scene starts from: a repository with two worktrees, the clients, and the model.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::mock::Model;
use super::turn::Turn;
use super::{claude, codex, isolation, opencode, wait};
use crate::lab::Started;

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

/// A command that runs beside the scene, and is killed when this is dropped.
pub(super) struct Background {
    process: Started,
    log: PathBuf,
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
        opencode::configure()?;
        Ok(Self { model: Model::start()?, main, linked })
    }

    /// One more linked worktree, which only OpenCode may start in unasked.
    pub(super) fn third_worktree(&self) -> Result<Dir> {
        self.main.sh("git worktree add --quiet ../third")?;
        Ok(Dir(isolation::path("third")))
    }

    /// The whole set-up: `sidewire init`, and the trust that Codex leaves to a person.
    pub(super) fn init(&self) -> Result<()> {
        self.main.sh("sidewire init && trust-codex-hooks").map(drop)
    }

    /// The session's entry in `sidewire agents --json`, if it has one.
    pub(super) fn listing_of(&self, session: &str) -> Result<Option<Value>> {
        let listing: Value = serde_json::from_str(&self.main.sh("sidewire agents --json")?)?;
        let agents = listing["agents"].as_array().context("no list of agents")?;
        Ok(agents.iter().find(|agent| agent["session_id"] == session).cloned())
    }

    /// Starts a headless `client`, and waits until it asks the model.
    pub(super) fn headless(&self, dir: &Dir, client: &str) -> Result<(Background, Turn)> {
        let mut process = None;
        let turn = Turn::begin(&self.model, |prompt| {
            process = Some(dir.spawn(&format!("{client} {prompt}"))?);
            Ok(())
        })?;
        Ok((process.context("the client was not started")?, turn))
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

    /// Starts one command, given as a shell line.
    pub(super) fn spawn(&self, line: &str) -> Result<Background> {
        let log = isolation::path(&format!("output/{:08x}.log", fastrand::u32(..)));
        let file = File::create(&log)?;
        let mut bash = Command::new("bash");
        bash.args(["-c", &format!("exec {line}")]).current_dir(&self.0);
        bash.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
        Ok(Background { process: Started(bash.spawn()?), log })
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

impl Background {
    /// Prints the end of each one's output, to show what a failed scene had come to.
    pub(super) fn print_all() {
        let files = fs::read_dir(isolation::path("output")).into_iter().flatten().flatten();
        for file in files {
            let output = fs::read_to_string(file.path()).unwrap_or_default();
            let lines: Vec<_> = output.lines().collect();
            println!("  the end of output/{}:", file.file_name().display());
            for line in &lines[lines.len().saturating_sub(20)..] {
                println!("  | {line}");
            }
        }
    }

    /// Its stdout and stderr so far.
    pub(super) fn output(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(&fs::read(&self.log)?).into_owned())
    }

    /// Waits until it has printed one of `texts`.
    pub(super) fn await_output(&self, texts: &[&str]) -> Result<()> {
        wait::until(&format!("a command to print one of {texts:?}"), || {
            let output = self.output()?;
            Ok(texts.iter().any(|text| output.contains(text)))
        })
    }

    /// Whether it has an inotify descriptor open, as a command has while it waits for a store.
    pub(super) fn is_watching_files(&self) -> Result<bool> {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", self.process.0.id()))?;
        let mut targets = descriptors.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
        Ok(targets.any(|target| target == Path::new("anon_inode:inotify")))
    }

    pub(super) fn is_running(&mut self) -> Result<bool> {
        Ok(self.process.0.try_wait()?.is_none())
    }

    /// Waits until it exits, which it must do with 0.
    pub(super) fn finish(mut self) -> Result<()> {
        let status = wait::value("a command to end", || Ok(self.process.0.try_wait()?))?;
        ensure!(status.success(), "a command ended with {status}:\n{}", self.output()?);
        Ok(())
    }
}
