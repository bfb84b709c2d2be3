use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use until::{Stopped, Until};

/// Doubling stops here, unless the first delay is longer still.
const LONGEST_DELAY: Duration = Duration::from_mins(10);

/// When attempts may start. The threads that run jobs against one service share one of these.
#[derive(Debug)]
pub(crate) struct Pace {
    backoff: Duration,
    /// When the latest hold began, and how long it lasts.
    hold: Mutex<Option<(Instant, Duration)>>,
}

impl Pace {
    /// `backoff` is the delay after a job's first failure.
    pub(crate) fn new(backoff: Duration) -> Self {
        Self { backoff, hold: Mutex::new(None) }
    }

    /// How long a job should wait after it has failed `failures` times, counted from 1.
    ///
    /// The delay doubles with each failure up to ten minutes, and up to a quarter is added at
    /// random so that jobs which failed together do not return together. After a rate limit all
    /// other starts are [held](Self::wait) for as long, whether or not this job is tried again.
    pub(crate) fn after_failure(&self, failures: u32, is_rate_limit: bool) -> Duration {
        let doubled = self.backoff.saturating_mul(2_u32.saturating_pow(failures.saturating_sub(1)));
        let delay = doubled.min(LONGEST_DELAY.max(self.backoff));
        let delay = delay.saturating_add(delay.mul_f64(fastrand::f64() / 4.0));
        let mut hold = self.hold.lock().unwrap_or_else(PoisonError::into_inner);
        if is_rate_limit && delay > left_of(*hold) {
            *hold = Some((Instant::now(), delay));
        }
        delay
    }

    /// How much longer starts are held back.
    pub(crate) fn held_for(&self) -> Duration {
        left_of(*self.hold.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Blocks while starts are held back. Call this before each attempt.
    ///
    /// # Errors
    ///
    /// If `until` ends the wait first.
    pub(crate) fn wait(&self, until: &Until) -> Result<(), Stopped> {
        loop {
            match self.held_for() {
                Duration::ZERO => return Ok(()),
                left => until.sleep(left)?,
            }
        }
    }
}

fn left_of(hold: Option<(Instant, Duration)>) -> Duration {
    hold.map_or(Duration::ZERO, |(began, length)| length.saturating_sub(began.elapsed()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_back_off_doubles_with_jitter_and_only_a_rate_limit_holds_others_back() {
        let pace = Pace::new(Duration::from_secs(40));
        for (failures, least) in [(1, 40), (2, 80), (3, 160), (5, 600), (u32::MAX, 600)] {
            let delay = pace.after_failure(failures, false).as_secs();
            assert!((least..=least * 5 / 4).contains(&delay), "{failures}: {delay}");
        }
        assert_ne!(pace.after_failure(1, false), pace.after_failure(1, false));
        assert_eq!(pace.wait(&Until::after(Duration::ZERO)), Ok(()));
        pace.after_failure(5, true);
        assert_eq!(pace.wait(&Until::after(Duration::ZERO)), Err(Stopped::Deadline));
    }
}
