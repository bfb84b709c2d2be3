//! Finding who holds a lock.
//!
//! Our locks belong to an open file and not to a process, so the kernel names no process for them.
//! It does list them under each descriptor of that open file, in `/proc/PID/fdinfo`.

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) fn of(path: &Path) -> Vec<u32> {
    let Ok(path) = path.canonicalize() else { return Vec::new() };
    let mut pids: Vec<u32> = entries(Path::new("/proc"))
        .filter_map(|process| process.file_name()?.to_str()?.parse().ok())
        .filter(|pid| holds(*pid, &path))
        .collect();
    pids.sort_unstable();
    pids
}

/// Compares the text of each link, because following one could block on a mount that has gone.
fn holds(pid: u32, path: &Path) -> bool {
    let process = PathBuf::from(format!("/proc/{pid}"));
    let descriptors = entries(&process.join("fd"));
    descriptors
        .filter(|link| fs::read_link(link).is_ok_and(|target| target == path))
        .filter_map(|link| fs::read_to_string(process.join("fdinfo").join(link.file_name()?)).ok())
        .any(|info| info.lines().any(|line| line.starts_with("lock:")))
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}
