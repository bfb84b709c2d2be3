//! One agent, and all the signs of what it is doing.

mod assessment;
mod combine;
mod glance;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use agent_formats::{
    Activity, Client, ClientStatus, Details, Doing, Mark, Reading, Reason, State, Status,
    StatusFile, Transcript, claude, codex,
};
use liveness::{Life, Process};
use state_file::{Env, Name, printable, shorten};

pub use assessment::Assessment;
use combine::Source;
pub use glance::{DEFAULT_STALL, Glance};

use crate::{AgentRecord, Error, Newcomer};

const DETAIL_CHARS: usize = 200;

/// What is known of one agent at one moment: its process, Claude Code's status file, its last hook
/// event and its transcript. Any of them may be missing.
///
/// Make a new one for each look.
#[derive(Clone, Debug)]
pub struct Session {
    /// Its id.
    pub id: Option<String>,
    /// The client's process.
    pub process: Option<Process>,
    /// Whether the process was running before the files were read. If it was not, they are final.
    pub life: Life,
    /// The client, if its hooks have run.
    pub hooked_client: Option<Client>,
    /// Where its transcript was last known to be.
    pub known_transcript: Option<PathBuf>,
    env: Env,
    status_file: Option<StatusFile>,
    activity: Option<Activity>,
}

impl Session {
    /// A session of which only the id is known, if that.
    pub fn with_id(env: &Env, id: Option<&str>) -> Self {
        Self::new(env, id, None)
    }

    /// The present session of an agent.
    pub fn of_agent(env: &Env, agent: &AgentRecord) -> Self {
        let mut session = Self::new(env, Some(&agent.session_id), agent.process.clone());
        if let Some(seen) = &agent.seen {
            session.hooked_client = Some(seen.client);
            session.activity = Some(seen.activity.clone());
            session.known_transcript.clone_from(&seen.transcript);
        } else if let Some(file) = &session.status_file {
            // With no hooks, only the status file shows that `/clear` has begun another session.
            session.id = Some(file.session_id.clone());
        }
        session
    }

    /// The session of a Claude Code that is known only by its status file.
    pub fn of_status_file(env: &Env, file: &StatusFile) -> Self {
        let mut session = Self::new(env, Some(&file.session_id), Some(file.process()));
        session.status_file.get_or_insert_with(|| file.clone());
        session
    }

    /// The session behind a transcript. If a status file has the session that the transcript is
    /// named after, that counts too.
    pub fn of_transcript(env: &Env, path: &Path) -> Self {
        let id = claude::session_of_transcript(path);
        let file = id.and_then(|id| StatusFile::of_session(env, id));
        let session = Self::new(env, id, file.map(|file| file.process()));
        Self { known_transcript: Some(path.to_owned()), ..session }
    }

    /// What the agent is doing. If it has worked in silence for `stall`, it is stalled.
    ///
    /// # Errors
    ///
    /// If its transcript cannot be read, or is no transcript and nothing else tells the state.
    pub fn assess(&self, now: SystemTime, stall: Duration) -> Result<Assessment, Error> {
        let Some(transcript) = self.open_transcript()? else {
            return Ok(self.assess_with(Status::default(), None, now, stall));
        };
        let Reading { status, skipped, .. } = transcript.latest()?;
        let assessment = self.assess_with(status, Some(&transcript), now, stall);
        if assessment.glance.status.state == State::Unknown && skipped > 0 {
            return Err(Error::NotATranscript(transcript.path().to_owned()));
        }
        Ok(assessment)
    }

    /// As [`assess`](Self::assess), for a caller that has read the transcript's status itself.
    pub fn assess_with(
        &self,
        recorded: Status,
        transcript: Option<&Transcript>,
        now: SystemTime,
        stall: Duration,
    ) -> Assessment {
        let recorded = self.after_stop_hook(recorded);
        let details = || transcript.map(|it| it.details(recorded.offset)).unwrap_or_default();
        let (status, source, source_time) = self.combine(recorded, || details().time());

        let written = transcript.map(Transcript::modified);
        let last_sign = written.max(source_time);
        let glance = match last_sign {
            Some(time) => Glance::new(status, time, now, stall),
            None => Glance { status, ..Glance::default() },
        };
        let detail = self.detail(status, details);
        let detail = detail.map(|text| printable(&shorten(text.trim(), DETAIL_CHARS)).into_owned());
        Assessment { glance, detail, recorded, source, source_time, last_sign }
    }

    /// The same agent, with its process and its status file looked at again.
    #[must_use]
    pub fn refreshed(&self) -> Self {
        let Self { life, status_file, .. } = Self::new(&self.env, None, self.process.clone());
        Self { life, status_file, ..self.clone() }
    }

    /// Where its transcript is, or is expected to appear.
    ///
    /// # Errors
    ///
    /// If a client's folder of transcripts cannot be listed.
    pub fn transcript(&self) -> Result<Option<PathBuf>, Error> {
        let known = self.known_transcript.clone();
        let id = self.id.as_ref().and_then(|id| Name::parse(id).ok());
        let Some(id) = id.filter(|_| !known.as_deref().is_some_and(Path::exists)) else {
            return Ok(known);
        };
        match claude::find_transcript(&self.env, &id)?.or(known) {
            None => Ok(codex::find_transcript(&self.env, &id)?),
            found => Ok(found),
        }
    }

    /// Its transcript, if it has one yet.
    ///
    /// # Errors
    ///
    /// If that cannot be looked for, or opened.
    pub fn open_transcript(&self) -> Result<Option<Transcript>, Error> {
        Ok(self.transcript()?.map_or(Ok(None), |path| Transcript::open(&path))?)
    }

    /// The end of what its transcript held before it was resumed, if it has had no prompt since.
    pub fn resumed_at(&self, transcript: &Transcript) -> Option<Mark> {
        let start = self.activity.as_ref().filter(|activity| activity.doing == Doing::Started)?;
        Mark::at(transcript, start.transcript_len?).ok()
    }

    /// Whether its status file says busy, and did not at an `earlier` look.
    pub fn turned_busy_since(&self, earlier: &Self) -> bool {
        let is_busy =
            |it: &Self| it.status_file.as_ref().map(|file| file.status == ClientStatus::Busy);
        is_busy(earlier) == Some(false) && is_busy(self) == Some(true)
    }

    /// What a hook would have [recorded](crate::Agents::assign), if this is a running Claude Code
    /// that has none.
    pub fn without_hooks(&self) -> Option<Newcomer> {
        let is_unhooked = self.hooked_client.is_none() && self.life == Life::Alive;
        let file = self.status_file.as_ref().filter(|_| is_unhooked)?;
        Some(Newcomer::new(&file.session_id).process(self.process.clone()).replacing_session())
    }

    fn new(env: &Env, id: Option<&str>, process: Option<Process>) -> Self {
        Self {
            id: id.map(str::to_owned),
            life: process.as_ref().map_or(Life::Unknown, Process::life),
            status_file: process.as_ref().and_then(|it| StatusFile::of_process(env, it)),
            process,
            hooked_client: None,
            known_transcript: None,
            env: env.clone(),
            activity: None,
        }
    }

    /// Work that was recorded before the Stop hook ran is over.
    fn after_stop_hook(&self, recorded: Status) -> Status {
        let stop = self.activity.as_ref().filter(|activity| activity.doing == Doing::Idle);
        let is_before_stop = stop.and_then(|it| it.transcript_len) > Some(recorded.offset);
        if is_before_stop && (recorded.state, recorded.reason) == (State::Working, None) {
            return Status::new(State::Idle, Some(Reason::Answered), recorded.offset);
        }
        recorded
    }

    /// The status, its source, and when that source said so.
    fn combine(
        &self,
        recorded: Status,
        recorded_at: impl FnOnce() -> Option<SystemTime>,
    ) -> (Status, Source, Option<SystemTime>) {
        let by_transcript = (recorded, Source::Transcript, None);
        let hook_says_ended = self.activity.as_ref().map(|last| last.doing == Doing::Ended);
        // A process may outlive its session, as a Codex server does.
        let has_ended = self.life == Life::Dead
            || (hook_says_ended == Some(true) && self.status_file.is_none());
        if has_ended {
            let was_killed = self.status_file.is_some() || hook_says_ended == Some(false);
            let was_in_turn = recorded.is_mid_turn() || recorded.state == State::Working;
            // An agent that has exited between turns keeps the outcome of its last one.
            if !was_killed && !was_in_turn {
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
