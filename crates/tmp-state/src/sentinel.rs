use crate::Error;
use crate::place::{Place, WRITER};

/// An empty file whose existence says that something has been done.
#[derive(Clone, Debug)]
pub struct Sentinel(Place);

/// The outcome of [`Sentinel::claim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Claim {
    /// This call made the sentinel.
    Won,
    /// It was there already.
    AlreadyTaken,
}

impl Sentinel {
    pub(crate) fn new(place: Place) -> Self {
        Self(place)
    }

    /// Makes the sentinel. Of racing callers exactly one wins.
    ///
    /// # Errors
    ///
    /// If the path cannot be used, or holds anything but a regular file of the caller's.
    pub fn claim(&self) -> Result<Claim, Error> {
        Ok(if self.0.create_file()? { Claim::Won } else { Claim::AlreadyTaken })
    }

    /// Whether it exists.
    ///
    /// # Errors
    ///
    /// If the path cannot be used, or holds anything but a regular file of the caller's.
    pub fn is_claimed(&self) -> Result<bool, Error> {
        Ok(self.0.file()?.is_some())
    }

    /// Removes it, so that it can be claimed again. Returns whether it existed.
    ///
    /// # Errors
    ///
    /// If the path cannot be used, or holds anything but a regular file of the caller's.
    pub fn clear(&self) -> Result<bool, Error> {
        Ok(self.is_claimed()? && WRITER.remove(&self.0.path)?)
    }
}
