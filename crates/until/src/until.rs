use std::fmt;
use std::time::{Duration, Instant};

use crate::{Cancel, Subscription};

const FIRST_PAUSE_MICROS: u64 = 200;
const LONGEST_PAUSE_MICROS: u64 = 5000;

/// When a wait must end although what it waits for has not happened.
#[derive(Clone, Debug)]
#[must_use]
pub struct Until {
    deadline: Option<Instant>,
    cancel: Option<Cancel>,
}

/// Why a wait ended without what it was waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    /// Its deadline passed.
    Deadline,
    /// Its [`Cancel`] was used.
    Cancelled,
}

impl Until {
    /// No deadline.
    pub fn forever() -> Self {
        Self { deadline: None, cancel: None }
    }

    /// Ends at `deadline`.
    pub fn at(deadline: Instant) -> Self {
        Self { deadline: Some(deadline), cancel: None }
    }

    /// Ends `limit` from now. With zero, a wait looks once.
    pub fn after(limit: Duration) -> Self {
        Self { deadline: Instant::now().checked_add(limit), cancel: None }
    }

    /// Also ends when `cancel` is used. This replaces any earlier one.
    pub fn or_cancelled(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }

    /// The same, but ending no later than `limit` from now. It suits one step of a longer wait.
    pub fn at_most(&self, limit: Duration) -> Self {
        let deadlines = [self.deadline, Self::after(limit).deadline];
        Self { deadline: deadlines.into_iter().flatten().min(), cancel: self.cancel.clone() }
    }

    /// The same, but with a deadline no sooner than `limit` from now. It suits the lock that a last
    /// look needs, which another caller may hold for an instant just as the deadline passes.
    pub fn at_least(&self, limit: Duration) -> Self {
        let both = self.deadline.zip(Self::after(limit).deadline);
        Self { deadline: both.map(|(ours, other)| ours.max(other)), cancel: self.cancel.clone() }
    }

    /// The time to the deadline, which is [`Duration::MAX`] if there is none.
    pub fn remaining(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()))
    }

    /// Whether it has no deadline and cannot be cancelled, so that a wait may block in the kernel.
    pub fn is_forever(&self) -> bool {
        self.deadline.is_none() && self.cancel.is_none()
    }

    /// Whether it has been cancelled. Ask just before taking something that cannot be put back.
    pub fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(Cancel::is_cancelled)
    }

    /// As [`Cancel::on_cancel`]; `None` if this cannot be cancelled.
    #[must_use = "the callback is removed when the subscription is dropped"]
    pub fn on_cancel(&self, callback: impl FnOnce() + Send + 'static) -> Option<Subscription> {
        Some(self.cancel.as_ref()?.on_cancel(callback))
    }

    /// Succeeds while the wait may go on.
    ///
    /// # Errors
    ///
    /// Why it may not.
    pub fn check(&self) -> Result<(), Stopped> {
        if self.is_cancelled() {
            Err(Stopped::Cancelled)
        } else if self.remaining().is_zero() {
            Err(Stopped::Deadline)
        } else {
            Ok(())
        }
    }

    /// Blocks for `duration`.
    ///
    /// # Errors
    ///
    /// Why the wait ended first.
    pub fn sleep(&self, duration: Duration) -> Result<(), Stopped> {
        let duration = duration.min(self.remaining());
        match &self.cancel {
            Some(cancel) => cancel.sleep(duration),
            None => std::thread::sleep(duration),
        }
        self.check()
    }

    /// Repeats `attempt`, with jitter and at most 5 ms apart, until it gives something. This is for
    /// short waits on things that send no event, such as a lock.
    ///
    /// There is one last attempt at the deadline, and none after a cancel.
    ///
    /// # Errors
    ///
    /// The outer error is that of `attempt`. The inner one says why the wait ended with nothing.
    pub fn retry<T, E>(
        &self,
        mut attempt: impl FnMut() -> Result<Option<T>, E>,
    ) -> Result<Result<T, Stopped>, E> {
        let mut pause = FIRST_PAUSE_MICROS;
        let mut state = self.check();
        loop {
            if state == Err(Stopped::Cancelled) {
                return Ok(Err(Stopped::Cancelled));
            }
            if let Some(found) = attempt()? {
                return Ok(Ok(found));
            }
            if let Err(stopped) = state {
                return Ok(Err(stopped));
            }
            state = self.sleep(Duration::from_micros(fastrand::u64(pause / 2..=pause)));
            pause = LONGEST_PAUSE_MICROS.min(pause * 2);
        }
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Deadline => "the wait ran out",
            Self::Cancelled => "the wait was cancelled",
        })
    }
}

impl std::error::Error for Stopped {}
