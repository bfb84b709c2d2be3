use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::Timings;
use crate::timings::time_left;

/// Spaces out the beats that remind an idle DJ of its working decks. It reads no clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Beat {
    since: SystemTime,
    sent: u32,
}

impl Beat {
    /// Starts with the shortest wait. Make a new one whenever a deck changes state.
    pub(crate) fn new(now: SystemTime) -> Self {
        Self { since: now, sent: 0 }
    }

    /// The time until the next beat; zero if it is due.
    pub(crate) fn due_in(&self, now: SystemTime, timings: &Timings) -> Duration {
        let doubled = timings.beat.saturating_mul(2_u32.saturating_pow(self.sent));
        time_left(doubled.min(timings.beat_max.max(timings.beat)), self.since, now)
    }

    /// Records a beat, which doubles the wait.
    pub(crate) fn sent(&mut self, now: SystemTime) {
        *self = Self { since: now, sent: self.sent.saturating_add(1) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_an_hour() {
        let mut now = SystemTime::UNIX_EPOCH;
        let mut beat = Beat::new(now);
        let minutes = [(); 6].map(|()| {
            let wait = beat.due_in(now, &Timings::default());
            now += wait;
            beat.sent(now);
            wait.as_secs() / 60
        });
        assert_eq!(minutes, [5, 10, 20, 40, 60, 60]);
    }
}
