use std::thread;
use std::time::{Duration, Instant};

const FIRST_PAUSE_MICROS: u64 = 200;
const LONGEST_PAUSE_MICROS: u64 = 5000;

/// How long to wait for a lock that someone else holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wait {
    /// Block in the kernel until it is free.
    Forever,
    /// Retry with jitter, at most 5 ms apart, then fail with
    /// [`Error::Timeout`](crate::Error::Timeout). Zero tries once.
    UpTo(Duration),
}

impl Wait {
    /// Repeats `attempt`, at most 5 ms apart, until it gives something; `None` if the wait runs
    /// out. This is for locks that the kernel cannot block on.
    pub fn retry<T, E>(
        self,
        mut attempt: impl FnMut() -> Result<Option<T>, E>,
    ) -> Result<Option<T>, E> {
        let limit = match self {
            Self::Forever => Duration::MAX,
            Self::UpTo(limit) => limit,
        };
        let started = Instant::now();
        let mut pause = FIRST_PAUSE_MICROS;
        loop {
            let outcome = attempt()?;
            let left = limit.saturating_sub(started.elapsed());
            if outcome.is_some() || left.is_zero() {
                return Ok(outcome);
            }
            thread::sleep(Duration::from_micros(fastrand::u64(pause / 2..=pause)).min(left));
            pause = LONGEST_PAUSE_MICROS.min(pause * 2);
        }
    }
}
