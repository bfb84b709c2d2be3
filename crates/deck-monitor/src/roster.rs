//! The list of a project's decks.

use std::time::Duration;

use locks::{Lock, Until};
use serde::{Deserialize, Serialize};

use crate::stored::{Stored, WRITER};
use crate::transcript::Mark;
use crate::typing::Occupant;
use crate::{Deck, Error, Project, Session};

const LOCK_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, Default, Serialize, Deserialize)]
struct Roster {
    decks: Vec<Deck>,
}

pub(crate) fn read(project: &Project) -> Result<Vec<Deck>, Error> {
    Ok(Stored::<Roster>::load(&project.roster())?.body.decks)
}

pub(crate) fn add(project: &Project, mut deck: Deck) -> Result<(), Error> {
    if deck.transcript.is_none() && deck.session_id.is_none() && deck.pane.is_none() {
        return Err(Error::Untraceable(deck.name));
    }
    deck.occupant = deck.pane.as_ref().and_then(Occupant::of);
    let session = Session::of_deck(project, &deck, &project.status_files());
    deck.follow(&session);
    deck.history = session.open_transcript()?.as_ref().map(Mark::at_end).transpose()?;
    let report = project.report(&deck.name);
    deck.earlier_report = report.metadata().and_then(|found| found.modified()).ok();

    let reports = report.parent().unwrap_or(project.root());
    WRITER.create_dir(&project.own_dir())?;
    WRITER.create_dir(reports)?;
    if project.check_instructions().symlink_metadata().is_err() {
        let _ = WRITER.create_once(&project.check_instructions(), include_bytes!("check.md"))?;
    }
    edit(project, |decks| {
        decks.retain(|other| other.name != deck.name);
        if let Some(dj) = decks.iter().find(|other| other.dj && deck.dj) {
            return Err(Error::SecondDj(dj.name.clone()));
        }
        if let Some(other) = decks.iter().find(|it| it.name.clashes_with(&deck.name, reports)) {
            return Err(Error::NameClash { name: deck.name, other: other.name.clone() });
        }
        decks.push(deck);
        Ok(())
    })
}

/// Changes the list under its lock, and saves it if it differs.
pub(crate) fn edit<T>(
    project: &Project,
    change: impl FnOnce(&mut Vec<Deck>) -> Result<T, Error>,
) -> Result<T, Error> {
    // The first release locks the directory, so we must too. On a shared mount that lock keeps out
    // only this host, and one on a file is needed as well.
    let _on_this_host = Lock::directory(project.own_dir()).acquire(&Until::after(LOCK_WAIT))?;
    let _on_all_hosts =
        Lock::flock(project.own_file("decks.lock")).acquire(&Until::after(LOCK_WAIT))?;
    let mut roster = Stored::<Roster>::load(&project.roster())?;
    let before = roster.body.decks.clone();
    let outcome = change(&mut roster.body.decks)?;
    if roster.body.decks != before {
        roster.save(&project.roster())?;
    }
    Ok(outcome)
}
