use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use locks::{Guard, Lock, Until};
use serde::{Deserialize, Serialize};
use state_file::{Line, LinesFromEnd, MAX_RECORD_BYTES, Reader, encode_versioned, parse_versioned};

use crate::stored::{Stored, VERSION, WRITER};
use crate::{Alert, Error, Project};

/// Longer than typing into a pane takes, and shorter than an agent waits for its hook.
const LOCK_WAIT: Duration = Duration::from_secs(10);

/// Once the delivered alerts take up this much of the log, it is trimmed.
const TRIM_BYTES: u64 = 1 << 20;

/// How many delivered alerts a trim keeps, for a person who wants to look back.
const KEPT_ALERTS: u64 = 200;

/// A project's alerts: a log that only the daemon writes, and a cursor for delivery.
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
    /// The alerts, oldest first.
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
    ///
    /// # Errors
    ///
    /// If the log or the cursor cannot be read, or was written by a later release.
    pub fn peek(&self) -> Result<Undelivered, Error> {
        let delivered = self.cursor()?.body.delivered;
        let mut found = Undelivered::default();
        self.find_newest(|line| match line {
            Ok(alert) if alert.id <= delivered => true,
            Ok(alert) => {
                found.alerts.push(alert);
                false
            }
            Err(damage) => {
                found.damaged.push(damage);
                false
            }
        })?;
        found.alerts.reverse();
        Ok(found)
    }

    /// Takes what has not been delivered, waiting up to 10 s for a delivery that is under way.
    /// Creates nothing if there are no alerts.
    ///
    /// # Errors
    ///
    /// As [`peek`](Self::peek), and [`Error::Lock`] if that wait runs out.
    pub fn take(&self) -> Result<Delivery<'_>, Error> {
        let undelivered = self.peek()?;
        if undelivered.alerts.is_empty() {
            return Ok(Delivery { log: self, undelivered, _guard: None });
        }
        let guard = self.lock().acquire(&Until::after(LOCK_WAIT))?;
        Ok(Delivery { log: self, undelivered: self.peek()?, _guard: Some(guard) })
    }

    /// The lock that whoever delivers alerts holds.
    pub(crate) fn lock(&self) -> Lock {
        Lock::flock(&self.lock)
    }

    /// Moves the cursor to the alert with this id. The caller holds the [lock](Self::lock).
    pub(crate) fn set_delivered(&self, id: u64) -> Result<(), Error> {
        let mut cursor = self.cursor()?;
        cursor.body.delivered = id;
        cursor.save(&self.cursor)
    }

    /// The highest id in use. The cursor counts too, in case the log was removed to save space.
    pub(crate) fn last_id(&self) -> Result<u64, Error> {
        let mut last = 0;
        self.find_newest(|line| line.map(|alert| last = alert.id).is_ok())?;
        Ok(last.max(self.cursor()?.body.delivered))
    }

    /// Appends to the log. Only the daemon may.
    pub(crate) fn append(&self, alerts: &[Alert]) -> Result<(), Error> {
        if alerts.is_empty() {
            return Ok(());
        }
        let lines = alerts.iter().map(|alert| encode_versioned(&self.log, VERSION, alert));
        Ok(WRITER.append_line(&self.log, lines.collect::<Result<String, _>>()?.trim_end())?)
    }

    /// Drops old alerts that were delivered, if there are many. Only the daemon may.
    pub(crate) fn trim(&self) -> Result<(), Error> {
        let Some((file, metadata)) = Reader::record().open(&self.log)? else {
            return Ok(());
        };
        if metadata.len() < TRIM_BYTES {
            return Ok(());
        }
        let oldest_kept = self.cursor()?.body.delivered.saturating_sub(KEPT_ALERTS);
        let start = self.find_newest(|line| line.is_ok_and(|alert| alert.id <= oldest_kept))?;
        let Some(start) = start.filter(|&start| start >= TRIM_BYTES / 2) else {
            return Ok(());
        };
        let mut kept = vec![0; metadata.len().saturating_sub(start) as usize];
        file.read_exact_at(&mut kept, start).map_err(|cause| self.read_error(cause))?;
        Ok(WRITER.replace(&self.log, &kept)?)
    }

    fn cursor(&self) -> Result<Stored<Cursor>, Error> {
        Stored::load(&self.cursor)
    }

    /// Visits the lines, newest first, until one `is_it`. Returns where that line starts.
    fn find_newest(
        &self,
        mut is_it: impl FnMut(Result<Alert, Error>) -> bool,
    ) -> Result<Option<u64>, Error> {
        let Some((file, metadata)) = Reader::record().open(&self.log)? else {
            return Ok(None);
        };
        let mut lines = LinesFromEnd::new(&file, 0..metadata.len(), MAX_RECORD_BYTES);
        while let Some(line) = lines.next_line().map_err(|cause| self.read_error(cause))? {
            let Some(alert) = self.parse(line) else {
                continue;
            };
            // Moving the cursor past an alert of a later release would lose it.
            if let Err(newer @ Error::File(state_file::Error::NewerVersion { .. })) = alert {
                return Err(newer);
            }
            if is_it(alert) {
                return Ok(Some(line.offset));
            }
        }
        Ok(None)
    }

    /// `None` for a blank line.
    fn parse(&self, line: Line<'_>) -> Option<Result<Alert, Error>> {
        match line.bytes {
            Some(text) if text.trim_ascii().is_empty() => None,
            Some(text) => Some(parse_versioned(text, &self.log, VERSION).map_err(Error::File)),
            None => {
                let path = self.log.clone();
                Some(Err(state_file::Error::TooLarge { path, limit: MAX_RECORD_BYTES }.into()))
            }
        }
    }

    fn read_error(&self, cause: std::io::Error) -> Error {
        state_file::Error::io("read", &self.log, cause).into()
    }
}

impl Undelivered {
    /// Keeps only the oldest alerts, as many as make a block of at most `room` bytes.
    pub(crate) fn fit_into(&mut self, room: usize) {
        let mut size = Alert::block(&[]).len();
        self.alerts.retain(|alert| {
            size += format!("  {alert}\n").len();
            size <= room
        });
    }
}

impl Delivery<'_> {
    /// What is to be delivered.
    pub fn undelivered(&self) -> &Undelivered {
        &self.undelivered
    }

    /// Moves the cursor past these alerts. Call it once they have been handed over.
    ///
    /// # Errors
    ///
    /// If the cursor cannot be written. The alerts will then be delivered again.
    pub fn confirm(self) -> Result<(), Error> {
        match self.undelivered.alerts.last() {
            Some(last) => self.log.set_delivered(last.id),
            None => Ok(()),
        }
    }
}
