//! Telling whether a file has changed.

use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use state_file::{Error, probe, probe_link};
use walkdir::WalkDir;

use crate::session::{LOGS_DIR, SIGNALS_DIR};

/// A directory with more entries than this is not compared.
const MAX_ENTRIES: usize = 20_000;

/// Seconds and nanoseconds.
type Time = (i64, i64);

/// The FNV-1a hash, of 64 bits. It is stored, so it must be the same in every release. It tells
/// accidents apart, and is no defence against someone who wants a collision.
#[derive(Clone, Copy, Debug)]
pub struct Digest(u64);

impl Digest {
    /// That of these bytes.
    pub fn of(bytes: &[u8]) -> Self {
        Self(0xcbf2_9ce4_8422_2325).and(bytes)
    }

    /// That of all that `stream` gives.
    ///
    /// # Errors
    ///
    /// If it cannot be read.
    pub fn of_stream(mut stream: impl Read) -> io::Result<Self> {
        let mut digest = Self::of(b"");
        let mut buffer = [0; 1 << 14];
        loop {
            match stream.read(&mut buffer)? {
                0 => return Ok(digest),
                read => digest = digest.and(&buffer[..read]),
            }
        }
    }

    /// As it is stored: sixteen digits.
    pub fn hex(self) -> String {
        format!("{:016x}", self.0)
    }

    /// That of the bytes so far, followed by these.
    #[must_use]
    pub fn and(self, bytes: &[u8]) -> Self {
        let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        Self(bytes.iter().fold(self.0, step))
    }
}

/// A word that changes whenever the file, or anything in the directory, is written or replaced.
/// `None` if it is absent, is a device or the like, or is too large a directory to tell.
pub(crate) fn of(path: &Path) -> Result<Option<String>, Error> {
    Ok(examine(path)?.map(|(stamp, _)| stamp))
}

/// As [`of`], and returns only once a further write is sure to change the stamp. File times move
/// in steps, of some milliseconds or on some file systems of a whole second.
pub(crate) fn before_writing(path: &Path) -> Result<Option<String>, Error> {
    let Some((stamp, (seconds, nanos))) = examine(path)? else { return Ok(None) };
    let changed = SystemTime::UNIX_EPOCH + Duration::new(seconds.max(0) as u64, nanos as u32);
    let age = changed.elapsed().unwrap_or_else(|ahead| ahead.duration());
    match nanos {
        // Such a file system is usually another host's, whose clock may be minutes off.
        0 if age < Duration::from_hours(1) => std::thread::sleep(Duration::from_secs(1)),
        _ => std::thread::sleep(Duration::from_millis(15).saturating_sub(age)),
    }
    Ok(Some(stamp))
}

/// The stamps of those of `paths` that have one, each taken as [`before_writing`] does.
pub(crate) fn all_before_writing(
    paths: impl Iterator<Item = PathBuf>,
) -> Result<Vec<String>, Error> {
    paths.filter_map(|path| before_writing(&path).transpose()).collect()
}

/// The stamp, and the latest time of change.
fn examine(path: &Path) -> Result<Option<(String, Time)>, Error> {
    match probe(path)? {
        Some(file) if file.is_file() => {
            Ok(Some((of_entry(&file).hex(), (file.ctime(), file.ctime_nsec()))))
        }
        Some(dir) if dir.is_dir() => examine_tree(path),
        _ => Ok(None),
    }
}

fn examine_tree(path: &Path) -> Result<Option<(String, Time)>, Error> {
    let mut sum = 0_u64;
    let mut latest: Time = (0, 1);
    let is_ours = |name: &std::ffi::OsStr| name == SIGNALS_DIR || name == LOGS_DIR;
    let entries = WalkDir::new(path).into_iter().filter_entry(|entry| !is_ours(entry.file_name()));
    for (count, entry) in entries.enumerate() {
        if count > MAX_ENTRIES {
            return Ok(None);
        }
        let found = match entry {
            Ok(top) if top.depth() == 0 => probe(path)?,
            Ok(entry) => probe_link(entry.path())?,
            Err(cause) => match cause.into_io_error().map(|cause| Error::io("list", path, cause)) {
                Some(error) if error.is_outage() => return Err(error),
                _ => None,
            },
        };
        let Some(found) = found else { continue };
        // A folder's own times are left out: they change when a log is first written in it.
        let digest =
            if found.is_dir() { Digest::of(&found.ino().to_le_bytes()) } else { of_entry(&found) };
        sum = sum.wrapping_add(digest.0);
        latest = latest.max((found.ctime(), found.ctime_nsec()));
    }
    Ok(Some((Digest(sum).hex(), latest)))
}

/// The time of the last change of status is left out, because `chmod` and `chown` move it and write
/// nothing. So is the device, because each host numbers a shared mount differently.
fn of_entry(found: &Metadata) -> Digest {
    // A new file may get the inode of the old, and from `tar` or `cp -p` its time as well.
    let born = found.created().ok().and_then(|at| at.duration_since(SystemTime::UNIX_EPOCH).ok());
    let times = [found.mtime(), found.mtime_nsec()].map(i64::cast_unsigned);
    let numbers = times.into_iter().chain([found.ino(), found.len()]);
    let start = Digest::of(&born.unwrap_or_default().as_nanos().to_le_bytes());
    numbers.fold(start, |digest, number| digest.and(&number.to_le_bytes()))
}
