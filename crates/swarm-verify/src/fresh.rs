//! Forgetting a worker's earlier attempts.

use job_slot::{SlotState, Take};
use state_file::{Name, Writer};

use crate::claims::Places;
use crate::file_names::signal_files;
use crate::{Error, Session, fresh_mark};

impl Session {
    /// As [`expect`](Self::expect), and forgets their earlier attempts, so that a wait which
    /// starts before they are relaunched cannot see those. What is left of a dead worker's process
    /// group is ended, and a running worker is left alone.
    ///
    /// # Errors
    ///
    /// As `expect`, or if a signal cannot be set aside.
    pub fn expect_fresh(&self, names: &[Name]) -> Result<(), Error> {
        self.expect(names)?;
        let places = Places::find(self, &mut Vec::new());
        for name in names {
            let slot = self.slot(name);
            // A free slot is not taken, as that could make a `run` that starts just now fail.
            let hold = match slot.state()? {
                SlotState::Free => None,
                SlotState::Held(_) => continue,
                SlotState::Abandoned(_) => match slot.try_take()? {
                    Take::Taken(hold) => Some(hold),
                    Take::Busy => continue,
                    // The worker stays dead, and its next `run` says what is in the way.
                    Take::Survivor(_) => None,
                },
            };
            fresh_mark::write(self, name, places.files_elsewhere(name))?;
            set_aside(self, name)?;
            if let Some(hold) = hold {
                hold.release()?;
            }
        }
        Ok(())
    }
}

/// Hides the worker's own signals as `.NAME.done.earlier` and `.NAME.fail.earlier`.
pub(crate) fn set_aside(session: &Session, name: &Name) -> Result<(), Error> {
    let dir = session.signals_dir();
    for file in signal_files(name) {
        if state_file::probe_link(&dir.join(&file))?.is_some() {
            Writer::unsynced().rename(&dir.join(&file), &dir.join(format!(".{file}.earlier")))?;
        }
    }
    Ok(())
}
