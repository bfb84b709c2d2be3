//! A project on the shared mount, and scripts that run in it on one host or another.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::network::{self, NOTES};
use crate::host::Host;
use crate::lab::{Lab, Sharing, Started, stdout_of};

/// Far longer than anything takes, even the loss of a host. It turns a hang into a failure.
const PATIENCE: Duration = Duration::from_mins(5);

/// Hosts are given by their place in the list that it was made with.
pub(super) struct Project {
    lab: Lab,
    hosts: Vec<Arc<Host>>,
    /// Scripts know it as `$NOTES`.
    notes: PathBuf,
}

impl Project {
    pub(super) fn new(hosts: &[Arc<Host>]) -> Result<Self> {
        let lab = network::lab(hosts, Sharing::Project)?;
        Ok(Self { lab, hosts: hosts.to_vec(), notes: tempfile::tempdir_in(NOTES)?.keep() })
    }

    /// Runs a bash script that must succeed, and returns its stdout.
    pub(super) fn sh(&self, host: usize, script: &str) -> Result<String> {
        self.hosts[host].run(|| stdout_of(&mut self.bash(host, script)))
    }

    /// Runs a bash script that must succeed, and must print `text` somewhere.
    pub(super) fn expect(&self, host: usize, script: &str, text: &str) -> Result<()> {
        let printed = self.sh(host, script)?;
        ensure!(printed.contains(text), "`{script}` does not say {text:?}:\n{printed}");
        Ok(())
    }

    /// Starts a command. What it prints is added to the note `HOST.log`.
    pub(super) fn start(&self, host: usize, command: &str) -> Result<Started> {
        let mut bash = self.bash(host, &format!(r#"exec {command} >>"$NOTES/$HOST.log" 2>&1"#));
        self.hosts[host].run(|| Ok(Started(bash.stdout(Stdio::null()).spawn()?)))
    }

    /// Starts a command, and waits until it has written a line to `note`.
    pub(super) fn start_until(&self, host: usize, command: &str, note: &str) -> Result<Started> {
        let mut process = self.start(host, command)?;
        let has_noted = || {
            ensure!(process.0.try_wait()?.is_none(), "it ended:\n{}", self.log(host));
            Ok(self.note(note).contains('\n'))
        };
        eventually(&format!("`{command}` is under way"), has_noted)?;
        Ok(process)
    }

    /// Starts a command on every host, and waits for all to succeed.
    pub(super) fn on_every_host(&self, command: &str) -> Result<()> {
        let started = (0..self.hosts.len()).map(|host| self.start(host, command));
        for (host, process) in started.collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
            let status = finish(process)?;
            ensure!(status.success(), "`{command}` ended with {status}:\n{}", self.log(host));
        }
        Ok(())
    }

    /// What the commands that were started on a host have printed.
    pub(super) fn log(&self, host: usize) -> String {
        self.note(&format!("{}.log", self.hosts[host].name))
    }

    /// Empty if no script has written it.
    pub(super) fn note(&self, name: &str) -> String {
        fs::read_to_string(self.notes.join(name)).unwrap_or_default()
    }

    pub(super) fn write_note(&self, name: impl AsRef<Path>, text: &str) -> Result<()> {
        Ok(fs::write(self.notes.join(name), text)?)
    }

    /// Each host is an agent of its own name, which is also `$HOST`.
    fn bash(&self, host: usize, script: &str) -> Command {
        let mut bash = self.lab.bash(script);
        let name = &self.hosts[host].name;
        bash.env("NOTES", &self.notes).env("HOST", name).env("SIDEWIRE_AGENT", name);
        bash
    }
}

/// Waits for a process to end.
pub(super) fn finish(mut process: Started) -> Result<ExitStatus> {
    eventually("a command ends", || Ok(process.0.try_wait()?.is_some()))?;
    Ok(process.0.wait()?)
}

pub(super) fn eventually(what: &str, mut is_so: impl FnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    while !is_so().with_context(|| format!("while waiting until {what}"))? {
        ensure!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        // Often at first, for the sake of short measurements.
        std::thread::sleep(
            (started.elapsed() / 100).clamp(Duration::from_millis(1), Duration::from_millis(100)),
        );
    }
    Ok(())
}
