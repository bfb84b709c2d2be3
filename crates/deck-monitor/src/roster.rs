//! The list of a project's decks.

use std::path::PathBuf;
use std::time::Duration;

use locks::{Lock, Wait};
use serde::{Deserialize, Serialize};
use state_file::Name;

use crate::stored::{Stored, WRITER};
use crate::{Deck, Error, Project};

const LOCK_WAIT: Wait = Wait::UpTo(Duration::from_secs(10));

#[derive(Debug, Default, Serialize, Deserialize)]
struct Roster {
    decks: Vec<Deck>,
}

impl Project {
    /// The decks, oldest first. Creates nothing.
    pub fn decks(&self) -> Result<Vec<Deck>, Error> {
        Ok(Stored::<Roster>::load(&self.roster())?.body.decks)
    }

    /// The deck of this name. Creates nothing.
    pub fn deck(&self, name: &Name) -> Result<Option<Deck>, Error> {
        Ok(self.decks()?.into_iter().find(|deck| deck.name == *name))
    }

    /// Registers a deck, in place of any of the same name, and writes `.booth/check.md` if there is
    /// none. What its transcript and its report hold by now is history.
    pub fn add(&self, mut deck: Deck) -> Result<(), Error> {
        if deck.transcript.is_none() && deck.session_id.is_none() && deck.pane.is_none() {
            return Err(Error::Untraceable(deck.name));
        }
        deck.history = deck.mark(self)?;
        let report = self.report(&deck.name);
        deck.earlier_report = report.metadata().and_then(|found| found.modified()).ok();

        WRITER.create_dir(&self.own_dir())?;
        WRITER.create_dir(report.parent().unwrap_or(self.root()))?;
        if self.check_instructions().symlink_metadata().is_err() {
            let _ = WRITER.create_once(&self.check_instructions(), include_bytes!("check.md"))?;
        }
        self.edit_decks(|decks| {
            decks.retain(|other| other.name != deck.name);
            if let Some(dj) = decks.iter().find(|other| other.dj && deck.dj) {
                return Err(Error::SecondDj(dj.name.clone()));
            }
            decks.push(deck);
            Ok(())
        })
    }

    /// Forgets a deck, and returns whether there was one. Its report and its alerts stay.
    pub fn remove(&self, name: &Name) -> Result<bool, Error> {
        if self.deck(name)?.is_none() {
            return Ok(false);
        }
        self.edit_decks(|decks| Ok(decks.extract_if(.., |deck| deck.name == *name).count() > 0))
    }

    pub(crate) fn roster(&self) -> PathBuf {
        self.own_file("decks.json")
    }

    /// Changes the list under its lock, and saves it if it differs.
    pub(crate) fn edit_decks<T>(
        &self,
        edit: impl FnOnce(&mut Vec<Deck>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _guard = Lock::directory(self.own_dir()).acquire(LOCK_WAIT)?;
        let mut roster = Stored::<Roster>::load(&self.roster())?;
        let before = roster.body.decks.clone();
        let outcome = edit(&mut roster.body.decks)?;
        if roster.body.decks != before {
            roster.save(&self.roster())?;
        }
        Ok(outcome)
    }
}
