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
    pub fn sentinel(&self, name: &str) -> Result<Sentinel, Error> {
        self.place(name).map(Sentinel)
    }
}

impl Sentinel {
    /// Makes the sentinel. Of racing callers exactly one wins.
    pub fn claim(&self) -> Result<Claim, Error> {
        Ok(if self.0.create_file()? { Claim::Won } else { Claim::AlreadyTaken })
    }

    /// Whether it exists.
    pub fn is_claimed(&self) -> Result<bool, Error> {
        Ok(self.0.file()?.is_some())
    }

    /// Removes it, so that it can be claimed again. Returns whether it existed.
    pub fn clear(&self) -> Result<bool, Error> {
        Ok(self.is_claimed()? && WRITER.remove(&self.0.path)?)
    }
}
