//! A scratch machine to run the built programs on.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

/// A project with its own home, `/tmp` and signal directory. Dropping it removes them.
pub(crate) struct Lab {
    root: TempDir,
    search_path: OsString,
}

/// A process that is killed when this is dropped.
pub(crate) struct Started(pub(crate) Child);

impl Lab {
    pub(crate) fn new(programs: &Path) -> Result<Self> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let dirs = [programs.to_owned()].into_iter().chain(std::env::split_paths(&inherited));
        let lab = Self { root: tempfile::tempdir()?, search_path: std::env::join_paths(dirs)? };
        for dir in ["project/.git", "home", "tmp"] {
            std::fs::create_dir_all(lab.root.path().join(dir))?;
        }
        Ok(lab)
    }

    /// A path in the project. The rest is in `../home`, `../tmp` and `../signals`.
    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("project").join(path)
    }

    /// Leaves the files for a person to look at, and returns where they are.
    pub(crate) fn keep(self) -> PathBuf {
        self.root.keep()
    }

    /// A program and its arguments, split at spaces, with no stdin.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let name = words.next().unwrap_or_default();
        // Searching now keeps the search out of the timings.
        let found = std::env::split_paths(&self.search_path)
            .map(|dir| dir.join(name))
            .find(|p| p.is_file());
        let mut command = Command::new(found.unwrap_or(name.into()));
        command.args(words).current_dir(self.path("")).stdin(Stdio::null());
        command.env_clear().env("PATH", &self.search_path);
        let dirs = [
            ("HOME", "home"),
            ("SIDEWIRE_TMP", "tmp"),
            ("TMUX_TMPDIR", "tmp"),
            ("INTERLOCK_SIGNAL_DIR", "signals"),
        ];
        command.envs(dirs.map(|(variable, dir)| (variable, self.root.path().join(dir))));
        command
    }

    pub(crate) fn bash(&self, script: &str) -> Command {
        let mut bash = self.command("bash -eo pipefail -c");
        bash.arg(script);
        bash
    }

    /// Runs a bash script that must succeed, and returns its stdout.
    pub(crate) fn sh(&self, script: &str) -> Result<String> {
        stdout_of(&mut self.bash(script))
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Runs a command that must succeed.
pub(crate) fn stdout_of(command: &mut Command) -> Result<String> {
    let output = command.stdout(Stdio::piped()).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {}", describe(command)))?;
    ensure!(output.status.success(), "{} ended with {}", describe(command), output.status);
    Ok(String::from_utf8(output.stdout)?)
}

pub(crate) fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
