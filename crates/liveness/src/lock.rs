use std::path::PathBuf;

use locks::{Error, Guard, Lock};

/// A kernel lock that a holder keeps for as long as it lives.
///
/// It is always of the `fcntl` family, the only one that can be probed without being taken: with
/// `flock`, a mere look could make a new holder's attempt fail.
#[derive(Clone, Debug)]
#[must_use]
pub struct LifeLock(Lock);

impl LifeLock {
    /// The lock on this file. Keep it beside the data that the holder has, so that whoever can
    /// reach the one can reach the other.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(Lock::fcntl(path))
    }

    /// For directories such as `/tmp`: refuses a symbolic link, and a file of another user.
    pub fn in_shared_dir(self) -> Self {
        Self(self.0.in_shared_dir())
    }

    /// Becomes the holder, creating the file if need be; `None` if another holder is alive. A
    /// child that inherits the guard's descriptor keeps the holder alive after a kill.
    pub fn hold(&self) -> Result<Option<Guard>, Error> {
        self.0.try_acquire()
    }

    /// Whether a holder is alive. An absent file has none.
    pub fn is_held(&self) -> Result<bool, Error> {
        self.0.is_held()
    }
}
