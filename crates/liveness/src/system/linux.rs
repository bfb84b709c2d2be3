//! What Linux tells of processes, through `/proc`.

use std::fs::{self, File};
use std::io::Read;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use rustix::time::{ClockId, clock_gettime};

use crate::process::Details;

/// A sandbox may make a PID namespace and keep the `/proc` of the one outside it, in which the same
/// numbers are other processes.
static PROC_IS_OURS: LazyLock<bool> = LazyLock::new(|| {
    fs::read_link("/proc/self")
        .is_ok_and(|link| link.as_os_str() == &*std::process::id().to_string())
});

/// `None` if there is no such process, or if the system hides it.
pub(crate) fn details(pid: u32) -> Option<Details> {
    if !*PROC_IS_OURS {
        return None;
    }
    parse_stat(&read_small(&format!("/proc/{pid}/stat"))?)
}

pub(crate) fn all_pids() -> Option<Vec<u32>> {
    let entries = fs::read_dir("/proc").ok().filter(|_| *PROC_IS_OURS)?;
    Some(entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect())
}

/// The time of day at which a process with this [`Details::start`] began.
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

fn parse_stat(stat: &str) -> Option<Details> {
    // The program's name is in brackets, and may itself hold spaces and brackets.
    let (program, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = rest.split_ascii_whitespace().collect();
    // By the numbers of proc_pid_stat(5), in which the name is field 2.
    let field = |number: usize| fields.get(number - 3).copied();
    let threads: u32 = field(20)?.parse().ok()?;
    Some(Details {
        program: program.to_owned(),
        // A first thread that has ended shows as a zombie while the others run on.
        is_zombie: matches!(field(3)?, "Z" | "X") && threads <= 1,
        parent: field(4)?.parse().ok()?,
        // A process that is being reaped shows a group of -1.
        group: field(5)?.parse().unwrap_or(0),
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
            let found = parse_stat(&format!("7 ({name}) S{} {start} 0", " 1".repeat(18))).unwrap();
            prop_assert_eq!((&found.program, found.start, found.is_zombie), (&name, start, false));
            prop_assert!(parse_stat(&name).is_none());
        }
    }
}
