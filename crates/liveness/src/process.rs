use std::fmt;
use std::time::{Duration, SystemTime};

use rustix::io::Errno;
use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use crate::origin::{self, Origin};
use crate::{Life, ProcessInfo, system};

/// File times and start times come from different clocks, and some are in whole seconds.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// One process, told apart from every other that has had or will have its pid.
///
/// Store it as JSON: `pid`, and where known `start`, `pid_namespace`, `boot`, `machine` and `host`.
/// It displays as `pid 12 on host`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Process {
    pid: u32,
    /// On Linux, in clock ticks since boot.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
    #[serde(flatten)]
    origin: Origin,
    #[serde(skip)]
    seen_at: Option<SystemTime>,
}

impl Process {
    /// This process.
    pub fn current() -> Self {
        let pid = std::process::id();
        Self::here(pid, ProcessInfo::of(pid))
    }

    /// The running process that has this pid here and now.
    pub fn find(pid: u32) -> Option<Self> {
        let info = ProcessInfo::of(pid);
        let is_running = info.as_ref().map_or_else(|| exists(pid), |found| !found.is_zombie());
        is_running.then(|| Self::here(pid, info))
    }

    /// A pid from another tool's record. Add whatever else that record gives: what it leaves out
    /// is taken to be as it is here.
    pub fn with_pid(pid: u32) -> Self {
        Self { pid, start: None, origin: Origin::default(), seen_at: None }
    }

    /// Adds its start time, as field 22 of `/proc/PID/stat` gives it.
    #[must_use]
    pub fn started(mut self, ticks: u64) -> Self {
        self.start = Some(ticks);
        self
    }

    /// Adds its PID namespace, as the link `/proc/PID/ns/pid` gives it.
    #[must_use]
    pub fn in_namespace(mut self, namespace: impl Into<String>) -> Self {
        self.origin.pid_namespace = Some(namespace.into());
        self
    }

    /// Adds the content of its machine's `/etc/machine-id`.
    #[must_use]
    pub fn on_machine(mut self, id: impl Into<String>) -> Self {
        self.origin.machine = Some(id.into());
        self
    }

    /// Adds its host's name.
    #[must_use]
    pub fn on_host(mut self, name: impl Into<String>) -> Self {
        self.origin.host = Some(name.into());
        self
    }

    /// Adds a time at which it was running, such as when it wrote its record. This stands in for a
    /// start time and a namespace that the record lacks: a process that started later is another
    /// one, and a PID namespace that was made later is not where the pid came from.
    #[must_use]
    pub fn seen_at(mut self, time: SystemTime) -> Self {
        self.seen_at = Some(time);
        self
    }

    /// Its pid, which may only be killed or shown as a remedy if it [is here](Self::is_here).
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Its start time, in the system's own unit.
    pub fn start(&self) -> Option<u64> {
        self.start
    }

    /// Its PID namespace.
    pub fn pid_namespace(&self) -> Option<&str> {
        self.origin.pid_namespace.as_deref()
    }

    /// The name that its host had when it was recorded.
    pub fn host(&self) -> Option<&str> {
        self.origin.host.as_deref()
    }

    /// Whether its pid was given out in our PID namespace, on this machine.
    pub fn is_here(&self) -> bool {
        self.origin.is_here() && !self.predates_our_namespace()
    }

    /// Whether both name one process, even if its host was renamed between the two records.
    pub fn is_same_as(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
            one.is_none() || other.is_none() || one == other
        }
        self.pid == other.pid
            && agree(&self.start, &other.start)
            && agree(&self.origin.pid_namespace, &other.origin.pid_namespace)
            && agree(&self.origin.boot, &other.origin.boot)
    }

    /// Whether it is still running.
    pub fn life(&self) -> Life {
        if !self.is_here() {
            return self.life_elsewhere();
        }
        match ProcessInfo::of(self.pid) {
            Some(found) if found.is_zombie() || self.was_replaced_by(&found) => Life::Dead,
            Some(_) => Life::Alive,
            None if !exists(self.pid) => Life::Dead,
            // Some process has the pid, but the system hides it, so its start cannot be compared.
            None if self.start.is_some() => Life::Unknown,
            None => Life::Alive,
        }
    }

    /// Whether anything still runs in the process group that this process was the leader of.
    ///
    /// `Alive` proves that the group with this id is that very group, so it may be killed. If
    /// the leader has been reaped and the id still has members, the answer is `Unknown`, since the
    /// id may have passed to another group in the meantime.
    pub fn group_life(&self) -> Life {
        if !self.is_here() {
            return self.life_elsewhere();
        }
        let group = to_pid(self.pid);
        if group.is_none_or(|id| rustix::process::test_kill_process_group(id) == Err(Errno::SRCH)) {
            return Life::Dead;
        }
        match ProcessInfo::of(self.pid) {
            // The system does not give out a pid while a group still has it as its id.
            Some(leader) if self.was_replaced_by(&leader) => Life::Dead,
            Some(leader) if !leader.is_zombie() && self.start.is_some() => Life::Alive,
            _ if Self::members_of(self.pid).is_some_and(|members| members.is_empty()) => Life::Dead,
            Some(_) if self.start.is_some() => Life::Alive,
            _ => Life::Unknown,
        }
    }

    /// The running processes that its terminal gives input to, oldest first; `None` if it has no
    /// terminal, or is not running here.
    pub fn foreground(&self) -> Option<Vec<Self>> {
        Self::members_of(self.info()?.foreground?)
    }

    /// The time of day at which it began, if it is running here.
    pub fn started_at(&self) -> Option<SystemTime> {
        system::start_time(self.info()?.start)
    }

    /// The name of its program, cut to about 15 bytes, if it is running here.
    pub fn program(&self) -> Option<String> {
        Some(self.info()?.program)
    }

    /// Its parent, that one's parent and so on, as far as this PID namespace goes.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        let parent = |child: &Self| Self::find(child.info()?.parent);
        std::iter::successors(parent(self), parent)
    }

    fn here(pid: u32, info: Option<ProcessInfo>) -> Self {
        Self { pid, start: info.map(|found| found.start), origin: Origin::here(), seen_at: None }
    }

    /// The running processes of a group, oldest first; `None` if they cannot be listed.
    fn members_of(group: u32) -> Option<Vec<Self>> {
        let is_member = |found: &ProcessInfo| found.group == group && !found.is_zombie();
        let mut members: Vec<_> =
            ProcessInfo::all()?.into_iter().filter(is_member).map(Self::from).collect();
        members.sort_by_key(|member| (member.start, member.pid));
        Some(members)
    }

    fn info(&self) -> Option<ProcessInfo> {
        ProcessInfo::of(self.pid).filter(|found| self.is_here() && !self.was_replaced_by(found))
    }

    fn life_elsewhere(&self) -> Life {
        if self.origin.is_earlier_boot() { Life::Dead } else { Life::Unknown }
    }

    /// Whether `found`, which has our pid now, is a later process.
    fn was_replaced_by(&self, found: &ProcessInfo) -> bool {
        match self.start {
            Some(start) => start != found.start,
            None => self.was_seen_before(found, CLOCK_SLACK),
        }
    }

    /// A sandbox makes a new namespace for each command, so there this is true of most records.
    fn predates_our_namespace(&self) -> bool {
        self.seen_at.is_some()
            && self.origin.pid_namespace.is_none()
            && origin::is_in_container()
            && ProcessInfo::of(1).is_none_or(|first| self.was_seen_before(&first, Duration::ZERO))
    }

    fn was_seen_before(&self, other: &ProcessInfo, slack: Duration) -> bool {
        let (Some(seen), Some(started)) = (self.seen_at, system::start_time(other.start)) else {
            return false;
        };
        started.duration_since(seen).is_ok_and(|gap| gap > slack)
    }
}

impl From<ProcessInfo> for Process {
    fn from(info: ProcessInfo) -> Self {
        Self::here(info.pid, Some(info))
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pid {}", self.pid)?;
        match self.host() {
            Some(host) if !self.is_here() && host == origin::host_name() => {
                write!(f, " in another PID namespace on {host}")
            }
            Some(host) => write!(f, " on {host}"),
            None => Ok(()),
        }
    }
}

fn exists(pid: u32) -> bool {
    to_pid(pid).is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(Errno::SRCH))
}

fn to_pid(pid: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(pid).ok()?)
}
