use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};

use crate::family::Family;

/// A held lock, which owns its file. Dropping it unlocks, even if a child still has the descriptor.
#[derive(Debug)]
#[must_use = "the lock is released when the guard is dropped"]
pub struct Guard {
    pub(crate) file: File,
    pub(crate) family: Family,
}

impl Guard {
    /// The locked file. It is open for reading, and under an exclusive `fcntl` lock for writing.
    pub fn file(&self) -> &File {
        &self.file
    }
}

impl AsFd for Guard {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // Closing alone would leave the lock with any child that another thread is spawning.
        let _ = self.family.unlock(&self.file);
    }
}
