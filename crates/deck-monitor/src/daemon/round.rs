//! What the daemon does each time that it wakes: read, decide, record, and only then send.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Instant, SystemTime};

use agent_formats::{Reason, State, Status, StatusFile};
use dir_watch::{Wake, Waker};

use super::followed::{Followed, SendResult};
use super::notice::{Block, Notice, Notices};
use super::sending::{Finished, SendOutcome, Sending};
use crate::beat::Beat;
use crate::deck::StatusFiles;
use crate::journal::Journal;
use crate::report::ReportFile;
use crate::{Action, AlertLog, Deck, DeckEvent, Error, Project, Timings, Typed};

#[derive(Debug)]
pub(super) struct Rounds {
    project: Project,
    timings: Timings,
    journal: Journal,
    pub(super) decks: Vec<Followed>,
    pub(super) sending: Sending,
    pub(super) notices: Notices,
}

impl Rounds {
    pub(super) fn new(project: Project, timings: Timings, waker: Waker) -> Result<Self, Error> {
        Ok(Self {
            decks: project.decks()?.into_iter().map(Followed::new).collect(),
            journal: Journal::open(&project)?,
            sending: Sending::new(project.clone(), timings, waker),
            notices: Notices::default(),
            project,
            timings,
        })
    }

    /// One round. Returns when the next is due even if nothing is written.
    pub(super) fn run(&mut self, wake: &Wake, may_send: bool) -> Result<Option<Instant>, Error> {
        let (now, instant) = (SystemTime::now(), Instant::now());
        let has_changed = |path: &Path| match wake {
            Wake::Changed(paths) => paths.iter().any(|changed| changed.starts_with(path)),
            Wake::Rescan => true,
        };
        if has_changed(&self.project.roster())
            && let Some(decks) = self.notices.or_warn(self.project.decks())
        {
            self.follow(decks);
        }
        while let Some(finished) = self.sending.next_finished() {
            self.record(finished, now);
        }

        let project = self.project.clone();
        let status_files = StatusFiles::new();
        let look_at_all = has_changed(&project.roster())
            || has_changed(project.agents.dir())
            || StatusFile::dir(&project.env).is_some_and(|dir| has_changed(&dir));
        let mut to_send = Vec::new();
        let last_id = self.journal.last_id();
        for index in 0..self.decks.len() {
            let followed = &mut self.decks[index];
            let is_due = followed.due.take_if(|due| *due <= instant).is_some();
            if look_at_all || is_due || followed.file.as_deref().is_some_and(has_changed) {
                self.observe(index, &status_files, now);
                to_send.extend(self.decide(index, now).map(|block| (index, block)));
            }
        }
        self.withdraw_outdated_alerts(last_id);
        self.commit()?;

        if let Some(dj) = self.decks.iter().position(|followed| followed.deck.dj) {
            to_send.extend(self.block_for_dj(dj, now).map(|block| (dj, block)));
            self.commit()?;
        }
        for (index, block) in to_send.into_iter().filter(|_| may_send) {
            self.send(index, block);
        }
        Ok(self.decks.iter().filter_map(|followed| followed.due).min())
    }

    /// A deck may have been registered again between our reading of the roster and of its transcript.
    /// The next round would then read the same lines for the new registration, and alert again. So
    /// the alerts that were raised after `last_id` for the old one are taken back.
    fn withdraw_outdated_alerts(&mut self, last_id: u64) {
        if self.journal.last_id() == last_id {
            return;
        }
        let roster = self.project.decks().unwrap_or_default();
        for Followed { deck, .. } in &self.decks {
            if roster.iter().any(|it| it.name == deck.name && !it.is_same_registration(deck)) {
                self.journal.withdraw(&deck.name, last_id);
            }
        }
    }

    fn commit(&mut self) -> Result<(), Error> {
        let logged = self.journal.commit()?;
        if !logged.is_empty() {
            self.notices.or_warn(AlertLog::of(&self.project).trim());
        }
        logged.into_iter().for_each(|alert| self.notices.push(Notice::Alerted(alert)));
        Ok(())
    }

    /// Follows these decks from now on.
    fn follow(&mut self, decks: Vec<Deck>) {
        self.journal.keep_only(&decks);
        let mut known: BTreeMap<_, _> =
            self.decks.drain(..).map(|followed| (followed.deck.name.clone(), followed)).collect();
        for deck in decks {
            self.decks.push(match known.remove(&deck.name) {
                Some(mut followed) if followed.deck.is_same_registration(&deck) => {
                    followed.deck = deck;
                    followed
                }
                _ => Followed::new(deck),
            });
        }
    }

    /// Tells a deck's reactor what is new, and raises the alerts that follow from that alone.
    fn observe(&mut self, index: usize, status_files: &StatusFiles, now: SystemTime) {
        let followed = &mut self.decks[index];
        // This comes before the transcript is read, which then has all that the program wrote.
        let occupant_has_ended = followed.occupant_has_ended();
        let session = followed.deck.session(&self.project, status_files);
        self.notices.or_warn(self.project.follow_unhooked(&mut followed.deck, &session));

        let progress = self.journal.progress(&followed.deck);
        let prompt_began = progress.prompt_began;
        let looked = followed.look(&session, progress, now, &self.timings);
        let news = self.notices.or_warn(looked).unwrap_or_default();
        if news.started_over || progress.prompt_began != prompt_began {
            self.journal.mark_unsaved();
        }
        if let Some(file) = followed.file.as_ref().filter(|_| news.skipped > 0) {
            let file = file.display();
            self.notices.warn(format!("skipping lines of {file} that are not JSON records"));
        }

        let stuck = followed.stuck(now, &self.timings);
        let Followed { deck, assessment: Some(assessment), .. } = &*followed else {
            return;
        };
        let mut events = Vec::new();
        for status in news.statuses {
            if status.is_change_from(&self.journal.progress(deck).reactor.status()) {
                self.notices.push(Notice::Changed { deck: deck.name.clone(), status });
                if !deck.dj {
                    self.journal.set_beat(Beat::new(now));
                }
            }
            let event = self.journal.react(deck, |reactor| reactor.observe(status, now));
            let is_current = status == assessment.glance.status;
            events.extend(
                event.map(|event| (event, assessment.detail.clone().filter(|_| is_current))),
            );
        }
        let stuck = self.journal.react(deck, |reactor| reactor.observe_stuck(stuck));
        events.extend(stuck.map(|event| (event, None)));
        if occupant_has_ended && session.process.is_none() && assessment.glance.status.is_mid_turn()
        {
            events.push((DeckEvent::Gone, None));
        }
        for (event, detail) in events.into_iter().filter(|_| !deck.dj) {
            self.journal.raise(deck, &event, detail);
        }
    }

    /// Raises the alert that a deck is due, or returns the booth check.
    fn decide(&mut self, index: usize, now: SystemTime) -> Option<Block> {
        let followed = &mut self.decks[index];
        let reactor = &self.journal.progress(&followed.deck).reactor;
        let state = reactor.status().state;
        followed.look_again_in(reactor.settles_in(now, &self.timings));
        let deck = &followed.deck;
        // While a booth check is being sent, we cannot tell which turn it belongs to.
        if deck.dj || self.sending.is_sending_to(&deck.name) {
            return None;
        }
        let detail = followed.assessment.as_ref()?.detail.clone();
        let mut file = ReportFile::MISSING;
        if matches!(state, State::Idle | State::Gone) {
            file = self.notices.or_warn(ReportFile::read(&self.project, deck)).unwrap_or(file);
        }
        let action = self.journal.react(deck, |it| it.decide(&file.report, now, &self.timings));
        if let Some(hint) = file.hint(deck).filter(|_| action.is_some()) {
            self.notices.warn(hint);
        }
        match (action, file.failure) {
            (Some(Action::Check), _) => return Some(Block::Check),
            (Some(Action::Alert(DeckEvent::Reported)), Some(status)) => {
                self.journal.raise(deck, &DeckEvent::ReportedFailure(status.into()), None);
            }
            (Some(Action::Alert(event)), _) => self.journal.raise(deck, &event, detail),
            (None, _) => {}
        }
        self.journal.set_held(deck, None);
        followed.held_since = None;
        None
    }

    /// Alerts, or else a beat, if the DJ is between turns. During a turn its hooks deliver.
    fn block_for_dj(&mut self, index: usize, now: SystemTime) -> Option<Block> {
        let is_working = |it: &Followed| it.status().is_some_and(|it| it.state == State::Working);
        let some_deck_works = self.decks.iter().any(is_working);
        let dj = &mut self.decks[index];
        let status = dj.status()?;
        let undelivered = self.notices.or_warn(AlertLog::of(&self.project).peek())?;
        let is_in_turn = status.state == State::Working || status.reason == Some(Reason::Retrying);
        if undelivered.alerts.is_empty() || is_in_turn {
            self.journal.set_held(&dj.deck, None);
        }
        let settles_in = self.journal.progress(&dj.deck).reactor.settles_in(now, &self.timings);
        if is_in_turn || (status.reason == Some(Reason::Answered) && !settles_in.is_zero()) {
            return None;
        }
        if !undelivered.alerts.is_empty() {
            return Some(Block::Alert);
        }
        let beat =
            self.journal.beat().filter(|_| some_deck_works && status.state == State::Idle)?;
        let due_in = beat.due_in(now, &self.timings);
        dj.look_again_in(due_in);
        due_in.is_zero().then_some(Block::Beat)
    }

    fn send(&mut self, index: usize, block: Block) {
        let followed = &mut self.decks[index];
        let pause = followed.pause_left();
        followed.look_again_in(pause);
        if let Some(status) = followed.status().filter(|_| pause.is_zero()) {
            self.sending.start(&followed.deck, status, block);
        }
    }

    /// Takes note of how an attempt to send ended.
    fn record(&mut self, Finished { deck, status, block, outcome }: Finished, now: SystemTime) {
        let Some(index) = self.decks.iter().position(|it| it.deck.is_same_registration(&deck))
        else {
            return;
        };
        let name = deck.name.clone();
        let result = match outcome {
            SendOutcome::NothingLeft => SendResult::NotTyped,
            SendOutcome::ByHook => {
                self.record_delivery(&deck, block, now);
                self.notices.push(Notice::Handed { deck: name, block });
                SendResult::Delivered
            }
            SendOutcome::Typed(Typed::Seen) => {
                self.record_delivery(&deck, block, now);
                self.notices.push(Notice::Typed { deck: name, block });
                SendResult::Delivered
            }
            SendOutcome::Typed(Typed::Held(why)) => {
                self.record_hold(index, block, why);
                SendResult::NotTyped
            }
            SendOutcome::Typed(Typed::Unreachable(why)) => {
                self.record_failure(&deck, block, status, why);
                SendResult::NotTyped
            }
            SendOutcome::Typed(Typed::Unseen(why)) => {
                self.record_failure(&deck, block, status, why);
                SendResult::Unseen
            }
        };
        self.decks[index].pause_after(result, status, &self.timings);
    }

    fn record_delivery(&mut self, deck: &Deck, block: Block, now: SystemTime) {
        self.journal.set_held(deck, None);
        match block {
            Block::Check => self.journal.react(deck, |reactor| reactor.check_sent(now)),
            Block::Beat => {
                let mut beat = self.journal.beat().unwrap_or(Beat::new(now));
                beat.sent(now);
                self.journal.set_beat(beat);
            }
            Block::Alert => {}
        }
    }

    /// The text waits. If a booth check has waited for the stall time, the DJ is told instead.
    fn record_hold(&mut self, index: usize, block: Block, why: String) {
        let followed = &mut self.decks[index];
        let deck = followed.deck.clone();
        let since = *followed.held_since.get_or_insert_with(Instant::now);
        if block == Block::Check && since.elapsed() >= self.timings.stall {
            self.record_failure(&deck, block, Status::default(), why);
        } else if block != Block::Beat && self.journal.set_held(&deck, Some(why.clone())) {
            self.notices.push(Notice::Held { deck: deck.name, block, why });
        }
    }

    fn record_failure(&mut self, deck: &Deck, block: Block, status: Status, why: String) {
        if block == Block::Check {
            if let Some(event) = self.journal.react(deck, |reactor| reactor.check_failed(why)) {
                let report = ReportFile::read(&self.project, deck).ok();
                self.journal.raise(deck, &event, report.and_then(|file| file.hint(deck)));
            }
            return;
        }
        // A DJ may do without a pane, and may be a script that has no state and asks for alerts.
        if deck.pane.is_some() {
            self.notices.warn(format!("cannot reach the DJ \"{}\": {why}", deck.name));
        }
        if block == Block::Alert && (deck.pane.is_some() || status.state != State::Unknown) {
            self.journal.set_held(deck, Some(why));
        }
    }
}
