use std::time::{Duration, SystemTime};

use agent_formats::{Reason, Status};

/// Every wait and limit, with the default in each field's description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timings {
    /// The silence after which a provisional idle is believed: 5 s.
    pub quiet: Duration,
    /// How long a deck may retry before that counts as an error: 30 s.
    pub retry_grace: Duration,
    /// The silence after which a working deck is stalled, and a booth check is unanswered: 10 min.
    pub stall: Duration,
    /// The wait before the first beat, which doubles with each one: 5 min.
    pub beat: Duration,
    /// The longest wait between beats: 60 min.
    pub beat_max: Duration,
    /// The pause between pasting a text and pressing Enter: 300 ms.
    pub enter_delay: Duration,
    /// How many booth checks a deck gets before the DJ is told: 3.
    pub max_checks: u32,
}

impl Default for Timings {
    fn default() -> Self {
        Self {
            quiet: Duration::from_secs(5),
            retry_grace: Duration::from_secs(30),
            stall: agents::DEFAULT_STALL,
            beat: Duration::from_mins(5),
            beat_max: Duration::from_mins(60),
            enter_delay: Duration::from_millis(300),
            max_checks: 3,
        }
    }
}

impl Timings {
    /// How long a status must last before it is believed.
    pub(crate) fn settling_time(&self, status: &Status) -> Duration {
        match status.reason {
            Some(Reason::Answered | Reason::Started) => self.quiet,
            Some(Reason::Retrying) if !status.out_of_retries => self.retry_grace,
            _ => Duration::ZERO,
        }
    }
}

/// What is left at `now` of a wait that began at `since`. It cannot overflow, however long the wait.
pub(crate) fn time_left(wait: Duration, since: SystemTime, now: SystemTime) -> Duration {
    wait.saturating_sub(now.duration_since(since).unwrap_or_default())
}
