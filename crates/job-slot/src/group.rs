//! Ending a process group whose leader is not, or no longer, our child.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use liveness::{Descriptor, Life, Process, ProcessInfo};
use rustix::io::Errno;
use rustix::process::{Pid, Signal};
use until::Until;

/// SIGTERM and then SIGKILL, each with how long the group has to end after it.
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

/// Kills the process group `id`, whose leader must be our child and not yet reaped.
pub fn kill_group(id: u32) {
    signal(id, Signal::KILL);
}

fn signal(id: u32, signal: Signal) {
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
    let is_member = |process: &&ProcessInfo| process.group == leader.pid();
    all().iter().filter(is_member).any(|member| !member.descriptors(file).is_empty())
}

/// The group leaders that have inherited the lock on `file`, and are still in the login session
/// `session`. One that has left it, such as a tmux server, may serve others by now.
pub(crate) fn leaders_holding(file: &Path, session: u32) -> Vec<Process> {
    groups_holding(file, |process| process.group == process.pid && process.session == session)
}

/// The groups, in our login session, of the processes that have our own lock on `file`.
pub(crate) fn heirs_of(file: &Path) -> Vec<Process> {
    let Some(ours) = ProcessInfo::of(std::process::id()) else { return Vec::new() };
    groups_holding(file, |process| process.group != ours.group && process.session == ours.session)
}

/// Whether a process outside our own group has our own lock on `file`.
pub(crate) fn any_other_holds(file: &Path) -> bool {
    let Some(ours) = ProcessInfo::of(std::process::id()) else { return false };
    // Only what began after us can have inherited it, and this spares reading the others' files.
    !groups_holding(file, |process| process.group != ours.group && process.start >= ours.start)
        .is_empty()
}

/// A group, outside our login session, that has our own lock on `file`.
pub(crate) fn daemon_holding(file: &Path) -> Option<u32> {
    let ours = session()?;
    groups_holding(file, |process| process.session != ours).first().map(Process::pid)
}

/// The leaders of other groups that descend from a member of the group `id`. Agents run their
/// tools in such groups. A daemon is not among them, because it has left its parent.
pub(crate) fn below(id: u32) -> Vec<Process> {
    let family = with_descendants(|process| process.group == id).into_iter();
    let leaders = family.filter(|process| process.pid != id && process.group == process.pid);
    leaders.filter_map(|leader| Process::find(leader.pid)).collect()
}

/// Kills our child `id`, which has no group of its own, and on Linux all that descends from it.
pub fn kill_tree(id: u32) {
    // They are stopped first, so that none starts another while they are listed.
    for signal in [Signal::STOP, Signal::KILL] {
        let family = with_descendants(|it| it.pid == id).into_iter().map(|it| it.pid);
        for pid in std::iter::once(id).chain(family).filter_map(as_pid) {
            let _ = rustix::process::kill_process(pid, signal);
        }
    }
}

/// The login session of this process, if the system tells.
pub(crate) fn session() -> Option<u32> {
    Some(ProcessInfo::of(std::process::id())?.session)
}

/// The processes that are roots, or descend from one.
fn with_descendants(is_root: impl Fn(&ProcessInfo) -> bool) -> Vec<ProcessInfo> {
    let all: BTreeMap<_, _> = all().into_iter().map(|process| (process.pid, process)).collect();
    let descends = |process: &&ProcessInfo| {
        let line = std::iter::successors(Some(*process), |child| all.get(&child.parent));
        // The table is not of one instant, so in theory it can hold a loop.
        line.take(all.len()).any(&is_root)
    };
    all.values().filter(descends).cloned().collect()
}

/// The leader of each group in which a process that `is_wanted` has the lock on `file`.
fn groups_holding(file: &Path, is_wanted: impl Fn(&ProcessInfo) -> bool) -> Vec<Process> {
    let holds_lock = |process: &ProcessInfo| {
        // A command that another thread is starting has all our descriptors until its `exec`, and
        // already has its own group. It belongs to another job.
        let is_our_child = process.parent == std::process::id();
        let is_inherited = |it: &Descriptor| it.holds_lock && !(is_our_child && it.closes_on_exec);
        process.descriptors(file).iter().any(is_inherited)
    };
    let holders = all().into_iter().filter(is_wanted).filter(holds_lock);
    let groups: BTreeSet<_> = holders.map(|process| process.group).collect();
    groups.into_iter().map(|id| Process::find(id).unwrap_or(Process::with_pid(id))).collect()
}

fn all() -> Vec<ProcessInfo> {
    ProcessInfo::all().unwrap_or_default()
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
