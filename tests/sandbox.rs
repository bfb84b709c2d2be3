//! A scratch machine for one test: its own home, `/tmp`, signal directory and project.

use std::fmt;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal};
use tempfile::TempDir;

/// Far longer than anything takes. It turns a hang into a failure, and measures nothing.
const PATIENCE: Duration = Duration::from_secs(120);

/// Under `nohup`, or in the background, these signals are ignored, and our programs would inherit
/// that. A signal that has a handler here is back to its default in a child.
static DEFAULT_SIGNALS: LazyLock<()> = LazyLock::new(|| {
    for signal in [Signal::HUP, Signal::INT] {
        let always = Arc::new(true.into());
        signal_hook::flag::register_conditional_default(signal.as_raw(), always).unwrap();
    }
});

/// In output, its root is dropped: paths read `/home/me/project/…` and `/tmp/…`.
pub(crate) struct Sandbox {
    root: PathBuf,
    _dir: TempDir,
}

/// A finished script. It displays as stdout, stderr and a status other than 0, for snapshots.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    pub(crate) code: i32,
}

/// A running script, in a process group of its own that is killed when this is dropped.
pub(crate) struct Process {
    child: Child,
    stdout: Option<BufReader<ChildStdout>>,
    stderr: File,
    root: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        LazyLock::force(&DEFAULT_SIGNALS);
        let dir = tempfile::tempdir().unwrap();
        let sandbox = Self { root: dir.path().canonicalize().unwrap(), _dir: dir };
        // The least that git takes for a repository. `git init` would cost each test a process.
        fs::create_dir_all(sandbox.path(".git/objects")).unwrap();
        fs::create_dir_all(sandbox.path(".git/refs")).unwrap();
        sandbox.write(".git/HEAD", "ref: refs/heads/main\n");
        fs::create_dir(sandbox.path("/tmp")).unwrap();
        sandbox
    }

    /// One whose project has a copy of `tests/fixtures`.
    pub(crate) fn with_fixtures() -> Self {
        let sandbox = Self::new();
        let fixtures = repository().join("tests/fixtures");
        sandbox.ok(&format!("mkdir tests && cp -R '{}' tests", fixtures.display()));
        sandbox
    }

    /// The real path of a file in the project, or with a leading `/` of one outside it.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        match path.strip_prefix('/') {
            Some(outside) => self.root.join(outside),
            None => self.root.join("home/me/project").join(path),
        }
    }

    pub(crate) fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|e| panic!("{path}: {e}"))
    }

    /// A program to run in the project, with our programs first on its `PATH`.
    pub(crate) fn command(&self, program: &str) -> Command {
        let ours = Path::new(env!("CARGO_BIN_EXE_sidewire")).parent().unwrap();
        let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.env_clear().env("PATH", path).env("LANG", "C.UTF-8");
        command.env("HOME", self.path("/home/me")).env("SIDEWIRE_TMP", self.path("/tmp"));
        command.env("INTERLOCK_SIGNAL_DIR", self.path("/var/run/intermute/signals"));
        command.env("TMUX_TMPDIR", self.path("/tmp")).current_dir(self.path(""));
        command
    }

    /// Starts a bash script, with a pipe for its stdin.
    pub(crate) fn spawn(&self, script: &str) -> Process {
        let stderr = tempfile::tempfile().unwrap();
        let mut bash = self.command("bash");
        bash.args(["-c", script]).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = bash.stderr(stderr.try_clone().unwrap()).spawn().unwrap();
        let stdout = child.stdout.take().map(BufReader::new);
        Process { child, stdout, stderr, root: self.root.display().to_string() }
    }

    /// Runs a bash script to its end.
    pub(crate) fn sh(&self, script: &str) -> Ran {
        self.spawn(script).finish()
    }

    /// Runs a bash script of which every command must succeed, and returns its stdout.
    #[track_caller]
    pub(crate) fn ok(&self, script: &str) -> String {
        let ran = self.sh(&format!("set -eo pipefail\n{script}"));
        assert_eq!(ran.code, 0, "{script}\n{ran}");
        ran.stdout
    }

    /// Runs a script in `racers` processes that are let go together. `$N` counts them from 1.
    pub(crate) fn race(&self, racers: usize, script: &str) -> Vec<Ran> {
        let start = |n| self.spawn(&format!("N={n}; echo ready; read -r _; {script}"));
        let mut racers: Vec<_> = (1..=racers).map(start).collect();
        racers.iter_mut().for_each(|racer| assert_eq!(racer.line(), "ready"));
        racers.iter_mut().for_each(|racer| drop(racer.stdin()));
        racers.into_iter().map(Process::finish).collect()
    }
}

impl Process {
    /// Its stdin. Dropping that ends the input.
    pub(crate) fn stdin(&mut self) -> ChildStdin {
        self.child.stdin.take().unwrap()
    }

    /// Waits for its next line of output.
    #[track_caller]
    pub(crate) fn line(&mut self) -> String {
        let mut line = String::new();
        let mut stdout = self.stdout.take().unwrap();
        self.within_patience(|_| stdout.read_line(&mut line).unwrap());
        self.stdout = Some(stdout);
        assert!(line.pop() == Some('\n'), "the output ended: {}", self.stderr());
        line.replace(&self.root, "")
    }

    /// Signals the script itself, which is our program if the script `exec`s it.
    pub(crate) fn signal(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(crate) fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Ends its input, and waits for its end. What it left in the background is killed.
    pub(crate) fn finish(mut self) -> Ran {
        let mut stdout = self.stdout.take().unwrap();
        let reader = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes).map(|_| bytes).unwrap()
        });
        let status = self.within_patience(|child| child.wait().unwrap());
        kill_group(Pid::from_child(&self.child));
        Ran {
            stdout: String::from_utf8_lossy(&reader.join().unwrap()).replace(&self.root, ""),
            stderr: self.stderr(),
            code: status.code().or(status.signal().map(|signal| 128 + signal)).unwrap(),
        }
    }

    fn stderr(&mut self) -> String {
        let mut bytes = Vec::new();
        self.stderr.rewind().and_then(|()| self.stderr.read_to_end(&mut bytes)).unwrap();
        String::from_utf8_lossy(&bytes).replace(&self.root, "")
    }

    fn within_patience<T>(&mut self, wait: impl FnOnce(&mut Child) -> T) -> T {
        let group = Pid::from_child(&self.child);
        let (_done, waiting) = std::sync::mpsc::channel::<()>();
        std::thread::spawn(move || {
            if waiting.recv_timeout(PATIENCE) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                kill_group(group);
            }
        });
        wait(&mut self.child)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.stdout.is_some() {
            kill_group(Pid::from_child(&self.child));
            let _ = self.child.wait();
        }
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.stdout)?;
        self.stderr.lines().try_for_each(|line| writeln!(f, "[stderr] {line}"))?;
        if self.code == 0 { Ok(()) } else { writeln!(f, "[exit {}]", self.code) }
    }
}

/// Waits for something that another process is bound to do.
#[track_caller]
pub(crate) fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn kill_group(group: Pid) {
    let _ = rustix::process::kill_process_group(group, Signal::KILL);
}
