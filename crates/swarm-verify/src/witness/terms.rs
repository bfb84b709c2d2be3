//! What all the workers of one `run` or `map` have in common.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::OnceLock;

use job_slot::{Hold, Slot};
use liveness::Process;
use state_file::Name;

use crate::claims::{Places, current_claim};
use crate::outputs::relative_to_session;
use crate::stamp::Digest;
use crate::truth::verify;
use crate::{Criteria, Error, Session, Worker, fresh};

/// What is asked of the workers.
#[derive(Clone, Debug)]
pub struct Terms {
    /// How they are started.
    pub launch: Launch,
    /// The line that each attempt has to pass.
    pub check: Option<OsString>,
    /// Whether an empty output will do.
    pub allow_empty: bool,
    /// Whether an output that was there before, and that the attempt left alone, will do.
    pub allow_unchanged: bool,
    /// The digest of the command, if a resume is to notice that it is another.
    pub command: Option<String>,
    /// The process on whose behalf they are run.
    pub launcher: Option<Process>,
}

/// How a worker is started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launch {
    /// By itself. The whole swarm is searched for a signal that its command has misplaced.
    Alone,
    /// As one of many. A search would be too slow, so only the two likely places are tried.
    InMap,
}

/// Watches the workers of one `run` or `map`.
#[derive(Debug)]
pub struct Witness {
    pub(super) terms: Terms,
    pub(super) places: Places,
    dir: OnceLock<PathBuf>,
}

impl Witness {
    /// This touches no file.
    pub fn new(session: &Session, terms: Terms) -> Self {
        Self { terms, places: Places::proper(session), dir: OnceLock::new() }
    }

    /// The swarm that it watches.
    pub fn session(&self) -> &Session {
        &self.places.session
    }

    /// The right to run this worker.
    pub fn slot(&self, name: &Name) -> Slot {
        self.session().slot(name)
    }

    /// The worker's state by its signal alone, for a caller that holds its slot.
    pub fn verdict(&self, name: &Name) -> Option<Worker> {
        Some(verify(&self.places, current_claim(&self.places, name)?, &self.criteria()))
    }

    /// Hides the signals of a worker whose slot the caller holds, so that it is to be run again.
    ///
    /// # Errors
    ///
    /// If a signal cannot be moved.
    pub fn forget(&self, name: &Name, _hold: &Hold) -> Result<(), Error> {
        fresh::set_aside(self.session(), name)
    }

    /// What a status of these workers should ask of them.
    pub fn criteria(&self) -> Criteria {
        Criteria { allow_empty: self.terms.allow_empty, ..Criteria::default() }
    }

    pub(super) fn check_digest(&self) -> Option<String> {
        self.terms.check.as_ref().map(|line| Digest::of(line.as_bytes()).hex())
    }

    /// Where the commands run, as a path from the swarm, which must exist by now.
    pub(super) fn dir_from_session(&self) -> &PathBuf {
        self.dir.get_or_init(|| relative_to_session(self.session(), &self.session().working_dir))
    }
}
