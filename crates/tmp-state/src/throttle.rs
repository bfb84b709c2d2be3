use std::fs::Metadata;
use std::time::Duration;

use until::Until;

use crate::clock::touch;
use crate::place::{BRIEF_WAIT, Place};
use crate::{Error, Tmp};

/// An empty file whose mtime says when something was last done.
///
/// It is due when the file is absent, or its mtime is at least the interval away from now, in
/// either direction: a change of the clock cannot mute a hook for good.
#[derive(Clone, Debug)]
pub struct Throttle {
    place: Place,
    interval: Duration,
}

/// A throttle's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Turn {
    /// Go ahead.
    Due,
    /// Too soon.
    Throttled,
}

impl Tmp {
    /// The throttle of this name, which lets one caller pass every `interval`. Touches nothing.
    ///
    /// # Errors
    ///
    /// As [`sentinel`](Self::sentinel).
    pub fn throttle(&self, name: &str, interval: Duration) -> Result<Throttle, Error> {
        Ok(Throttle { place: self.place(name)?, interval })
    }
}

impl Throttle {
    /// Stamps the file if it is due. Of racing callers exactly one gets [`Turn::Due`].
    ///
    /// # Errors
    ///
    /// If the path cannot be used, or holds anything but a regular file of the caller's.
    pub fn pass(&self) -> Result<Turn, Error> {
        loop {
            match self.place.marker()? {
                Some(found) if self.place.clock.distance(&found) < self.interval => {
                    return Ok(Turn::Throttled);
                }
                Some(_) => {}
                None if self.place.create_file()? => return Ok(Turn::Due),
                None => continue,
            }
            // Several callers may have found it due. Each looks again under this lock, which a
            // sweep takes too, so all but the first see the new stamp.
            if let Some((guard, found)) = self.place.lock_file(&Until::after(BRIEF_WAIT))? {
                let turn = self.judge(&found);
                if turn == Turn::Due {
                    touch(guard.file()).map_err(|e| Error::io("stamp", &self.place.path, e))?;
                }
                return Ok(turn);
            }
        }
    }

    /// Answers without stamping, for a hook that looks early and passes only when it fires.
    ///
    /// # Errors
    ///
    /// If the path cannot be used, or holds anything but a regular file of the caller's.
    pub fn peek(&self) -> Result<Turn, Error> {
        Ok(self.place.file()?.map_or(Turn::Due, |found| self.judge(&found)))
    }

    fn judge(&self, marker: &Metadata) -> Turn {
        let age = self.place.age(marker, self.interval);
        if age >= self.interval { Turn::Due } else { Turn::Throttled }
    }
}
