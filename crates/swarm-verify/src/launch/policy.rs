use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use crate::stamp::Digest;

/// How a worker's attempts are limited, judged and repeated. The default is one attempt, with no
/// time limit and no check.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Policy {
    pub(super) timeout: Option<Duration>,
    pub(super) retries: u32,
    pub(super) backoff: Duration,
    pub(super) check: Option<OsString>,
    pub(super) allow_empty: bool,
}

impl Policy {
    /// Ends an attempt's whole process group after this long. A check has as long again.
    pub fn timeout(self, limit: impl Into<Option<Duration>>) -> Self {
        Self { timeout: limit.into(), ..self }
    }

    /// How many more attempts may follow a failure.
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// The pause before the first retry, which doubles for each further one.
    pub fn backoff(self, backoff: Duration) -> Self {
        Self { backoff, ..self }
    }

    /// A line for `sh` that must exit 0 for an attempt to succeed. It finds the attempt's output
    /// at `$SIDEWIRE_OUTPUT`.
    pub fn check(self, line: impl Into<Option<OsString>>) -> Self {
        Self { check: line.into(), ..self }
    }

    /// Whether an attempt that makes an empty output has succeeded.
    pub fn allow_empty(self, allow_empty: bool) -> Self {
        Self { allow_empty, ..self }
    }

    pub(super) fn check_digest(&self) -> Option<String> {
        self.check.as_ref().map(|line| Digest::of(line.as_bytes()).hex())
    }
}
