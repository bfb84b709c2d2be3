use std::fs;
use std::path::Path;

use crate::{Error, Writer};

/// A [`Writer`] whose changes fail once its caller has lost its lock. See [`Writer::fenced`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Fenced<'a> {
    writer: Writer,
    fence: Option<&'a Path>,
}

impl Writer {
    /// For changes made under a lock that a shared file system may take away.
    ///
    /// `fence` is what the lock's guard gives: a directory, on the same file system, that the next
    /// holder removes. Each change is a rename into or out of it. With `None`, as on a local file
    /// system, this writes as usual.
    pub fn fenced(self, fence: Option<&Path>) -> Fenced<'_> {
        Fenced { writer: self, fence }
    }
}

impl Fenced<'_> {
    /// As [`Writer::replace`].
    ///
    /// # Errors
    ///
    /// Also [`Error::LockLost`].
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        match self.fence {
            Some(_) => self.replace_all(&[(path, bytes)]),
            None => self.writer.replace(path, bytes),
        }
    }

    /// As [`Writer::replace_all`].
    ///
    /// # Errors
    ///
    /// Also [`Error::LockLost`].
    pub fn replace_all(&self, files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<(), Error> {
        let replaced = self.writer.replace_all_from(self.fence, files);
        replaced.or_else(|error| self.require_fence().and(Err(error)))
    }

    /// As [`Writer::remove`].
    ///
    /// # Errors
    ///
    /// Also [`Error::LockLost`].
    pub fn remove(&self, path: &Path) -> Result<bool, Error> {
        let Some(fence) = self.fence else {
            return self.writer.remove(path);
        };
        // The file goes when the fence does.
        let moved = fs::rename(path, fence.join("removed"));
        if moved.is_err() {
            self.require_fence()?;
        }
        self.writer.sync_if_found(moved, "remove", path, path)
    }

    fn require_fence(&self) -> Result<(), Error> {
        match self.fence {
            Some(fence) if !fence.exists() => {
                Err(Error::LockLost { path: fence.parent().unwrap_or(fence).with_extension("") })
            }
            _ => Ok(()),
        }
    }
}
