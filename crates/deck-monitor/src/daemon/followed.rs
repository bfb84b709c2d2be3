//! One deck under the daemon: what is new about it, and when to look at it again.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use agent_formats::{Follower, News, Reason, State, Status, Transcript};
use agents::{Assessment, Session};
use liveness::Life;

use crate::journal::Progress;
use crate::timings::time_left;
use crate::typing::Occupant;
use crate::wait::real_path;
use crate::{Deck, DeckEvent, Error, Timings};

/// The pause after a text was not typed, so that a busy or missing pane is not asked for in a spin.
const RETRY_PAUSE: Duration = Duration::from_secs(2);

/// The pause after a text was typed and not taken, and how often that is tried in one status.
const UNSEEN_PAUSE: Duration = Duration::from_secs(15);
const MAX_UNSEEN: u32 = 3;

#[derive(Debug)]
pub(super) struct Followed {
    pub(super) deck: Deck,
    /// The path under which writes to its transcript show.
    pub(super) file: Option<PathBuf>,
    /// What it was doing at the last look; `None` if that look failed.
    pub(super) assessment: Option<Assessment>,
    /// When it needs a look even if nothing is written.
    pub(super) due: Option<Instant>,
    /// Since when a text has been held back from it.
    pub(super) held_since: Option<Instant>,
    pause: Option<Pause>,
    /// The time on its last sign of life, and our own time when we first saw that sign.
    silence: Option<(SystemTime, SystemTime)>,
    occupant_was_alive: bool,
}

/// A time during which it is sent nothing, unless its status changes.
#[derive(Clone, Copy, Debug)]
struct Pause {
    status: Status,
    /// `None` for a pause without end.
    until: Option<Instant>,
    /// How many texts it has not taken in this status.
    unseen: u32,
}

/// How an attempt to send a text ended, as far as the next attempt is concerned.
#[derive(Clone, Copy)]
pub(super) enum SendResult {
    Delivered,
    NotTyped,
    Unseen,
}

impl Followed {
    pub(super) fn new(deck: Deck) -> Self {
        Self {
            deck,
            file: None,
            assessment: None,
            due: None,
            held_since: None,
            pause: None,
            silence: None,
            occupant_was_alive: false,
        }
    }

    pub(super) fn status(&self) -> Option<Status> {
        Some(self.assessment.as_ref()?.glance.status)
    }

    /// Returns the statuses that its reactor has not observed yet.
    pub(super) fn look(
        &mut self,
        session: &Session,
        progress: &mut Progress,
        now: SystemTime,
        timings: &Timings,
    ) -> Result<News, Error> {
        self.assessment = None;
        let path = session.transcript()?;
        self.file = path.as_deref().map(real_path);
        let transcript = path.as_deref().map_or(Ok(None), Transcript::open)?;
        if let Some(path) = path {
            // A transcript that has moved keeps its name, and we keep our place in it.
            if progress.transcript.as_deref().map(Path::file_name) != Some(path.file_name()) {
                let history = self.deck.history.filter(|_| self.deck.is_still_in(session));
                let resumed_at = || session.resumed_at(transcript.as_ref()?);
                progress.follower = Follower::after(history.or_else(resumed_at));
            }
            progress.transcript = Some(path);
        }

        // The follower moves on only if all goes well, so that no status is read and then lost.
        let mut follower = progress.follower.clone();
        let (news, recorded) = match &transcript {
            Some(transcript) => (follower.poll(transcript)?, follower.status()),
            None => (None, Status::default()),
        };
        let assessment = session.assess_with(recorded, transcript.as_ref(), now, timings.stall);
        progress.follower = follower;

        let status = assessment.of_turn(now);
        let has_grown = news.is_some();
        let mut news = news.unwrap_or_default();
        reconcile(&mut news.statuses, &assessment, progress);
        let is_known = transcript.is_some() || status.state != State::Unknown;
        let is_change = status.is_change_from(&progress.reactor.status());
        if is_known && (has_grown || is_change || !news.statuses.is_empty()) {
            news.statuses.push(status);
        }
        self.look_again_in(assessment.unconfirmed_for(now));
        self.assessment = Some(assessment);
        Ok(news)
    }

    /// Whether the program that was registered in its pane has ended since the last call. That is
    /// all that there is to know of the life of an agent with no hooks and no status file.
    pub(super) fn occupant_has_ended(&mut self) -> bool {
        let life = self.deck.occupant.as_ref().map_or(Life::Unknown, Occupant::life);
        let was_alive = std::mem::replace(&mut self.occupant_was_alive, life == Life::Alive);
        was_alive && life == Life::Dead
    }

    /// Why it has made no progress for too long, if it has not.
    pub(super) fn stuck(&mut self, now: SystemTime, timings: &Timings) -> Option<DeckEvent> {
        let assessment = self.assessment.as_ref()?;
        let written = assessment.last_sign?;
        // A file's time may come from another host's clock, so it is used only at the first look.
        let since = match self.silence {
            None => written.min(now),
            Some((known, since)) if known == written => since,
            Some(_) => now,
        };
        self.silence = Some((written, since));
        let event = match assessment.glance.status {
            Status { state: State::Working, .. } => DeckEvent::Stalled,
            Status { reason: Some(Reason::Dialog), .. } => DeckEvent::Dialog,
            _ => return None,
        };
        let left = time_left(timings.stall, since, now);
        self.look_again_in(left);
        left.is_zero().then_some(event)
    }

    /// Asks for a look after `wait`, unless that is zero or an earlier one is due.
    pub(super) fn look_again_in(&mut self, wait: Duration) {
        let at = Instant::now().checked_add(wait).filter(|_| !wait.is_zero());
        self.due = self.due.into_iter().chain(at).min();
    }

    /// Keeps texts from it for a while after an attempt that was made in `status`.
    pub(super) fn pause_after(&mut self, result: SendResult, status: Status, timings: &Timings) {
        let mut unseen = self.pause.filter(|it| it.status == status).map_or(0, |it| it.unseen);
        let length = match result {
            // An agent that has just been given a prompt is busy before its transcript says so.
            SendResult::Delivered => timings.quiet,
            SendResult::NotTyped => RETRY_PAUSE,
            SendResult::Unseen => {
                unseen += 1;
                if unseen < MAX_UNSEEN { UNSEEN_PAUSE } else { Duration::MAX }
            }
        };
        self.pause = Some(Pause { status, until: Instant::now().checked_add(length), unseen });
        self.look_again_in(length);
    }

    pub(super) fn pause_left(&self) -> Duration {
        match self.pause.filter(|pause| Some(pause.status) == self.status()) {
            Some(Pause { until: Some(end), .. }) => end.saturating_duration_since(Instant::now()),
            Some(_) => Duration::MAX,
            None => Duration::ZERO,
        }
    }
}

/// Edits the statuses that the transcript has gone through, so that the reactor sees each prompt,
/// failure and death once.
///
/// A status file tells of a permission prompt before the transcript has the tool call. If the
/// reactor observed that call as new work, it would take the same prompt for a second one. And of
/// two prompts in quick succession, the transcript may not yet have the work between them.
fn reconcile(statuses: &mut Vec<Status>, assessment: &Assessment, progress: &mut Progress) {
    // A new transcript shows no state at first, which is no news if something else tells the state.
    if assessment.glance.status.state != State::Unknown {
        statuses.retain(|status| status.state != State::Unknown);
    }
    // A hook may tell of a failure before the transcript does. The records up to and including that
    // failure then belong to a turn that has been dealt with.
    let is_unrecorded = assessment.is_unrecorded_failure();
    if std::mem::replace(&mut progress.failure_is_unrecorded, is_unrecorded) {
        match statuses.iter().position(|status| status.reason == Some(Reason::Failed)) {
            Some(failure) => drop(statuses.drain(..=failure)),
            None if is_unrecorded => statuses.clear(),
            None => {}
        }
    }
    let began = assessment.prompt_began();
    let earlier = std::mem::replace(&mut progress.prompt_began, began);
    if began.is_some() && began == earlier {
        statuses.retain(|status| status.state != State::Working);
    } else if began.is_some() && earlier.is_some() {
        statuses.insert(0, Status::new(State::Working, None, assessment.recorded.offset));
    }
    let states = [assessment.glance.status.state, progress.reactor.status().state];
    if states == [State::Gone; 2] {
        statuses.clear();
    }
}
