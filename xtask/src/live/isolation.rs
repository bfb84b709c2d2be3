//! Namespaces in which a client finds nothing of the machine's user, and no network but loopback.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{claude, codex, opencode};
use crate::lab::stdout_of;

/// Where the scratch directory is, seen from inside.
const ROOT: &str = "/mnt";

/// The whole environment, but for the variables of each client.
const ENVIRONMENT: [(&str, &str); 8] = [
    ("PATH", "/mnt/bin:/mnt/programs:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"),
    ("HOME", "/mnt/home"),
    ("SHELL", "/bin/bash"),
    ("LANG", "C.UTF-8"),
    ("TERM", "xterm-256color"),
    ("SIDEWIRE_TMP", "/tmp"),
    ("INTERLOCK_SIGNAL_DIR", "/mnt/signals"),
    ("SCRIPTS", "/mnt/scripts"),
];

/// A scratch directory for one run. Dropping it removes the directory.
pub(super) struct Isolation<'a> {
    scratch: TempDir,
    clients: &'a Path,
    programs: &'a Path,
}

impl<'a> Isolation<'a> {
    pub(super) fn new(clients: &'a Path, programs: &'a Path) -> Result<Self> {
        Ok(Self { scratch: TempDir::with_prefix("sidewire-live-")?, clients, programs })
    }

    /// Runs `xtask live --inside JOB`. No process that it started is left when this returns.
    pub(super) fn run(&self, job: &str, stdin: Stdio) -> Result<ExitStatus> {
        let node = stdout_of(Command::new("node").args(["--print", "process.execPath"]))?;
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]);
        unshare.args(["bash", "-c", include_str!("isolate.sh"), "isolate.sh"]);
        unshare.args([self.scratch.path(), self.clients, self.programs]);
        unshare.arg(node.trim_end()).arg(std::env::current_exe()?).arg(job);
        unshare.env_clear().envs(ENVIRONMENT).envs(claude::ENVIRONMENT).envs(codex::ENVIRONMENT);
        unshare.envs(opencode::ENVIRONMENT);
        unshare.stdin(stdin).status().context("cannot run unshare, which is part of util-linux")
    }

    pub(super) fn path_from_outside(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Leaves the files for a person to look at, and returns where they are.
    pub(super) fn keep(self) -> PathBuf {
        self.scratch.keep()
    }
}

/// A path in the scratch directory, seen from inside.
pub(super) fn path(name: &str) -> PathBuf {
    Path::new(ROOT).join(name)
}

/// Keeps `--inside`, if it is typed by hand, from writing settings and starting clients outside.
pub(super) fn ensure_inside() -> Result<()> {
    ensure!(std::env::current_exe()? == path("xtask"), "--inside is not for use by hand");
    Ok(())
}
