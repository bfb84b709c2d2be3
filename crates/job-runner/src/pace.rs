//! When attempts may start: the back-off after a failure, and the wait for a limit to be lifted.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use chrono::{DateTime, Local};
use until::{Stopped, Until};

/// The back-off stops doubling here, unless the first delay is longer still.
const LONGEST_DELAY: Duration = Duration::from_mins(10);

/// The first and the longest wait for a limit whose end the client does not name.
const FIRST_LIMIT_WAIT: Duration = Duration::from_mins(1);
const LONGEST_LIMIT_WAIT: Duration = Duration::from_mins(30);

/// A reset is named in whole seconds.
const RESET_MARGIN: Duration = Duration::from_secs(1);

/// The slots of a run share one of these.
#[derive(Debug)]
pub(crate) struct Pace {
    backoff: Duration,
    held: Mutex<Held>,
}

#[derive(Debug, Default)]
struct Held {
    /// By the wall clock, which goes on while a laptop sleeps.
    until: Option<SystemTime>,
    /// What is being waited for, if it is a client's limit.
    limit: Option<String>,
    /// How many limits have been met since a job was last done.
    limits_in_a_row: u32,
}

impl Pace {
    /// `backoff` is the delay after a job's first failure.
    pub(crate) fn new(backoff: Duration) -> Self {
        Self { backoff, held: Mutex::default() }
    }

    /// How long a job should wait after it has failed `failures` times, counted from 1.
    ///
    /// The delay doubles with each failure up to ten minutes, and up to a quarter is added at
    /// random so that jobs which failed together do not return together.
    pub(crate) fn delay_after(&self, failures: u32) -> Duration {
        let delay = doubled(self.backoff, failures).min(LONGEST_DELAY.max(self.backoff));
        delay.saturating_add(delay.mul_f64(fastrand::f64() / 4.0))
    }

    /// Lets nothing start for `delay`.
    pub(crate) fn hold_back(&self, delay: Duration) {
        let mut held = self.held();
        held.until = held.until.max(SystemTime::now().checked_add(delay));
    }

    /// Lets nothing start until a limit is lifted. Returns a sentence that says so, unless the slots
    /// are waiting as long already.
    pub(crate) fn hold_back_for_limit(
        &self,
        reason: &str,
        resets_at: Option<SystemTime>,
    ) -> Option<String> {
        let now = SystemTime::now();
        let mut held = self.held();
        let is_waiting = held.limit.is_some() && held.until > Some(now);
        let until = match resets_at.filter(|time| *time > now) {
            Some(time) => time + RESET_MARGIN,
            None if is_waiting => return None,
            None => {
                held.limits_in_a_row += 1;
                now + doubled(FIRST_LIMIT_WAIT, held.limits_in_a_row).min(LONGEST_LIMIT_WAIT)
            }
        };
        if is_waiting && held.until >= Some(until) {
            return None;
        }
        let is_today = until < now + Duration::from_hours(20);
        let time =
            DateTime::<Local>::from(until).format(if is_today { "%H:%M" } else { "%b %-d, %H:%M" });
        held.until = Some(until);
        held.limit = Some(format!("waits until {time} for a limit: {reason}"));
        held.limit.clone()
    }

    pub(crate) fn forget_limits(&self) {
        self.held().limits_in_a_row = 0;
    }

    /// How much longer starts are held back.
    pub(crate) fn held_for(&self) -> Duration {
        let until = self.held().until;
        until.and_then(|until| until.duration_since(SystemTime::now()).ok()).unwrap_or_default()
    }

    /// The sentence about the limit that is being waited for, if any is.
    pub(crate) fn limit(&self) -> Option<String> {
        let is_over = self.held_for().is_zero();
        let mut held = self.held();
        held.limit.take_if(|_| is_over);
        held.limit.clone()
    }

    /// Blocks while starts are held back.
    pub(crate) fn wait(&self, until: &Until) -> Result<(), Stopped> {
        loop {
            match self.held_for() {
                Duration::ZERO => return Ok(()),
                left => until.sleep(left.min(Duration::from_secs(1)))?,
            }
        }
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// `first` for the first time, and twice as long for each further one.
fn doubled(first: Duration, time: u32) -> Duration {
    first.saturating_mul(2_u32.saturating_pow(time.saturating_sub(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_back_off_doubles_with_jitter() {
        let pace = Pace::new(Duration::from_secs(40));
        for (failures, least) in [(1, 40), (2, 80), (3, 160), (5, 600), (u32::MAX, 600)] {
            let delay = pace.delay_after(failures).as_secs();
            assert!((least..=least * 5 / 4).contains(&delay), "{failures}: {delay}");
        }
        assert_ne!(pace.delay_after(1), pace.delay_after(1));
    }

    #[test]
    fn a_limit_is_waited_out_to_its_reset_or_else_from_one_to_thirty_minutes() {
        let pace = Pace::new(Duration::ZERO);
        let minutes_held = || pace.held_for().as_secs().div_ceil(60);
        for minutes in [1, 2, 4, 8, 16, 30, 30] {
            pace.held().until = None;
            assert!(pace.hold_back_for_limit("429", None).is_some());
            assert_eq!(pace.hold_back_for_limit("429 in another slot", None), None);
            assert_eq!(minutes_held(), minutes);
        }
        let reset = SystemTime::now() + Duration::from_hours(3) - 2 * RESET_MARGIN;
        pace.hold_back_for_limit("5-hour limit", Some(reset));
        assert_eq!(minutes_held(), 180);
        assert!(pace.limit().unwrap().ends_with("for a limit: 5-hour limit"));
    }
}
