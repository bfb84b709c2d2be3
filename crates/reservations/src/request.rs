use std::time::Duration;

use state_file::{Name, printable, shorten};

use crate::Error;

const DEFAULT_TTL: Duration = Duration::from_mins(15);
const MAX_TTL: Duration = Duration::from_hours(24);
const MAX_REASON_CHARS: usize = 200;

/// What an agent wants to reserve. It is exclusive and lasts 15 minutes, unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct Request {
    pub(crate) agent: String,
    pub(crate) patterns: Vec<String>,
    pub(crate) shared: bool,
    pub(crate) ttl: Duration,
    pub(crate) reason: String,
}

impl Request {
    /// Each pattern is a path or a [`Pattern`](crate::Pattern), absolute or relative to the working
    /// directory. A directory means all below it, and a path that exists is taken literally.
    pub fn new(agent: &str, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            agent: agent.to_owned(),
            patterns: patterns.into_iter().map(Into::into).collect(),
            shared: false,
            ttl: DEFAULT_TTL,
            reason: String::new(),
        }
    }

    /// Whether other agents may have shared reservations of the same paths.
    pub fn shared(self, shared: bool) -> Self {
        Self { shared, ..self }
    }

    /// How long it lasts without a renewal: 24 hours at most.
    pub fn ttl(self, ttl: Duration) -> Self {
        Self { ttl, ..self }
    }

    /// What to tell an agent that is refused. It is kept as one line of at most 200 characters.
    /// Without one, a reservation that is renewed keeps the reason that it had.
    pub fn reason(self, reason: &str) -> Self {
        let reason = printable(&shorten(reason.trim(), MAX_REASON_CHARS)).into_owned();
        Self { reason, ..self }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        Name::parse_visible(&self.agent)?;
        if self.patterns.is_empty() {
            return Err(Error::Request("no pattern was given"));
        }
        if self.ttl.as_millis() == 0 || self.ttl > MAX_TTL {
            return Err(Error::Request("the time limit must be more than 0, and 24h at most"));
        }
        Ok(())
    }
}
