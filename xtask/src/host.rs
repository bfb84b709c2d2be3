//! A test host: a set of Linux namespaces that a thread of ours can move into.
//!
//! A thread that has moved sees the host's files, and the processes that it starts run on the
//! host. So code that was written for one machine runs on a host unchanged.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::{Scope, ScopedJoinHandle};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use crate::lab::Started;

pub(crate) struct Host {
    pub(crate) name: String,
    /// The `unshare` whose child is the host's first process. The host ends with it.
    keeper: Started,
    /// Its network, host name and mounts.
    namespaces: Vec<File>,
    its_processes: File,
    our_processes: File,
}

impl Host {
    /// Makes the namespaces, with no network and the mounts that we have.
    pub(crate) fn new(name: String) -> Result<Self> {
        let mut unshare = Command::new("unshare");
        unshare.args(["--net", "--uts", "--pid", "--mount-proc", "--kill-child"]);
        // As the first process, bash collects the orphans while it reads.
        unshare.args(["bash", "-c", "echo up; read -r"]);
        // It would complain when we kill the host.
        unshare.stderr(Stdio::null());
        let mut keeper = Started(unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let mut lines = BufReader::new(keeper.0.stdout.take().context("no stdout")?).lines();
        ensure!(lines.next().is_some(), "cannot make the namespaces of {name}");

        let open = |kind| File::open(format!("/proc/{}/ns/{kind}", keeper.0.id()));
        Ok(Self {
            name,
            namespaces: vec![open("net")?, open("uts")?, open("mnt")?],
            its_processes: open("pid_for_children")?,
            our_processes: File::open("/proc/self/ns/pid")?,
            keeper,
        })
    }

    /// A process in the host's network and mount namespaces.
    pub(crate) fn pid(&self) -> u32 {
        self.keeper.0.id()
    }

    /// Where we find, from outside, what the host has at the absolute `path`.
    pub(crate) fn outside_path(&self, path: &Path) -> PathBuf {
        format!("/proc/{}/root{}", self.pid(), path.display()).into()
    }

    /// Does `work` on a thread that is on this host.
    pub(crate) fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        std::thread::scope(|scope| join(self.spawn(scope, work)))
    }

    /// Starts a thread that is on this host.
    pub(crate) fn spawn<'scope, T: Send + 'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        work: impl FnOnce() -> Result<T> + Send + 'scope,
    ) -> ScopedJoinHandle<'scope, Result<T>> {
        scope.spawn(|| {
            for namespace in self.namespaces.iter().chain([&self.its_processes]) {
                move_thread(namespace).with_context(|| format!("cannot enter {}", self.name))?;
            }
            work()
        })
    }

    /// Lets a thread that is on this host start threads.
    ///
    /// Linux refuses that while the thread's children would go into another PID namespace.
    pub(crate) fn starting_threads<T>(&self, start: impl FnOnce() -> T) -> Result<T> {
        move_thread(&self.our_processes)?;
        let started = start();
        move_thread(&self.its_processes)?;
        Ok(started)
    }

    /// Signals each process of the host, its file system's client too.
    pub(crate) fn signal(&self, signal: Signal) -> Result<()> {
        let namespace = self.its_processes.metadata()?.ino();
        for process in fs::read_dir("/proc")?.flatten() {
            let pid = process.file_name().to_string_lossy().parse().ok().and_then(Pid::from_raw);
            let its = fs::metadata(process.path().join("ns/pid"));
            if let Some(pid) = pid.filter(|_| its.is_ok_and(|its| its.ino() == namespace)) {
                // It may have ended meanwhile.
                let _ = kill_process(pid, signal);
            }
        }
        Ok(())
    }
}

/// Waits for a thread, and passes on its panic.
pub(crate) fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the standard library knows nothing of namespaces")]
fn move_thread(namespace: &File) -> std::io::Result<()> {
    use std::os::fd::AsRawFd;
    // SAFETY: neither call touches memory. The first gives this thread a root and a working
    // directory of its own, which the second needs in order to change its mounts.
    let failed =
        unsafe { libc::unshare(libc::CLONE_FS) != 0 || libc::setns(namespace.as_raw_fd(), 0) != 0 };
    if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}

#[cfg(not(target_os = "linux"))]
fn move_thread(_: &File) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
