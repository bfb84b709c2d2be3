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
    let Some(wanted) = identity(file) else { return false };
    let members = leader.group_members().unwrap_or_default();
    let mut open = members.iter().flat_map(|member| descriptors(member.pid()));
    open.any(|descriptor| identity(&descriptor.path()) == Some(wanted))
}

/// The group leaders that have inherited the lock on `file`, and are still in the login session
/// `session`. One that has left it, such as a tmux server, may serve others by now.
pub(crate) fn leaders_holding(file: &Path, session: u32) -> Vec<Process> {
    let Some(wanted) = identity(file) else { return Vec::new() };
    let is_leader_in_session = |pid: &u32| group_and_session(*pid) == Some((*pid, session));
    let holds_lock = |pid: &u32| {
        descriptors(*pid).any(|descriptor| {
            let info = Path::new(&format!("/proc/{pid}/fdinfo")).join(descriptor.file_name());
            fs::read_to_string(info).is_ok_and(|info| info.contains("\nlock:"))
                && identity(&descriptor.path()) == Some(wanted)
        })
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(is_leader_in_session).filter(holds_lock).filter_map(Process::find).collect()
}

/// The login session of this process, where there is a `/proc`.
pub(crate) fn session() -> Option<u32> {
    Some(group_and_session(std::process::id())?.1)
}

/// The system calls for these are not used, because in a container either id may be 0, which their
/// safe wrappers cannot return.
fn group_and_session(pid: u32) -> Option<(u32, u32)> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The fields follow the program's name, which may itself hold spaces and brackets.
    let fields = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
    let mut ids = fields.split_ascii_whitespace().skip(2).map(str::parse);
    Some((ids.next()?.ok()?, ids.next()?.ok()?))
}

fn descriptors(pid: u32) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten()
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|found| (found.dev(), found.ino()))
}

/// To `kill`, the group 0 is our own, and the group 1 is every process.
fn as_pid(id: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(id).ok().filter(|id| *id > 1)?)
}
