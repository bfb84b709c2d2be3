//! Blocking until an agent stops working. It needs no daemon.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use agent_formats::{Follower, State, Status, StatusFile, Transcript};
use agents::Session;
use dir_watch::Watcher;
use liveness::Life;
use state_file::{Env, Name};
use until::{Stopped, Until};

use crate::deck::StatusFiles;
use crate::{Error, Project, Reactor, Timings};

/// A process that ends changes no file, so it is looked for this often.
const LIFE_POLL: Duration = Duration::from_millis(250);

/// How a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Waited {
    /// The agent is idle, in error, in need of attention, or gone.
    Stopped(Status),
    /// The deadline came first, and this is how things stood.
    TimedOut(Status),
}

impl Project {
    /// Waits until an agent has stopped working. `target` is the name of a deck, or the path of a
    /// transcript. The path of one that does not exist yet needs a `/` or a `.` in it.
    ///
    /// A provisional idle and a retry count once they have lasted as long as `timings` says.
    /// `on_warning` is called before the wait, if the transcript has lines that are no records.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchDeck`], and [`Error::Cancelled`] if `until` is cancelled.
    pub fn wait(
        &self,
        target: &Path,
        until: &Until,
        timings: &Timings,
        on_warning: impl FnOnce(String),
    ) -> Result<Waited, Error> {
        let path = self.repo.working_dir().join(target);
        let text = target.to_string_lossy();
        if let Ok(name) = Name::parse(&*text) {
            let may_be_file = text.contains('.') || path.is_file();
            if !may_be_file || self.deck(&name)?.is_some() {
                return self.wait_for_deck(&name, until, timings, on_warning);
            }
        }
        if let Some(transcript) = Transcript::open(&path)?
            && let Some(warning) = transcript.latest()?.warning(target)
        {
            on_warning(warning);
        }
        let find_session = || Ok(Session::of_transcript(&self.env, &path));
        wait(&self.env, Watcher::new(), until, timings, find_session)
    }

    fn wait_for_deck(
        &self,
        name: &Name,
        until: &Until,
        timings: &Timings,
        on_warning: impl FnOnce(String),
    ) -> Result<Waited, Error> {
        let find_session = || {
            let deck = self.deck(name)?.ok_or_else(|| Error::NoSuchDeck(name.clone()))?;
            Ok::<_, Error>(deck.session(self, &StatusFiles::new()))
        };
        let first_look = find_session()?.assess(SystemTime::now(), timings.stall);
        if let Err(error @ agents::Error::NotATranscript(_)) = first_look {
            on_warning(error.to_string());
        }
        let mut watcher = Watcher::new();
        watcher.add(&self.own_dir());
        watcher.add(self.agents.dir());
        wait(&self.env, watcher, until, timings, find_session)
    }
}

fn wait(
    env: &Env,
    mut watcher: Watcher,
    until: &Until,
    timings: &Timings,
    find_session: impl Fn() -> Result<Session, Error>,
) -> Result<Waited, Error> {
    let mut progress = Progress::default();
    loop {
        let ended = until.check();
        if ended == Err(Stopped::Cancelled) {
            return Err(Error::Cancelled);
        }
        let session = find_session()?;
        let path = session.transcript()?;
        let now = SystemTime::now();
        let (status, confirmed_in) = progress.look(&session, path.as_deref(), now, timings)?;

        let mut next_look = Duration::MAX;
        if !matches!(status.state, State::Unknown | State::Working) {
            next_look = progress.reactor.settles_in(now, timings);
            if next_look.is_zero() {
                return Ok(Waited::Stopped(status));
            }
        }
        if ended.is_err() {
            return Ok(Waited::TimedOut(status));
        }
        if !confirmed_in.is_zero() {
            next_look = next_look.min(confirmed_in);
        }
        if session.life == Life::Alive {
            next_look = next_look.min(LIFE_POLL);
            StatusFile::dir(env).inspect(|dir| watcher.add(dir));
        }
        path.inspect(|path| watcher.add_file(&real_path(path)));
        // Whatever ends this, the next pass of the loop finds out.
        let _ = watcher.wait(&until.at_most(next_look));
    }
}

/// What a wait has read so far. The reactor is there only to time how long a status has lasted.
#[derive(Default)]
struct Progress {
    follower: Follower,
    reactor: Reactor,
}

impl Progress {
    /// The status now, and how soon it may change with no file changing.
    fn look(
        &mut self,
        session: &Session,
        path: Option<&Path>,
        now: SystemTime,
        timings: &Timings,
    ) -> Result<(Status, Duration), Error> {
        let transcript = path.map_or(Ok(None), Transcript::open)?;
        let (news, recorded) = match &transcript {
            Some(transcript) => (self.follower.poll(transcript)?, self.follower.status()),
            None => (None, Status::default()),
        };
        let assessment = session.assess_with(recorded, transcript.as_ref(), now, timings.stall);
        let status = assessment.confirmed(now);

        // Going by the time in the files, what happened long ago has lasted long enough already.
        let written = assessment.last_sign.unwrap_or(now).min(now);
        if let Some(news) = news {
            for passed in news.statuses.into_iter().chain([status]) {
                self.reactor.observe(passed, written);
            }
        } else if status.is_change_from(&self.reactor.status()) {
            self.reactor.observe(status, assessment.source_time.unwrap_or(now).min(now));
        }
        Ok((status, assessment.unconfirmed_for(now)))
    }
}

/// The path under which writes to `transcript` show, which for a link is that of its target.
pub(crate) fn real_path(transcript: &Path) -> PathBuf {
    transcript.canonicalize().unwrap_or_else(|_| transcript.to_owned())
}
