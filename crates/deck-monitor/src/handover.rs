//! Giving a text to an agent through one of its hooks.

use std::time::Duration;

use agent_formats::{Event, EventKind};
use locks::{Guard, Until};

use crate::alert_log::LOCK_WAIT;
use crate::offer::Offer;
use crate::{Alert, AlertLog, Deck, Error, Project};

/// Claude Code lets Stop hooks keep a turn going this many times in a row, and then ignores them.
const MAX_STOPS_IN_A_ROW: u32 = 8;

pub(crate) const NO_WAIT: Duration = Duration::ZERO;

/// A text for an agent, and the right to deliver it. Until it is dropped nobody else can.
#[derive(Debug)]
#[must_use = "the text stays undelivered unless this is confirmed"]
pub struct Handover {
    text: String,
    warnings: Vec<Error>,
    origin: Origin,
    _guard: Guard,
}

#[derive(Debug)]
enum Origin {
    Alerts { log: AlertLog, last_id: u64 },
    Offer(Offer),
}

impl Handover {
    /// The block that the agent should read.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What is wrong with each line of the alert log that had to be passed over.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// Counts the text as delivered. Call it once the text has been written and flushed.
    ///
    /// # Errors
    ///
    /// If that cannot be recorded. The text will then be delivered again.
    pub fn confirm(self) -> Result<(), Error> {
        match &self.origin {
            Origin::Alerts { log, last_id } => log.set_delivered(*last_id),
            Origin::Offer(offer) => offer.remove().map(drop),
        }
    }
}

pub(crate) fn for_event(
    project: &Project,
    event: &Event,
    room: usize,
) -> Result<Option<Handover>, Error> {
    let Some(session_id) = event.session_id.as_ref().filter(|_| event.agent_id.is_none()) else {
        return Ok(None);
    };
    let Some(deck) = deck_of(project, session_id)? else {
        return Ok(None);
    };
    let prolongs_turn_again = event.kind == EventKind::Stop && event.stop_hook_active;
    if prolongs_turn_again && deck.stops_in_a_row > MAX_STOPS_IN_A_ROW {
        return Ok(None);
    }
    // A Stop may be the DJ's last chance, so it waits for the lock. Other events must not. When the
    // daemon has typed alerts, it holds the lock until the agent records them, and the agent first
    // runs its hooks, which come here.
    let wait = if event.kind == EventKind::Stop { LOCK_WAIT } else { NO_WAIT };
    let handover = for_deck(project, &deck, room, wait)?;
    // If the delivery could not be recorded, each Stop would repeat it and the turn would never
    // end. So find out first. The first Stop of a turn can take the risk, as it comes only once.
    if let Some(Handover { origin: Origin::Alerts { log, .. }, .. }) = &handover
        && prolongs_turn_again
    {
        log.rewrite_cursor()?;
    }
    Ok(handover)
}

pub(crate) fn for_session(
    project: &Project,
    session_id: &str,
    room: usize,
) -> Result<Option<Handover>, Error> {
    deck_of(project, session_id)?.map_or(Ok(None), |deck| for_deck(project, &deck, room, NO_WAIT))
}

/// The oldest undelivered alerts that fit into `room` bytes, unless someone else is delivering for
/// longer than `wait`.
pub(crate) fn of_alerts(
    project: &Project,
    room: usize,
    wait: Duration,
) -> Result<Option<Handover>, Error> {
    let log = AlertLog::of(project);
    if log.peek()?.alerts.is_empty() {
        return Ok(None);
    }
    let guard = match log.lock().acquire(&Until::after(wait)) {
        Err(error) if error.is_timeout() => return Ok(None),
        other => other?,
    };
    let mut undelivered = log.peek()?;
    undelivered.fit_into(room);
    Ok(undelivered.alerts.last().map(|last| Handover {
        text: Alert::block(&undelivered.alerts),
        warnings: undelivered.damaged,
        origin: Origin::Alerts { log, last_id: last.id },
        _guard: guard,
    }))
}

fn deck_of(project: &Project, session_id: &str) -> Result<Option<Deck>, Error> {
    let has_session =
        |deck: &Deck| deck.session_id.as_ref().is_some_and(|it| it.as_str() == session_id);
    Ok(project.decks()?.into_iter().rfind(has_session))
}

fn for_deck(
    project: &Project,
    deck: &Deck,
    room: usize,
    wait: Duration,
) -> Result<Option<Handover>, Error> {
    if deck.dj
        && let Some(alerts) = of_alerts(project, room, wait)?
    {
        return Ok(Some(alerts));
    }
    let offer = Offer::to(project, &deck.name);
    let Some((text, guard)) = offer.take()?.filter(|(text, _)| text.len() <= room) else {
        return Ok(None);
    };
    Ok(Some(Handover { text, warnings: Vec::new(), origin: Origin::Offer(offer), _guard: guard }))
}
