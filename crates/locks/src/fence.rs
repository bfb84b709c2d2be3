//! Keeping a holder that has lost its lock from writing.
//!
//! A shared file system takes a lock away from a host that it cannot reach, and tells it nothing.
//! Say host A locks a store, reads it and is cut off. Host B gets the lock and writes. A comes back,
//! its blocked calls go through, and it replaces the file with one that lacks B's change.
//!
//! So each holder makes a directory, its fence, and renames every new file into place from there.
//! Before it reads anything, it removes the fences of all earlier holders. A's rename then either
//! came before that, and B reads its result, or it fails.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::sharing::share_with_writers;

/// A holder's own directory, in `LOCK.fences/`. Dropping it removes it.
#[derive(Debug)]
pub(crate) struct Fence(PathBuf);

impl Fence {
    /// `check_lock` must fail if the lock on `lock_file` has been lost.
    pub(crate) fn create(
        lock_file: &Path,
        check_lock: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<Self> {
        let all = lock_file.with_added_extension("fences");
        let ours = all.join(format!("{:016x}", fastrand::u64(..)));
        fs::create_dir_all(&ours)?;
        for dir in [&all, &ours] {
            let _ = dir.metadata().map(|found| share_with_writers(dir, &found));
        }
        let fence = Self(ours);
        let listed: Vec<_> = fs::read_dir(&all)?.collect::<Result<_, _>>()?;
        // A `DirEntry` keeps its directory open, which on some mounts freezes our view of it.
        let listed: Vec<_> = listed.into_iter().map(|entry| entry.path()).collect();

        // If we hold the lock now, then ours was there before any later holder looked, and every
        // other that we listed belongs to an earlier one.
        check_lock()?;
        for earlier in listed.iter().filter(|dir| **dir != fence.0) {
            remove(earlier)?;
        }
        Ok(fence)
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.0
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        // What stays is removed by the next holder.
        let _ = remove(&self.0);
    }
}

fn remove(fence: &Path) -> io::Result<()> {
    loop {
        match fs::remove_dir(fence).or_else(|_| fs::remove_dir_all(fence)) {
            // Its owner has just come back, and has put a file there.
            Err(cause) if cause.kind() == ErrorKind::DirectoryNotEmpty => {}
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
            removed => return removed,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_holder_removes_the_last_one_s_fence_and_a_deposed_one_removes_none() {
        let dir = tempfile::tempdir().unwrap();
        let lock = dir.path().join(".lock");
        let cut_off = Fence::create(&lock, || Ok(())).unwrap();
        fs::write(cut_off.dir().join("staged"), "old").unwrap();

        let holder = Fence::create(&lock, || Ok(())).unwrap();
        assert!(!cut_off.dir().exists());
        assert!(Fence::create(&lock, || Err(io::Error::other("lost"))).is_err());
        assert!(holder.dir().exists());

        drop(holder);
        assert_eq!(fs::read_dir(dir.path().join(".lock.fences")).unwrap().count(), 0);
    }
}
