//! What macOS tells of processes. It has no PID namespaces.
#![expect(unsafe_code, reason = "these calls have no safe wrapper among our dependencies")]

use std::ffi::CStr;
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{mem, ptr};

use crate::{Descriptor, ProcessInfo, ProcessState};

/// `None` if there is no such process, or if the system hides it.
pub(crate) fn info(pid: u32) -> Option<ProcessInfo> {
    let pid = i32::try_from(pid).ok()?;
    let size = mem::size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: the struct holds only integers.
    let mut info: libc::proc_bsdinfo = unsafe { mem::zeroed() };
    // SAFETY: the call writes at most `size` bytes, to a struct of that size. The 1 asks for
    // zombies too.
    let written =
        unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 1, (&raw mut info).cast(), size) };
    let name: Vec<u8> = info.pbi_comm.iter().map(|&c| c as u8).take_while(|&c| c != 0).collect();
    (written == size).then(|| ProcessInfo {
        program: String::from_utf8_lossy(&name).into_owned(),
        pid: info.pbi_pid,
        state: match info.pbi_status {
            libc::SZOMB => ProcessState::Zombie,
            libc::SSTOP => ProcessState::Stopped,
            _ => ProcessState::Running,
        },
        // SAFETY: the call takes no pointer.
        session: u32::try_from(unsafe { libc::getsid(pid) }).unwrap_or(0),
        parent: info.pbi_ppid,
        group: info.pbi_pgid,
        foreground: Some(info.e_tpgid).filter(|group| *group > 0),
        start: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
    })
}

pub(crate) fn all_pids() -> Option<Vec<u32>> {
    // No pid on macOS is above 99,999.
    let mut pids = vec![0_u32; 100_000];
    let size = mem::size_of_val(pids.as_slice()) as i32;
    // SAFETY: the call writes at most `size` bytes, to a buffer of that size.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size) };
    pids.truncate(usize::try_from(count).ok().filter(|count| *count > 0)?);
    Some(pids)
}

pub(crate) fn descriptors(_pid: u32, _real_path: &Path) -> Vec<Descriptor> {
    Vec::new()
}

/// The time of day at which a process with this [`ProcessInfo::start`] began.
pub(crate) fn start_time(micros: u64) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_micros(micros))
}

pub(crate) fn pid_namespace() -> Option<String> {
    None
}

pub(crate) fn boot_id() -> Option<String> {
    sysctl(c"kern.bootsessionuuid")
}

pub(crate) fn machine_id() -> Option<String> {
    let mut id = [0_u8; 16];
    let no_limit = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes the 16 bytes of a UUID, and reads one `timespec`.
    let status = unsafe { libc::gethostuuid(id.as_mut_ptr(), &raw const no_limit) };
    (status == 0).then(|| format!("{:032x}", u128::from_be_bytes(id)))
}

fn sysctl(name: &CStr) -> Option<String> {
    let mut value = [0_u8; 64];
    let buffer = value.as_mut_ptr().cast();
    let mut size = value.len();
    // SAFETY: `name` ends in a NUL, and the call writes at most `size` bytes to the buffer.
    let status =
        unsafe { libc::sysctlbyname(name.as_ptr(), buffer, &raw mut size, ptr::null_mut(), 0) };
    let text = CStr::from_bytes_until_nul(&value).ok()?.to_str().ok()?;
    (status == 0).then(|| text.to_owned())
}
