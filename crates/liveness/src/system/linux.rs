//! What Linux tells of processes, through `/proc`.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use rustix::fs::OFlags;
use rustix::time::{ClockId, clock_gettime};

use crate::{Descriptor, ProcessInfo, ProcessState};

/// A sandbox may make a PID namespace and keep the `/proc` of the one outside it, in which the same
/// numbers are other processes.
static PROC_IS_OURS: LazyLock<bool> = LazyLock::new(|| {
    fs::read_link("/proc/self")
        .is_ok_and(|link| link.as_os_str() == &*std::process::id().to_string())
});

/// `None` if there is no such process, or if the system hides it.
pub(crate) fn info(pid: u32) -> Option<ProcessInfo> {
    if !*PROC_IS_OURS {
        return None;
    }
    parse_stat(pid, &read_small(&format!("/proc/{pid}/stat"))?)
}

pub(crate) fn all_pids() -> Option<Vec<u32>> {
    let entries = fs::read_dir("/proc").ok().filter(|_| *PROC_IS_OURS)?;
    Some(entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect())
}

/// Our locks belong to an open file and not to a process, so `/proc/locks` names no process for
/// them. The kernel does list them under each descriptor of that open file.
pub(crate) fn descriptors(pid: u32, real_path: &Path) -> Vec<Descriptor> {
    let links = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    // The text of a link is compared, because following one could block on a mount that has gone.
    let is_of_file =
        |link: &fs::DirEntry| fs::read_link(link.path()).is_ok_and(|to| to == real_path);
    let describe = |link: fs::DirEntry| {
        let number = link.file_name().into_string().ok()?;
        let info = fs::read_to_string(format!("/proc/{pid}/fdinfo/{number}")).ok()?;
        let flags = info.lines().find_map(|line| line.strip_prefix("flags:"))?;
        Some(Descriptor {
            holds_lock: info.contains("\nlock:"),
            closes_on_exec: u32::from_str_radix(flags.trim(), 8).ok()? & OFlags::CLOEXEC.bits()
                != 0,
        })
    };
    links.filter(is_of_file).filter_map(describe).collect()
}

/// The time of day at which a process with this [`ProcessInfo::start`] began.
pub(crate) fn start_time(ticks: u64) -> Option<SystemTime> {
    let uptime = Duration::try_from(clock_gettime(ClockId::Boottime)).ok()?;
    let millis = ticks.checked_mul(1000)?.checked_div(rustix::param::clock_ticks_per_second())?;
    SystemTime::now().checked_sub(uptime.saturating_sub(Duration::from_millis(millis)))
}

pub(crate) fn pid_namespace() -> Option<String> {
    fs::read_link("/proc/self/ns/pid").ok()?.into_os_string().into_string().ok()
}

pub(crate) fn boot_id() -> Option<String> {
    read_small("/proc/sys/kernel/random/boot_id")
}

pub(crate) fn machine_id() -> Option<String> {
    read_small("/etc/machine-id")
}

/// A file of one short line, in a single `read`. Hooks ask on every call.
fn read_small(path: &str) -> Option<String> {
    let mut bytes = [0; 1024];
    let length = File::open(path).ok()?.read(&mut bytes).ok()?;
    let line = String::from_utf8_lossy(bytes[..length].trim_ascii());
    (!line.is_empty()).then(|| line.into_owned())
}

fn parse_stat(pid: u32, stat: &str) -> Option<ProcessInfo> {
    // The program's name is in brackets, and may itself hold spaces and brackets.
    let (program, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = rest.split_ascii_whitespace().collect();
    // By the numbers of proc_pid_stat(5), in which the name is field 2.
    let field = |number: usize| fields.get(number - 3).copied();
    let threads: u32 = field(20)?.parse().ok()?;
    Some(ProcessInfo {
        program: program.to_owned(),
        pid,
        state: match field(3)? {
            // A first thread that has ended shows as a zombie while the others run on.
            "Z" | "X" if threads <= 1 => ProcessState::Zombie,
            "T" => ProcessState::Stopped,
            _ => ProcessState::Running,
        },
        parent: field(4)?.parse().ok()?,
        // A process that is being reaped shows a group of -1.
        group: field(5)?.parse().unwrap_or(0),
        session: field(6)?.parse().unwrap_or(0),
        foreground: field(8)?.parse().ok().filter(|group| *group > 0),
        start: field(22)?.parse().ok()?,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_name_of_a_program_changes_its_start(name in r"(?s)([() Z]|.){0,16}", start: u64) {
            let found = parse_stat(7, &format!("7 ({name}) S{} {start} 0", " 1".repeat(18))).unwrap();
            prop_assert_eq!((&found.program, found.start, found.is_zombie()), (&name, start, false));
            prop_assert!(parse_stat(7, &name).is_none());
        }
    }
}
