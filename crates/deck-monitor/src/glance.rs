use std::fmt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Serialize, Serializer};
use state_file::Name;

use crate::daemon::waiting_texts;
use crate::report::ReportFile;
use crate::{Deck, Error, PaneId, Project, Session, State, Status, Timings};

/// How an agent is doing. It needs no daemon.
///
/// Displays as its status does, but as `working stalled` when it is stalled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Glance {
    /// Its state and the reason.
    #[serde(flatten)]
    pub status: Status,
    /// The time since its transcript, or its status, was last written; `None` if there is none yet.
    #[serde(rename = "age_secs", serialize_with = "whole_seconds")]
    pub age: Option<Duration>,
    /// Whether it is working, but silent for [`Timings::stall`].
    pub stalled: bool,
}

/// A deck, and how it is doing. It serialises as its row of `deck list`.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeckGlance {
    /// The deck.
    pub deck: Deck,
    /// An error if its transcript cannot be read.
    pub glance: Result<Glance, Error>,
    /// The question, the tool that awaits permission, or the error.
    pub detail: Option<String>,
    /// Why the daemon holds back a check or the alerts from it, if it does.
    pub waiting: Option<String>,
    /// The status of its report, if that says that the work failed.
    pub reported_failure: Option<&'static str>,
}

pub(crate) fn at_all(
    project: &Project,
    now: SystemTime,
    timings: &Timings,
) -> Result<Vec<DeckGlance>, Error> {
    let decks = project.decks()?;
    if decks.is_empty() {
        return Ok(Vec::new());
    }
    let status_files = project.status_files();
    let mut waiting = waiting_texts(project, &decks);
    let look = |deck: Deck| {
        let (glance, detail) =
            match Session::of_deck(project, &deck, &status_files).assess(now, timings) {
                Ok(assessment) => (Ok(assessment.glance), assessment.detail),
                Err(error) => (Err(error), None),
            };
        let reported_failure = ReportFile::read(project, &deck).ok().and_then(|it| it.failure);
        DeckGlance { glance, detail, waiting: waiting.remove(&deck.name), reported_failure, deck }
    };
    Ok(decks.into_iter().map(look).collect())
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

impl Glance {
    /// How an agent with this status is doing, whose transcript was last `written` then.
    pub fn new(status: Status, written: SystemTime, now: SystemTime, timings: &Timings) -> Self {
        let age = now.duration_since(written).unwrap_or_default();
        let stalled = status.state == State::Working && age >= timings.stall;
        Self { status, age: Some(age), stalled }
    }
}

fn whole_seconds<S: Serializer>(age: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    age.map(|age| age.as_secs()).serialize(serializer)
}

impl fmt::Display for Glance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.stalled { write!(f, "{} stalled", self.status.state) } else { self.status.fmt(f) }
    }
}
