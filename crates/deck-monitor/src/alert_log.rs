use std::path::PathBuf;
use std::time::Duration;

use locks::{Guard, Lock, Wait};
use serde::{Deserialize, Serialize};
use state_file::{LinesFromEnd, MAX_RECORD_BYTES, Reader, decode};

use crate::stored::{Stored, WRITER};
use crate::{Alert, Error, Project};

/// Claude Code passes on a hook's text whole only if it is shorter than this.
const BLOCK_LIMIT: usize = 10_000;

/// Longer than typing into a pane takes, and shorter than an agent waits for its hook.
const LOCK_WAIT: Wait = Wait::UpTo(Duration::from_secs(10));

/// A project's alerts: a log that only the daemon appends to, and a cursor for delivery.
#[derive(Clone, Debug)]
pub struct AlertLog {
    log: PathBuf,
    cursor: PathBuf,
    lock: PathBuf,
}

/// The alerts past the cursor.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Undelivered {
    /// Oldest first.
    pub alerts: Vec<Alert>,
    /// What is wrong with each line among them that had to be passed over.
    pub damaged: Vec<Error>,
}

/// The right to deliver some alerts. Until it is dropped nobody else can.
#[derive(Debug)]
#[must_use = "the alerts stay undelivered unless this is confirmed"]
pub struct Delivery<'a> {
    log: &'a AlertLog,
    undelivered: Undelivered,
    _guard: Option<Guard>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Cursor {
    /// The id of the last alert that was delivered.
    delivered: u64,
}

impl AlertLog {
    /// The log of this project. It need not exist.
    pub fn of(project: &Project) -> Self {
        Self {
            log: project.own_file("alerts.jsonl"),
            cursor: project.own_file("cursor.json"),
            lock: project.own_file("cursor.lock"),
        }
    }

    /// Looks at what has not been delivered. Takes no lock and creates nothing.
    pub fn peek(&self) -> Result<Undelivered, Error> {
        let delivered = self.cursor()?.body.delivered;
        let mut found = Undelivered::default();
        self.newest_first(|line| {
            match line {
                Ok(alert) if alert.id <= delivered => return false,
                Ok(alert) => found.alerts.push(alert),
                Err(damage) => found.damaged.push(damage),
            }
            true
        })?;
        found.alerts.reverse();
        Ok(found)
    }

    /// Takes what has not been delivered, waiting up to 10 s for a delivery that is under way.
    /// Creates nothing if there are no alerts.
    pub fn take(&self) -> Result<Delivery<'_>, Error> {
        let undelivered = self.peek()?;
        if undelivered.alerts.is_empty() {
            return Ok(Delivery { log: self, undelivered, _guard: None });
        }
        let guard = Lock::flock(&self.lock).acquire(LOCK_WAIT)?;
        Ok(Delivery { log: self, undelivered: self.peek()?, _guard: Some(guard) })
    }

    /// The highest id in use. The cursor counts too, in case the log was removed to save space.
    pub(crate) fn last_id(&self) -> Result<u64, Error> {
        let mut last = None;
        self.newest_first(|line| {
            last = line.ok().map(|alert| alert.id);
            last.is_none()
        })?;
        Ok(last.unwrap_or(0).max(self.cursor()?.body.delivered))
    }

    pub(crate) fn append(&self, alerts: &[Alert]) -> Result<(), Error> {
        if alerts.is_empty() {
            return Ok(());
        }
        let lines = alerts.iter().map(|alert| Stored::new(alert).to_line(&self.log));
        Ok(WRITER.append_line(&self.log, &lines.collect::<Result<Vec<_>, _>>()?.join("\n"))?)
    }

    fn cursor(&self) -> Result<Stored<Cursor>, Error> {
        Stored::load(&self.cursor)
    }

    /// Visits each line for as long as `go_on` says so.
    fn newest_first(
        &self,
        mut go_on: impl FnMut(Result<Alert, Error>) -> bool,
    ) -> Result<(), Error> {
        let Some((file, metadata)) = Reader::record().open(&self.log)? else {
            return Ok(());
        };
        let failed = |cause| state_file::Error::io("read", &self.log, cause);
        let mut lines = LinesFromEnd::new(&file, 0..metadata.len(), MAX_RECORD_BYTES);
        while let Some(line) = lines.next_line().map_err(failed)? {
            let alert = match line.bytes.map(decode) {
                Some(text) if text.trim().is_empty() => continue,
                Some(text) => Stored::parse(&text, &self.log).map(|stored| stored.body),
                None => {
                    let path = self.log.clone();
                    Err(state_file::Error::TooLarge { path, limit: MAX_RECORD_BYTES }.into())
                }
            };
            // Moving the cursor past an alert of a later release would lose it.
            if let Err(newer @ Error::Version { .. }) = alert {
                return Err(newer);
            }
            if !go_on(alert) {
                break;
            }
        }
        Ok(())
    }
}

impl Delivery<'_> {
    /// What is to be delivered.
    pub fn undelivered(&self) -> &Undelivered {
        &self.undelivered
    }

    /// Keeps only the oldest alerts whose block is under 10,000 characters, the most that an agent
    /// takes at once. The rest wait for the next delivery.
    pub fn one_block(mut self) -> Self {
        let mut size = Alert::block(&[]).len();
        self.undelivered.alerts.retain(|alert| {
            size += format!("  {alert}\n").len();
            size < BLOCK_LIMIT
        });
        self
    }

    /// Moves the cursor past these alerts. Call it once they have been handed over.
    pub fn confirm(self) -> Result<(), Error> {
        let Some(last) = self.undelivered.alerts.last() else {
            return Ok(());
        };
        let mut cursor = self.log.cursor()?;
        cursor.body.delivered = last.id;
        cursor.save(&self.log.cursor)
    }
}
