//! A scratch machine to run the built programs on.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::host::{Host, join};

const PRIVATE_DIRS: [(&str, &str); 4] = [
    ("HOME", "home"),
    ("SIDEWIRE_TMP", "tmp"),
    ("INTERLOCK_SIGNAL_DIR", "signals"),
    ("TMUX_TMPDIR", "tmp"),
];

/// A project with its own home, `/tmp` and signal directory. Dropping it removes them.
pub(crate) struct Lab {
    root: TempDir,
    /// Holds the home, `/tmp` and signal directory. It is `root`, unless each host has its own.
    private: PathBuf,
    search_path: OsString,
    /// The hosts that share the project. With none, it is on this machine.
    hosts: Vec<Arc<Host>>,
}

/// A process that is killed when this is dropped.
pub(crate) struct Started(pub(crate) Child);

/// What a lab's hosts have in common.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sharing {
    Project,
    /// The home, `/tmp` and signal directory too.
    Everything,
}

impl Lab {
    pub(crate) fn new(programs: &Path) -> Result<Self> {
        let lab = Self::empty(programs, tempfile::tempdir()?)?;
        lab.make_private_dirs().map(|()| lab)
    }

    /// A lab on `mount`, which each of `hosts` has mounted.
    pub(crate) fn on_hosts(
        programs: &Path,
        mount: &Path,
        hosts: &[Arc<Host>],
        sharing: Sharing,
    ) -> Result<Self> {
        let first = hosts.first().context("there is no host")?;
        let mut lab = first.run(|| Self::empty(programs, tempfile::tempdir_in(mount)?))?;
        // The files go when the cluster does.
        lab.root.disable_cleanup(true);
        lab.hosts = hosts.to_vec();
        if sharing == Sharing::Project {
            lab.private = Path::new("/tmp").join(lab.root.path().strip_prefix(mount)?);
            for dir in ["home", "tmp", "signals"] {
                first.run(|| Ok(symlink(lab.private.join(dir), lab.root.path().join(dir))?))?;
            }
        }
        hosts.iter().try_for_each(|host| host.run(|| lab.make_private_dirs()))?;
        Ok(lab)
    }

    fn empty(programs: &Path, root: TempDir) -> Result<Self> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let dirs = [programs.to_owned()].into_iter().chain(std::env::split_paths(&inherited));
        let search_path = std::env::join_paths(dirs)?;
        make_git_dir(&root.path().join("project"))?;
        Ok(Self { private: root.path().to_owned(), root, search_path, hosts: Vec::new() })
    }

    fn make_private_dirs(&self) -> Result<()> {
        ["home", "tmp"]
            .iter()
            .try_for_each(|dir| Ok(std::fs::create_dir_all(self.private.join(dir))?))
    }

    pub(crate) fn has_hosts(&self) -> bool {
        !self.hosts.is_empty()
    }

    /// Does `work` where the project is: on its first host, if it has hosts.
    pub(crate) fn visit<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        match self.hosts.first() {
            Some(host) => host.run(work),
            None => work(),
        }
    }

    /// During a [`visit`](Self::visit), does each job on a thread of its own. The hosts take the
    /// jobs in turn.
    pub(crate) fn at_once<T: Send>(
        &self,
        jobs: impl IntoIterator<Item = impl FnOnce() -> Result<T> + Send>,
    ) -> Result<Vec<T>> {
        std::thread::scope(|scope| {
            let threads: Vec<_> = match self.hosts.first() {
                None => jobs.into_iter().map(|job| scope.spawn(job)).collect(),
                Some(first) => first.starting_threads(|| {
                    let placed = jobs.into_iter().zip(self.hosts.iter().cycle());
                    placed.map(|(job, host)| host.spawn(scope, job)).collect()
                })?,
            };
            threads.into_iter().map(join).collect()
        })
    }

    /// A path in the project. The rest is in `../home`, `../tmp` and `../signals`.
    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("project").join(path)
    }

    /// Leaves the files for a person to look at, and returns where they are.
    pub(crate) fn keep(self) -> Result<PathBuf> {
        let Some(host) = self.hosts.first() else { return Ok(self.root.keep()) };
        let (files, kept) = (host.outside_path(&self.path(".")), tempfile::tempdir()?.keep());
        stdout_of(Command::new("cp").arg("-a").arg(files).arg(&kept))?;
        Ok(kept)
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
        command.envs(PRIVATE_DIRS.map(|(variable, dir)| (variable, self.private.join(dir))));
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

/// Makes `project` the least that git takes for a repository.
pub(crate) fn make_git_dir(project: &Path) -> Result<()> {
    std::fs::create_dir_all(project.join(".git/objects"))?;
    std::fs::create_dir_all(project.join(".git/refs"))?;
    Ok(std::fs::write(project.join(".git/HEAD"), "ref: refs/heads/main\n")?)
}
