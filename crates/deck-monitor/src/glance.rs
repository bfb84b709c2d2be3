use std::path::Path;
use std::time::{Duration, SystemTime};

use agent_formats::State;
use agents::{Glance, PaneId};
use serde::{Serialize, Serializer};
use state_file::Name;

use crate::deck::StatusFiles;
use crate::journal::waiting_texts;
use crate::report::ReportFile;
use crate::{Deck, Error, Project};

/// A deck, and how it is doing. It serialises as its row of `deck list`.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeckGlance {
    /// The deck, with the session and the transcript that its agent has now.
    pub deck: Deck,
    /// An error if its transcript cannot be read.
    pub glance: Result<Glance, Error>,
    /// The question, the tool that awaits permission, or the error.
    pub detail: Option<String>,
    /// Why the daemon holds back a booth check or the alerts from it, if it does.
    pub waiting: Option<String>,
    /// The status of its report, if that says that the work failed.
    pub reported_failure: Option<&'static str>,
    /// Why its report does not count, if that has a status which we do not know.
    pub ignored_report: Option<String>,
}

impl Project {
    /// Looks at every deck, oldest first. Creates nothing.
    pub fn glances(&self, now: SystemTime, stall: Duration) -> Result<Vec<DeckGlance>, Error> {
        let decks = self.decks()?;
        if decks.is_empty() {
            return Ok(Vec::new());
        }
        let files = StatusFiles::new();
        let mut waiting = waiting_texts(self, &decks);
        let look = |mut deck: Deck| {
            let session = deck.session(self, &files);
            let (glance, detail) = match session.assess(now, stall) {
                Ok(assessment) => (Ok(assessment.glance), assessment.detail),
                Err(error) => (Err(error.into()), None),
            };
            if deck.session_id.is_some() || session.process.is_some() {
                deck.session_id = session.id.and_then(|id| Name::parse(id).ok());
            }
            deck.transcript = session.known_transcript;
            let report = ReportFile::read(self, &deck).unwrap_or(ReportFile::MISSING);
            DeckGlance {
                glance,
                detail,
                waiting: waiting.remove(&deck.name),
                reported_failure: report.failure,
                ignored_report: report.hint(&deck),
                deck,
            }
        };
        Ok(decks.into_iter().map(look).collect())
    }
}

impl DeckGlance {
    /// Whether it will not get further without someone's help.
    pub fn is_a_problem(&self) -> bool {
        let Ok(glance) = &self.glance else {
            return true;
        };
        let is_stuck =
            matches!(glance.status.state, State::Error | State::NeedsAttention | State::Gone);
        is_stuck || glance.stalled || self.waiting.is_some()
    }
}

impl Serialize for DeckGlance {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Row<'a> {
            name: &'a Name,
            dj: bool,
            #[serde(flatten)]
            glance: Glance,
            transcript: Option<&'a Path>,
            session_id: Option<&'a Name>,
            pane: Option<PaneId>,
            error: Option<String>,
            detail: Option<&'a str>,
            waiting: Option<&'a str>,
        }
        let Self { deck, glance, detail, waiting, .. } = self;
        let row = Row {
            name: &deck.name,
            dj: deck.dj,
            glance: glance.as_ref().copied().unwrap_or_default(),
            transcript: deck.transcript.as_deref(),
            session_id: deck.session_id.as_ref(),
            pane: deck.pane.as_ref().map(|pane| pane.id),
            error: glance.as_ref().err().map(Error::to_string),
            detail: detail.as_deref(),
            waiting: waiting.as_deref(),
        };
        row.serialize(serializer)
    }
}
