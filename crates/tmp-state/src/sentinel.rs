use crate::place::{Place, WRITER};
use crate::{Error, Tmp};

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

impl Tmp {
    /// The sentinel of this name. Touches nothing.
    ///
    /// # Errors
    ///
    /// If the name would leave its directory, or has a placeholder that was given no value.
    pub fn sentinel(&self, name: &str) -> Result<Sentinel, Error> {
        Ok(Sentinel(self.place(name)?))
    }
}

impl Sentinel {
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
        Ok(self.0.marker()?.is_some() && WRITER.remove(&self.0.path)?)
    }
}
