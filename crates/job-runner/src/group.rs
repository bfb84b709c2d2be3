//! Ending a process group whose leader is not, or no longer, our child.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use liveness::{Life, Process};
use rustix::fs::OFlags;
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
    groups_holding(file, |pid, ids| ids.group == pid && ids.session == session)
}

/// The groups, in our login session, of the processes that have our own lock on `file`.
pub(crate) fn heirs_of(file: &Path) -> Vec<Process> {
    let Some(ours) = ids_of(std::process::id()) else { return Vec::new() };
    groups_holding(file, |_, ids| ids.group != ours.group && ids.session == ours.session)
}

/// A group, outside our login session, that has our own lock on `file`.
pub(crate) fn daemon_holding(file: &Path) -> Option<u32> {
    let ours = session()?;
    groups_holding(file, |_, ids| ids.session != ours).first().map(Process::pid)
}

/// The leaders of other groups that descend from a member of the group `id`. Agents run their
/// tools in such groups. A daemon is not among them, because it has left its parent.
pub(crate) fn below(id: u32) -> Vec<Process> {
    let family = with_descendants(|_, ids| ids.group == id);
    let leaders = family.into_iter().filter(|(pid, ids)| *pid != id && ids.group == *pid);
    leaders.filter_map(|(pid, _)| Process::find(pid)).collect()
}

/// Kills our child `id`, which has no group of its own, and on Linux all that descends from it.
pub(crate) fn kill_tree(id: u32) {
    // They are stopped first, so that none starts another while they are listed.
    for signal in [Signal::STOP, Signal::KILL] {
        let family = with_descendants(|pid, _| pid == id).into_iter().map(|(pid, _)| pid);
        for pid in std::iter::once(id).chain(family).filter_map(as_pid) {
            let _ = rustix::process::kill_process(pid, signal);
        }
    }
}

/// The processes that are roots, or descend from one.
fn with_descendants(is_root: impl Fn(u32, &Ids) -> bool) -> Vec<(u32, Ids)> {
    let all: BTreeMap<u32, Ids> = pids().filter_map(|pid| Some((pid, ids_of(pid)?))).collect();
    let descends = |process: &(&u32, &Ids)| {
        let line = std::iter::successors(Some(*process), |(_, ids)| all.get_key_value(&ids.parent));
        // The table is not of one instant, so in theory it can hold a loop.
        line.take(all.len()).any(|(pid, ids)| is_root(*pid, ids))
    };
    all.iter().filter(descends).map(|(pid, ids)| (*pid, *ids)).collect()
}

/// The login session of this process, where there is a `/proc`.
pub(crate) fn session() -> Option<u32> {
    Some(ids_of(std::process::id())?.session)
}

#[derive(Clone, Copy)]
struct Ids {
    parent: u32,
    group: u32,
    session: u32,
}

/// The leader of each group in which a process that `is_wanted` has the lock on `file`.
fn groups_holding(file: &Path, is_wanted: impl Fn(u32, &Ids) -> bool) -> Vec<Process> {
    let Some(wanted) = identity(file) else { return Vec::new() };
    let holds_lock = |pid: u32, is_our_child: bool| {
        descriptors(pid).any(|descriptor| {
            let info = Path::new(&format!("/proc/{pid}/fdinfo")).join(descriptor.file_name());
            let info = fs::read_to_string(info).unwrap_or_default();
            // A command that another thread is starting has all our descriptors until its `exec`,
            // and already has its own group. It belongs to another job.
            let is_passing = is_our_child && closes_on_exec(&info);
            info.contains("\nlock:") && !is_passing && identity(&descriptor.path()) == Some(wanted)
        })
    };
    let group_if_holding = |pid| {
        let ids = ids_of(pid).filter(|ids| is_wanted(pid, ids))?;
        holds_lock(pid, ids.parent == std::process::id()).then_some(ids.group)
    };
    let groups: BTreeSet<_> = pids().filter_map(group_if_holding).collect();
    groups.into_iter().map(|id| Process::find(id).unwrap_or(Process::with_pid(id))).collect()
}

fn pids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

fn closes_on_exec(fdinfo: &str) -> bool {
    let flags = fdinfo.lines().find_map(|line| line.strip_prefix("flags:"));
    let flags = flags.and_then(|octal| u32::from_str_radix(octal.trim(), 8).ok());
    flags.is_some_and(|flags| flags & OFlags::CLOEXEC.bits() != 0)
}

/// The system calls for these are not used, because in a container any id may be 0, which their
/// safe wrappers cannot return.
fn ids_of(pid: u32) -> Option<Ids> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The fields follow the program's name, which may itself hold spaces and brackets.
    let fields = str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?;
    let mut ids = fields.split_ascii_whitespace().skip(1).map(str::parse);
    Some(Ids { parent: ids.next()?.ok()?, group: ids.next()?.ok()?, session: ids.next()?.ok()? })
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

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;
    use std::process::{Command, Stdio};

    #[test]
    fn a_tree_is_killed_down_to_its_last_process() {
        let mut job = Command::new("sh");
        job.args(["-c", "sh -c 'echo; sleep 20; echo alive' & wait"]).stdout(Stdio::piped());
        let mut job = job.spawn().unwrap();
        let mut stdout = job.stdout.take().unwrap();
        stdout.read_exact(&mut [0]).unwrap();
        super::kill_tree(job.id());
        assert_eq!(std::io::read_to_string(stdout).unwrap(), "");
        assert!(!job.wait().unwrap().success());
    }
}
