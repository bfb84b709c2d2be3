use std::time::{Duration, SystemTime};

use agent_formats::{Reason, State, Status};
use serde::{Deserialize, Serialize};

use crate::timings::time_left;
use crate::{DeckEvent, Report, Timings};

/// Decides what one deck's states call for. It opens no file and reads no clock.
///
/// Tell it each status with [`observe`](Self::observe), then ask with [`decide`](Self::decide). It
/// remembers what it has acted on, and can be serialised to carry on in another process.
///
/// ```
/// use std::time::SystemTime;
/// use agent_formats::{Reason, State, Status};
/// use deck_monitor::{Action, Reactor, Report, Timings};
///
/// let (now, timings) = (SystemTime::UNIX_EPOCH, Timings::default());
/// let mut reactor = Reactor::new();
/// reactor.observe(Status::new(State::Working, None, 0), now);
/// reactor.observe(Status::new(State::Idle, Some(Reason::TurnEnded), 80), now);
///
/// assert_eq!(reactor.decide(&Report::Missing, now, &timings), Some(Action::Check));
/// reactor.check_sent(now);
/// assert_eq!(reactor.decide(&Report::Missing, now, &timings), None);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reactor {
    status: Status,
    /// When the status began or, for a provisional idle, when it was last observed.
    since: Option<SystemTime>,
    turn: Turn,
    /// Whether this spell of errors, or of needing attention, has had its alert.
    alerted: bool,
    /// Whether the DJ has been told of the report that is there now.
    announced: bool,
    /// Booth checks since the last terminal report.
    checks: u32,
    /// Whether the DJ has been told that those were in vain.
    gave_up: bool,
    /// Whether the DJ has been told that the deck is stuck where it is now.
    #[serde(default)]
    told_stuck: bool,
}

/// How far the latest turn has been dealt with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Turn {
    /// Nothing is left to do about it.
    #[default]
    Nothing,
    /// The deck has worked. Once it is idle, it is due a booth check or the DJ an alert.
    Worked,
    /// A booth check is due, and is already counted in `checks`.
    CheckDue,
    /// The booth check was sent at this time, and the deck has not begun to answer it.
    CheckSent(SystemTime),
}

/// What the [`Reactor`] wants done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Tell the DJ. This is asked for once.
    Alert(DeckEvent),
    /// Send the deck a booth check. This is asked for until [`Reactor::check_sent`] or
    /// [`Reactor::check_failed`] is called, or the deck stops being idle.
    Check,
}

impl Reactor {
    /// A reactor that has observed nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The status that was observed last, without its offset.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Takes the deck's status, whenever its transcript has grown. Returns what must be told to the
    /// DJ even if the deck has moved on by the next [`decide`](Self::decide).
    pub fn observe(&mut self, status: Status, now: SystemTime) -> Option<DeckEvent> {
        if status.is_change_from(&self.status) || status.reason == Some(Reason::Answered) {
            self.since = Some(now);
        }
        // A marker holds for the whole turn, and must not hide a permission prompt within it.
        let asks_anew =
            status.reason == Some(Reason::Permission) && self.status.reason == Some(Reason::Marker);
        if status.state != self.status.state || asks_anew {
            self.alerted = false;
        }
        // The offset is left out so that more of the same work changes nothing that must be saved.
        self.status = Status { offset: 0, ..status };
        match (status.state, status.reason) {
            (State::Working, _) => self.turn = Turn::Worked,
            (State::Unknown, _) | (_, Some(Reason::Interrupted | Reason::Started)) => {
                self.turn = Turn::Nothing;
            }
            (State::Gone, _) => {
                self.turn = Turn::Nothing;
                return self.alert_once(DeckEvent::Gone);
            }
            _ => {}
        }
        self.alert_once(match status.reason? {
            Reason::Failed => DeckEvent::Failed,
            Reason::Retrying if status.out_of_retries => DeckEvent::OutOfRetries,
            Reason::Marker => DeckEvent::Marker,
            Reason::Question => DeckEvent::Question,
            Reason::Permission => DeckEvent::Permission,
            _ => return None,
        })
    }

    /// Takes the event that says why the deck has made no progress for too long, or `None` if it is
    /// not stuck. Returns the event the first time.
    pub(crate) fn observe_stuck(&mut self, stuck: Option<DeckEvent>) -> Option<DeckEvent> {
        let was_told = std::mem::replace(&mut self.told_stuck, stuck.is_some());
        stuck.filter(|_| !was_told)
    }

    /// What is due at `now`. The `report` matters only while the deck is idle.
    pub fn decide(
        &mut self,
        report: &Report,
        now: SystemTime,
        timings: &Timings,
    ) -> Option<Action> {
        if !self.settles_in(now, timings).is_zero() {
            return None;
        }
        match self.status.state {
            State::Error => self.alert_once(DeckEvent::StillRetrying).map(Action::Alert),
            // A deck may have written its report before it went.
            State::Idle | State::Gone => self.decide_idle(report, now, timings),
            _ => None,
        }
    }

    /// Records that the booth check reached the deck.
    pub fn check_sent(&mut self, now: SystemTime) {
        if self.turn == Turn::CheckDue {
            self.turn = Turn::CheckSent(now);
        }
    }

    /// Records that the deck could not be reached, and returns what to tell the DJ instead.
    pub fn check_failed(&mut self, why: String) -> Option<DeckEvent> {
        if self.turn != Turn::CheckDue {
            return None;
        }
        self.turn = Turn::Nothing;
        self.checks = self.checks.saturating_sub(1);
        Some(DeckEvent::Unreachable(why))
    }

    /// How much longer the status must last to be acted on. Call [`decide`](Self::decide) then, and
    /// now and again besides, for a report that appears late or an unanswered booth check.
    pub fn settles_in(&self, now: SystemTime, timings: &Timings) -> Duration {
        time_left(timings.settling_time(&self.status), self.since.unwrap_or(now), now)
    }

    fn decide_idle(
        &mut self,
        report: &Report,
        now: SystemTime,
        timings: &Timings,
    ) -> Option<Action> {
        if let Report::Terminal { written } = *report {
            // A report that appears while the deck seems idle may belong to a turn that the
            // transcript does not show yet. It is announced only once it has been there a while.
            let is_late_news = !self.announced && time_left(timings.quiet, written, now).is_zero();
            if self.turn != Turn::Worked && !is_late_news {
                return None;
            }
            self.turn = Turn::Nothing;
            self.announced = true;
            self.checks = 0;
            self.gave_up = false;
            return Some(Action::Alert(DeckEvent::Reported));
        }
        match self.turn {
            Turn::Worked if self.checks < timings.max_checks => {
                self.announced = false;
                self.checks += 1;
                self.turn = Turn::CheckDue;
                Some(Action::Check)
            }
            Turn::Worked => {
                self.announced = false;
                self.turn = Turn::Nothing;
                if self.gave_up {
                    return None;
                }
                self.gave_up = true;
                let status = report.other_status().map(str::to_owned);
                Some(Action::Alert(DeckEvent::NoReport { checks: self.checks, status }))
            }
            Turn::CheckDue => Some(Action::Check),
            Turn::CheckSent(at) if time_left(timings.stall, at, now).is_zero() => {
                self.turn = Turn::Nothing;
                Some(Action::Alert(DeckEvent::Unreachable(
                    "it did not answer its booth check".into(),
                )))
            }
            Turn::CheckSent(_) | Turn::Nothing => None,
        }
    }

    fn alert_once(&mut self, event: DeckEvent) -> Option<DeckEvent> {
        if self.alerted {
            return None;
        }
        self.alerted = true;
        Some(event)
    }
}
