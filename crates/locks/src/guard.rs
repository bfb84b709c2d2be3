use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use crate::family::Family;
use crate::fence::Fence;

/// A held lock, which owns its file. Dropping it unlocks, even if a child still has the descriptor.
#[derive(Debug)]
#[must_use = "the lock is released when the guard is dropped"]
pub struct Guard(Box<Held>);

/// Boxed, because callers keep guards in enums whose other variants are small.
#[derive(Debug)]
struct Held {
    file: File,
    family: Family,
    fence: Option<Fence>,
}

impl Guard {
    /// The locked file. It is open for reading, and under an exclusive `fcntl` lock for writing.
    pub fn file(&self) -> &File {
        &self.0.file
    }

    /// For a [fenced](crate::Lock::fenced) lock on a shared file system, a directory that exists
    /// only until someone else gets the lock. Give it to `state_file::Writer::fenced`.
    pub fn fence(&self) -> Option<&Path> {
        self.0.fence.as_ref().map(Fence::dir)
    }

    pub(crate) fn new(file: File, family: Family) -> Self {
        Self(Box::new(Held { file, family, fence: None }))
    }

    pub(crate) fn set_fence(&mut self, fence: Option<Fence>) {
        self.0.fence = fence;
    }
}

impl AsFd for Guard {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.file.as_fd()
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        drop(self.0.fence.take());
        // Closing alone would leave the lock with any child that another thread is spawning.
        let _ = self.0.family.unlock(&self.0.file);
    }
}
