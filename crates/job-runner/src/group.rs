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
    let all: BTreeMap<u32, Ids> = pids().filter_map(|pid| Some((pid, ids_of(pid)?))).collect();
    let descends = |ids: &Ids| {
        let ancestors = std::iter::successors(Some(ids), |child| all.get(&child.parent));
        // The table is not of one instant, so in theory it can hold a loop.
        ancestors.take(all.len()).any(|ancestor| ancestor.group == id)
    };
    let leaders =
        all.iter().filter(|(pid, ids)| **pid != id && ids.group == **pid && descends(ids));
    leaders.filter_map(|(pid, _)| Process::find(*pid)).collect()
}

/// The login session of this process, where there is a `/proc`.
pub(crate) fn session() -> Option<u32> {
    Some(ids_of(std::process::id())?.session)
}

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
