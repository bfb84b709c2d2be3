use std::time::Duration;

use job_runner::Log;
use state_file::Name;
use until::{Stopped, Until};

use crate::claims::Places;
use crate::truth::{known_worker, observe};
use crate::{Criteria, Error, Session};

/// Polling sees what another host appends, which sends no event.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Reads a worker's log from its start, and can follow it while it grows.
#[derive(Debug)]
pub struct LogReader {
    places: Places,
    name: Name,
    log: Log,
    offset: u64,
    has_ended: bool,
}

impl LogReader {
    pub(crate) fn open(session: &Session, name: &Name) -> Result<Self, Error> {
        let log = session.log(name);
        if !log.path().exists() {
            known_worker(session, name)?;
        }
        let places = Places::find(session, &mut Vec::new());
        Ok(Self { places, name: name.clone(), log, offset: 0, has_ended: false })
    }

    /// The next part of the log, which is whole lines where that is possible. It is empty if the
    /// worker [has ended](Self::has_ended), or if no more has come by the deadline.
    ///
    /// # Errors
    ///
    /// If the log cannot be read, or [`Error::Cancelled`].
    pub fn read(&mut self, until: &Until) -> Result<Vec<u8>, Error> {
        let mut stopped = until.check().err();
        while stopped != Some(Stopped::Cancelled) {
            // Asked first, so that the read sees all that a worker wrote before it ended.
            self.has_ended =
                observe(&self.places, &self.name, &Criteria::default())?.state.is_final();
            let mut bytes = self.log.read_from(self.offset)?;
            let is_last_look = self.has_ended || stopped.is_some();
            match bytes.iter().rposition(|byte| *byte == b'\n') {
                Some(newline) => bytes.truncate(newline + 1),
                None if is_last_look || bytes.len() > 1 << 16 => {}
                None => bytes.clear(),
            }
            if is_last_look || !bytes.is_empty() {
                self.offset += bytes.len() as u64;
                return Ok(bytes);
            }
            stopped = until.sleep(LOOK_EVERY).err();
        }
        Err(Error::Cancelled)
    }

    /// Whether the worker had ended, well or badly, at the last [`read`](Self::read).
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }
}
