use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use crate::family::Granted;
use crate::fence::Fence;

/// A held lock, which owns its file. Dropping it unlocks, even if a child still has the descriptor.
#[derive(Debug)]
#[must_use = "the lock is released when the guard is dropped"]
pub struct Guard(Box<Held>);

/// Boxed, because callers keep guards in enums whose other variants are small.
#[derive(Debug)]
struct Held {
    /// This comes first, so that it is removed while the lock is still held.
    fence: Option<Fence>,
    lock: Granted,
}

impl Guard {
    /// The locked file. It is open for reading, and under an exclusive `fcntl` lock for writing.
    pub fn file(&self) -> &File {
        self.0.lock.file()
    }

    /// For a [fenced](crate::Lock::fenced) lock on a shared file system, a directory that exists
    /// only until someone else gets the lock. Give it to `state_file::Writer::fenced`.
    pub fn fence(&self) -> Option<&Path> {
        self.0.fence.as_ref().map(Fence::dir)
    }

    /// Asks the file system. A shared one takes a lock away from a host that it cannot reach for
    /// a minute or two, and does not tell it.
    pub fn is_still_held(&self) -> bool {
        self.0.lock.is_still_held()
    }

    pub(crate) fn new(lock: Granted, fence: Option<Fence>) -> Self {
        Self(Box::new(Held { fence, lock }))
    }
}

impl AsFd for Guard {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file().as_fd()
    }
}
