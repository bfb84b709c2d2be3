//! A booth check or a beat that the daemon leaves in a file for a moment, for a hook to take.
//!
//! A hook that has delivered the text removes the file. If none does, the daemon removes it, and
//! tries to type instead. Both hold a lock meanwhile, so exactly one of them delivers the text.

use std::path::PathBuf;
use std::time::Duration;

use locks::{Guard, Lock, Until};
use serde::{Deserialize, Serialize};
use state_file::Name;

use crate::stored::{Stored, VERSION, WRITER};
use crate::{Error, Project};

const LOCK_WAIT: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(crate) struct Offer {
    path: PathBuf,
    lock: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    text: String,
}

impl Offer {
    pub(crate) fn to(project: &Project, deck: &Name) -> Self {
        let path = project.own_file(&format!("offer-{deck}.json"));
        Self { path, lock: project.own_file("offers.lock") }
    }

    pub(crate) fn make(&self, text: &str) -> Result<(), Error> {
        Ok(WRITER.replace_versioned(&self.path, VERSION, &Contents { text: text.to_owned() })?)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.path.exists()
    }

    /// The text, with the lock to hold until it is [removed](Self::remove).
    pub(crate) fn take(&self) -> Result<Option<(String, Guard)>, Error> {
        if !self.is_open() {
            return Ok(None);
        }
        let guard = Lock::flock(&self.lock).acquire(&Until::after(LOCK_WAIT))?;
        let text = Stored::<Contents>::load(&self.path)?.body.text;
        Ok((!text.is_empty()).then_some((text, guard)))
    }

    /// Takes the offer back. Returns `false` if a hook has delivered it.
    pub(crate) fn withdraw(&self) -> Result<bool, Error> {
        match self.take()? {
            Some(_locked) => self.remove(),
            None => Ok(false),
        }
    }

    pub(crate) fn remove(&self) -> Result<bool, Error> {
        Ok(WRITER.remove(&self.path)?)
    }
}
