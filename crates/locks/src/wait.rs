use std::time::Duration;

use until::Until;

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
        attempt: impl FnMut() -> Result<Option<T>, E>,
    ) -> Result<Option<T>, E> {
        Ok(Until::from(self).retry(attempt)?.ok())
    }

    pub(crate) fn limit(self) -> Duration {
        match self {
            Self::Forever => Duration::MAX,
            Self::UpTo(limit) => limit,
        }
    }
}

/// The time starts to run now.
impl From<Wait> for Until {
    fn from(wait: Wait) -> Self {
        Self::after(wait.limit())
    }
}
