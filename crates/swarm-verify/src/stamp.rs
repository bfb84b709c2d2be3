//! Telling whether a file has changed.

use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use crate::session::{LOGS_DIR, SIGNALS_DIR};

/// A directory with more entries than this is not compared.
const MAX_ENTRIES: usize = 20_000;

/// The FNV-1a hash, of 64 bits. It is stored, so it must be the same in every release. It tells
/// accidents apart, and is no defence against someone who wants a collision.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Digest(u64);

impl Digest {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        Self(0xcbf2_9ce4_8422_2325).and(bytes)
    }

    pub(crate) fn of_stream(mut stream: impl Read) -> io::Result<Self> {
        let (mut digest, mut buffer) = (Self::of(b""), [0; 1 << 14]);
        loop {
            match stream.read(&mut buffer)? {
                0 => return Ok(digest),
                read => digest = digest.and(&buffer[..read]),
            }
        }
    }

    pub(crate) fn hex(self) -> String {
        format!("{:016x}", self.0)
    }

    fn and(self, bytes: &[u8]) -> Self {
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        Self(bytes.iter().fold(self.0, step))
    }
}

/// A word that changes whenever the file, or anything in the directory, is written or replaced.
/// `None` if it is absent, is a device or the like, or is too large a directory to tell.
pub(crate) fn of(path: &Path) -> Option<String> {
    Some(examine(path)?.0)
}

/// As [`of`], and returns only once a further write is sure to change the stamp. File times move
/// in steps, of some milliseconds or on some file systems of a whole second.
pub(crate) fn before_writing(path: &Path) -> Option<String> {
    let (stamp, (seconds, nanos)) = examine(path)?;
    let changed = SystemTime::UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanos as u32);
    let age = changed.elapsed().unwrap_or_else(|ahead| ahead.duration());
    match nanos {
        // Such a file system is usually another host's, whose clock may be minutes off.
        0 if age < Duration::from_hours(1) => std::thread::sleep(Duration::from_secs(1)),
        _ => std::thread::sleep(Duration::from_millis(15).saturating_sub(age)),
    }
    Some(stamp)
}

/// The stamp, and the latest time of change in seconds and nanoseconds.
fn examine(path: &Path) -> Option<(String, (i64, i64))> {
    let top = fs::metadata(path).ok()?;
    if top.is_file() {
        return Some((of_entry(&top).hex(), (top.ctime(), top.ctime_nsec())));
    }
    if !top.is_dir() {
        return None;
    }
    let (mut sum, mut latest) = (0_u64, (0, 1));
    let is_ours = |name: &std::ffi::OsStr| name == SIGNALS_DIR || name == LOGS_DIR;
    let entries = WalkDir::new(path).into_iter().filter_entry(|entry| !is_ours(entry.file_name()));
    for (count, found) in entries.flatten().filter_map(|entry| entry.metadata().ok()).enumerate() {
        if count > MAX_ENTRIES {
            return None;
        }
        // A folder's own times are left out: they change when a log is first written in it.
        let digest =
            if found.is_dir() { Digest::of(&found.ino().to_le_bytes()) } else { of_entry(&found) };
        sum = sum.wrapping_add(digest.0);
        latest = latest.max((found.ctime(), found.ctime_nsec()));
    }
    Some((Digest(sum).hex(), latest))
}

/// The device is left out, because each host numbers a shared mount differently.
fn of_entry(found: &Metadata) -> Digest {
    let times = [found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec()];
    let numbers = times.map(i64::cast_unsigned).into_iter().chain([found.ino(), found.len()]);
    numbers.fold(Digest::of(b""), |digest, number| digest.and(&number.to_le_bytes()))
}
