//! One agent, and all the signs of what it is doing.

mod assessment;
mod combine;
mod locate;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use agent_formats::{Activity, Client, ClientStatus, Doing, StatusFile};
use agents::AgentRecord;
use liveness::{Life, Process};
use state_file::{Env, printable, shorten};

pub use assessment::Assessment;
use combine::Source;

use crate::transcript::{Details, Mark};
use crate::typing::{Occupant, type_text};
use crate::{
    Deck, Error, Glance, Pane, Project, Reading, Reason, State, Status, Timings, Transcript, Typed,
};

const DETAIL_CHARS: usize = 200;

/// What is known of one agent at one moment: its process, Claude Code's status file, its last hook
/// event and its transcript. Any of them may be missing.
///
/// Make a new one for each look.
#[derive(Clone, Debug)]
pub struct Session {
    env: Env,
    pub(crate) id: Option<String>,
    pub(crate) process: Option<Process>,
    /// Whether the process was running before the files were read. If it was not, they are final.
    pub(crate) life: Life,
    status_file: Option<StatusFile>,
    activity: Option<Activity>,
    /// Whether `hook wake` can reach it while it is idle.
    pub(crate) can_be_woken: bool,
    /// Where its transcript was last known to be.
    known_transcript: Option<PathBuf>,
    pub(crate) pane: Option<Pane>,
    /// What ran in that pane when it was registered as a deck.
    pub(crate) occupant: Option<Occupant>,
    /// The end of its transcript when a deck's Stop hook last ran.
    stopped: Option<Mark>,
    /// A deck that has exited between turns keeps the outcome of its last turn.
    is_deck: bool,
}

impl Session {
    /// The session of an agent whose hooks have left a record.
    pub fn of_agent(env: &Env, agent: &AgentRecord) -> Self {
        let mut session = Self::new(env, Some(agent.session_id.clone()), agent.process.clone());
        session.add_record(agent);
        session.pane = agent.seen.as_ref().and_then(|seen| {
            let id = seen.pane.as_ref()?.parse().ok()?;
            Some(Pane { id, socket: seen.tmux_socket.clone() })
        });
        session
    }

    /// The session of a Claude Code that is known only by its status file.
    pub fn of_status_file(env: &Env, file: &StatusFile) -> Self {
        let mut session = Self::new(env, Some(file.session_id.clone()), Some(file.process()));
        session.status_file.get_or_insert_with(|| file.clone());
        session
    }

    /// The session of a deck, which may have moved on from the one that the deck was registered
    /// with. `files` are all the status files.
    pub(crate) fn of_deck(project: &Project, deck: &Deck, files: &[StatusFile]) -> Self {
        let by_path = deck.transcript.as_deref().and_then(locate::session_of);
        let id = deck.session_id.as_ref().map(|id| id.as_str()).or(by_path);
        let file = status_file_of(deck, id, files);
        let present_id = file.map(|file| file.session_id.as_str()).or(id);
        let record = || project.agent(present_id?);
        let process = (file.map(StatusFile::process))
            .or_else(|| deck.process.clone())
            .or_else(|| record()?.process);

        let mut session = Self::new(project.env(), present_id.map(str::to_owned), process);
        if id.is_none() || id == present_id {
            session.known_transcript.clone_from(&deck.transcript);
        }
        session.pane.clone_from(&deck.pane);
        session.occupant.clone_from(&deck.occupant);
        session.stopped = deck.stopped;
        session.is_deck = true;
        if let Some(agent) = record() {
            session.add_record(&agent);
        }
        session
    }

    /// What the agent is doing.
    ///
    /// # Errors
    ///
    /// If its transcript cannot be read, or is no transcript and nothing else tells the state.
    pub fn assess(&self, now: SystemTime, timings: &Timings) -> Result<Assessment, Error> {
        let Some(transcript) = self.open_transcript()? else {
            return self.assess_with(Status::default(), None, now, timings);
        };
        let reading = transcript.latest()?;
        let assessment = self.assess_with(reading.status, Some(&transcript), now, timings)?;
        if assessment.glance.status.state == State::Unknown && reading.skipped > 0 {
            return Err(Error::NotATranscript(transcript.path));
        }
        Ok(assessment)
    }

    /// What the agent behind a transcript is doing, and how the transcript was read. If a status
    /// file has the session that the transcript is named after, that counts too.
    ///
    /// # Errors
    ///
    /// If the transcript cannot be read.
    pub fn assess_transcript(
        env: &Env,
        transcript: &Transcript,
        now: SystemTime,
        timings: &Timings,
    ) -> Result<(Assessment, Reading), Error> {
        let session = Self::of_transcript(env, &transcript.path);
        let reading = transcript.latest()?;
        Ok((session.assess_with(reading.status, Some(transcript), now, timings)?, reading))
    }

    /// Types `text` into the agent's tmux pane as its next prompt, if that is safe: the very process
    /// that is on record has the keyboard, is idle, and shows an empty prompt.
    ///
    /// It takes about [`Timings::enter_delay`], and ten seconds more if the agent does not react.
    pub fn type_text(&self, text: &str, timings: &Timings) -> Typed {
        type_text(self, text, timings)
    }

    /// The same agent, with its process and its status file looked at again.
    pub(crate) fn refreshed(&self) -> Self {
        let Self { life, status_file, .. } = Self::new(&self.env, None, self.process.clone());
        Self { life, status_file, ..self.clone() }
    }

    pub(crate) fn env(&self) -> &Env {
        &self.env
    }

    /// Where its transcript is, or is expected to appear.
    pub(crate) fn transcript(&self) -> Result<Option<PathBuf>, Error> {
        locate::locate(&self.env, self.id.as_deref(), self.known_transcript.as_deref())
    }

    pub(crate) fn open_transcript(&self) -> Result<Option<Transcript>, Error> {
        self.transcript()?.map_or(Ok(None), |path| Transcript::open(&path))
    }

    /// The session behind a transcript that is no deck's.
    pub(crate) fn of_transcript(env: &Env, path: &Path) -> Self {
        let id = locate::session_of(path);
        let file = id.and_then(|id| StatusFile::of_session(env, id));
        let session = Self::new(env, id.map(str::to_owned), file.map(|file| file.process()));
        Self { known_transcript: Some(path.to_owned()), is_deck: true, ..session }
    }

    /// Whether its status file says busy, and did not at an `earlier` look.
    pub(crate) fn turned_busy_since(&self, earlier: &Self) -> bool {
        let is_busy =
            |it: &Self| it.status_file.as_ref().map(|file| file.status == ClientStatus::Busy);
        is_busy(earlier) == Some(false) && is_busy(self) == Some(true)
    }

    /// As [`assess`](Self::assess), for a caller that has read the transcript's status itself.
    pub(crate) fn assess_with(
        &self,
        recorded: Status,
        transcript: Option<&Transcript>,
        now: SystemTime,
        timings: &Timings,
    ) -> Result<Assessment, Error> {
        let recorded = self.after_stop_hook(recorded, transcript)?;
        let details = || transcript.map(|it| it.details(recorded.offset)).unwrap_or_default();
        let (status, source, source_time) = self.combine(recorded, || details().time());

        let written = transcript.map(Transcript::modified);
        let last_sign = written.max(source_time);
        let glance = match last_sign {
            Some(time) => Glance::new(status, time, now, timings),
            None => Glance { status, ..Glance::default() },
        };
        let detail = self.detail(status, details);
        let detail = detail.map(|text| printable(&shorten(text.trim(), DETAIL_CHARS)).into_owned());
        Ok(Assessment { glance, detail, recorded, source, source_time, last_sign })
    }

    fn new(env: &Env, id: Option<String>, process: Option<Process>) -> Self {
        let life = process.as_ref().map_or(Life::Unknown, Process::life);
        let status_file = process.as_ref().and_then(|process| {
            StatusFile::of_pid(env, process.pid()).filter(|file| file.process().is_same_as(process))
        });
        Self {
            env: env.clone(),
            id,
            process,
            life,
            status_file,
            activity: None,
            can_be_woken: false,
            known_transcript: None,
            pane: None,
            occupant: None,
            stopped: None,
            is_deck: false,
        }
    }

    fn add_record(&mut self, agent: &AgentRecord) {
        let Some(seen) = &agent.seen else {
            return;
        };
        self.activity = Some(seen.activity.clone());
        self.can_be_woken = seen.client == Client::ClaudeCode && self.life != Life::Dead;
        if self.known_transcript.is_none() {
            self.known_transcript.clone_from(&seen.transcript);
        }
    }

    /// Work that was recorded before the Stop hook ran is over.
    fn after_stop_hook(
        &self,
        recorded: Status,
        transcript: Option<&Transcript>,
    ) -> Result<Status, Error> {
        if let (Some(stop), Some(transcript)) = (self.stopped, transcript)
            && (recorded.state, recorded.reason) == (State::Working, None)
            && recorded.offset < stop.offset
            && stop.is_in(transcript)?
        {
            return Ok(Status::new(State::Idle, Some(Reason::Answered), recorded.offset));
        }
        Ok(recorded)
    }

    /// The status, its source, and when that source said so.
    fn combine(
        &self,
        recorded: Status,
        recorded_at: impl FnOnce() -> Option<SystemTime>,
    ) -> (Status, Source, Option<SystemTime>) {
        let by_transcript = (recorded, Source::Transcript, None);
        let has_said_goodbye = self.activity.as_ref().map(|last| last.doing == Doing::Ended);
        // A process may outlive its session, as a Codex server does.
        let has_ended = self.life == Life::Dead
            || (has_said_goodbye == Some(true) && self.status_file.is_none());
        if has_ended {
            let was_killed = self.status_file.is_some() || has_said_goodbye == Some(false);
            let was_in_turn = recorded.is_mid_turn() || recorded.state == State::Working;
            if self.is_deck && !was_killed && !was_in_turn {
                return by_transcript;
            }
            return (Status::new(State::Gone, None, recorded.offset), Source::Process, None);
        }

        let file = self.status_file.as_ref().filter(|file| file.status != ClientStatus::Unknown);
        let corrected = match (file, &self.activity) {
            (Some(file), Some(last)) if combine::is_unrecorded_failure(recorded, file, last) => {
                let status = Status::new(State::Error, Some(Reason::Failed), recorded.offset);
                Some((status, Source::Hook, Some(last.since)))
            }
            (Some(file), _) => combine::with_status_file(recorded, recorded_at, file)
                .map(|status| (status, Source::StatusFile, file.since)),
            (None, Some(activity)) => combine::with_activity(recorded, activity)
                .map(|status| (status, Source::Hook, Some(activity.since))),
            (None, None) => None,
        };
        corrected.unwrap_or(by_transcript)
    }

    fn detail(&self, status: Status, details: impl FnOnce() -> Details) -> Option<String> {
        let from_hook = |doing: Doing| {
            let activity = self.activity.as_ref().filter(|activity| activity.doing == doing)?;
            activity.detail.clone()
        };
        match status.reason? {
            Reason::Permission => from_hook(Doing::Permission).or_else(|| details().tool()),
            Reason::Question => details().question().or_else(|| from_hook(Doing::Question)),
            Reason::Failed => details().error().or_else(|| from_hook(Doing::Failed)),
            Reason::Retrying => details().error(),
            Reason::Marker => details().marker(),
            _ => None,
        }
    }
}

/// The status file of the deck's process, else of its session, else of the agent in its pane.
fn status_file_of<'a>(
    deck: &Deck,
    session_id: Option<&str>,
    files: &'a [StatusFile],
) -> Option<&'a StatusFile> {
    let is_alive = |file: &StatusFile| file.process().life() == Life::Alive;
    if let Some(process) = deck.process.as_ref().filter(|process| process.life() == Life::Alive) {
        return files.iter().find(|file| file.process().is_same_as(process));
    }
    if let Some(id) = session_id {
        // A session that was killed and resumed has two files. If the deck knows of a later process
        // than the killed one, the file that was left behind says nothing about it.
        let is_current = |file: &&StatusFile| {
            is_alive(file) || deck.process.as_ref().is_none_or(|it| it.is_same_as(&file.process()))
        };
        let of_session = files.iter().filter(|file| file.session_id == id).filter(is_current);
        return of_session.max_by_key(|file| (is_alive(file), file.since));
    }
    let (pane, occupant) = (deck.pane.as_ref()?.id.to_string(), deck.occupant.as_ref()?);
    let mut in_pane = files.iter().filter(|file| file.pane.as_ref() == Some(&pane));
    in_pane.find(|file| occupant.has_in_foreground(&file.process()))
}
