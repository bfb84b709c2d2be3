//! Giving a text to an agent through one of its hooks.

use locks::{Guard, Until};

use crate::offer::Offer;
use crate::{Alert, AlertLog, Deck, Error, Project};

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

impl Project {
    /// Takes what waits for a deck, in at most `room` bytes: alerts or a beat for the DJ, and a
    /// booth check for any other. `None` if there is nothing, or someone else is delivering it for
    /// all of `until`.
    pub fn take_text(
        &self,
        deck: &Deck,
        room: usize,
        until: &Until,
    ) -> Result<Option<Handover>, Error> {
        if deck.dj
            && let Some(alerts) = of_alerts(self, room, until)?
        {
            return Ok(Some(alerts));
        }
        let offer = Offer::to(self, &deck.name);
        let Some((text, guard)) = offer.take()?.filter(|(text, _)| text.len() <= room) else {
            return Ok(None);
        };
        Ok(Some(Handover {
            text,
            warnings: Vec::new(),
            origin: Origin::Offer(offer),
            _guard: guard,
        }))
    }
}

/// The oldest undelivered alerts that fit into `room` bytes, unless someone else is delivering for
/// all of `until`.
pub(crate) fn of_alerts(
    project: &Project,
    room: usize,
    until: &Until,
) -> Result<Option<Handover>, Error> {
    let log = AlertLog::of(project);
    if log.peek()?.alerts.is_empty() {
        return Ok(None);
    }
    let guard = match log.lock().acquire(until) {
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
