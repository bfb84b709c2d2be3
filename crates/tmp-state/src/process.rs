//! What the system says about a process id.

use rustix::io::Errno;
use rustix::process::Pid;

/// Whether a process with this id is running. On Linux, one that has ended and only waits to be
/// reaped is not.
pub fn is_running(pid: u32) -> bool {
    Process::find(pid).is_some()
}

pub(crate) struct Process {
    /// In clock ticks since boot. It tells a process from a later one with the same id.
    pub(crate) start: Option<u64>,
}

impl Process {
    pub(crate) fn find(pid: u32) -> Option<Self> {
        let id = Pid::from_raw(i32::try_from(pid).ok()?)?;
        if rustix::process::test_kill_process(id) == Err(Errno::SRCH) {
            return None;
        }
        // Where there is no /proc, the id alone has to do.
        let stat = std::fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
        Self::from_stat(&String::from_utf8_lossy(&stat))
    }

    fn from_stat(stat: &str) -> Option<Self> {
        // The fields follow the program's name, which may itself hold spaces and brackets.
        let fields: Vec<_> = stat.rsplit(')').next()?.split_ascii_whitespace().collect();
        // A first thread that has ended shows as a zombie while the others run on.
        if let (Some(&"Z" | &"X"), Some(&"0" | &"1")) = (fields.first(), fields.get(17)) {
            return None;
        }
        Some(Self { start: fields.get(19).and_then(|ticks| ticks.parse().ok()) })
    }
}

pub(crate) fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// Containers may share a host name and still number their processes apart.
pub(crate) fn pid_namespace() -> Option<String> {
    std::fs::read_link("/proc/self/ns/pid").ok()?.into_os_string().into_string().ok()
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
            let stat = format!("7 ({name}) S{} {start} 0", " 1".repeat(18));
            prop_assert_eq!(Process::from_stat(&stat).unwrap().start, Some(start));
            prop_assert!(Process::from_stat(&name).is_none_or(|found| found.start.is_none()));
        }
    }
}
