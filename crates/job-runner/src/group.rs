//! Ending a process group whose leader is not, or no longer, our child.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use liveness::{Life, Process};
use rustix::io::Errno;
use rustix::process::{Pid, Signal};
use until::Until;

/// Each signal, and how long the group then has to go.
const STEPS: [(Signal, Duration); 2] =
    [(Signal::TERM, Duration::from_millis(500)), (Signal::KILL, Duration::from_secs(5))];

/// Ends the group that `leader` began. The caller has shown that its id still means that group.
pub(crate) fn end(leader: &Process) {
    let is_over = || leader.group_life() == Life::Dead;
    for (step, patience) in STEPS {
        if is_over() {
            return;
        }
        signal(leader.pid(), step);
        let _ = Until::after(patience).retry(|| Ok::<_, ()>(is_over().then_some(())));
    }
}

pub(crate) fn signal(id: u32, signal: Signal) {
    if let Some(group) = as_pid(id) {
        let _ = rustix::process::kill_process_group(group, signal);
    }
}

/// Whether any process group has this id here.
pub(crate) fn exists(id: u32) -> bool {
    as_pid(id).is_some_and(|id| rustix::process::test_kill_process_group(id) != Err(Errno::SRCH))
}

/// Whether a member of the group has `file` open. Where there is no `/proc`, none is known to.
pub(crate) fn has_open(leader: &Process, file: &Path) -> bool {
    let identity = |path: &Path| fs::metadata(path).ok().map(|found| (found.dev(), found.ino()));
    let Some(wanted) = identity(file) else { return false };
    leader.group_members().unwrap_or_default().iter().any(|member| {
        let descriptors = fs::read_dir(format!("/proc/{}/fd", member.pid()));
        let mut descriptors = descriptors.into_iter().flatten().flatten();
        descriptors.any(|descriptor| identity(&descriptor.path()) == Some(wanted))
    })
}

/// To `kill`, the group 0 is our own, and the group 1 is every process.
fn as_pid(id: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(id).ok().filter(|id| *id > 1)?)
}
