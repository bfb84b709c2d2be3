use std::fs::Metadata;
use std::time::Duration;

use crate::place::{BRIEFLY, Place, touch};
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
    pub fn throttle(&self, name: &str, interval: Duration) -> Result<Throttle, Error> {
        Ok(Throttle { place: self.place(name)?, interval })
    }
}

impl Throttle {
    /// Stamps the file if it is due. Of racing callers exactly one gets [`Turn::Due`].
    pub fn pass(&self) -> Result<Turn, Error> {
        loop {
            match self.place.file()? {
                Some(found) if self.judge(&found) == Turn::Throttled => return Ok(Turn::Throttled),
                Some(_) => {}
                None if self.place.create_file()? => return Ok(Turn::Due),
                None => continue,
            }
            // Rivals and sweeps take this lock too, and each looks again under it.
            if let Some((guard, found)) = self.place.lock_file(BRIEFLY)? {
                let turn = self.judge(&found);
                if turn == Turn::Due {
                    touch(guard.file()).map_err(|e| Error::io("stamp", &self.place.path, e))?;
                }
                return Ok(turn);
            }
        }
    }

    /// Answers without stamping, for a hook that looks early and passes only when it fires.
    pub fn peek(&self) -> Result<Turn, Error> {
        Ok(self.place.file()?.map_or(Turn::Due, |found| self.judge(&found)))
    }

    fn judge(&self, marker: &Metadata) -> Turn {
        if self.place.age(marker) >= self.interval { Turn::Due } else { Turn::Throttled }
    }
}
