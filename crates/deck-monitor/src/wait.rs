//! Blocking until an agent stops working. It needs no daemon.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use agent_formats::StatusFile;
use dir_watch::Watcher;
use liveness::Life;
use state_file::{Env, Name};
use until::{Stopped, Until};

use crate::{Error, Follower, Project, Reactor, Session, State, Status, Timings, Transcript};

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

/// Waits until the agent behind a transcript, which need not exist yet, has stopped working.
///
/// A provisional idle and a retry count once they have lasted as long as `timings` says. It goes by
/// the transcript alone; [`Project::wait_until`] knows more, and can be cancelled.
///
/// # Errors
///
/// If the transcript cannot be read.
pub fn wait_for_transcript(
    path: &Path,
    deadline: Option<Instant>,
    timings: &Timings,
) -> Result<Waited, Error> {
    for_transcript(&Env::empty(), path, &deadline.into(), timings)
}

pub(crate) fn for_target(
    project: &Project,
    target: &Path,
    until: &Until,
    timings: &Timings,
    on_warning: impl FnOnce(String),
) -> Result<Waited, Error> {
    let path = project.repo().working_dir().join(target);
    let text = target.to_string_lossy();
    let may_be_file = text.contains('.') || path.is_file();
    if let Ok(name) = Name::parse(&*text) {
        if let Some(deck) = project.deck(&name)? {
            let session = Session::of_deck(project, &deck, &project.status_files());
            if let Err(error @ Error::NotATranscript(_)) =
                session.assess(SystemTime::now(), timings)
            {
                on_warning(error.to_string());
            }
            return for_deck(project, &name, until, timings);
        }
        if !may_be_file {
            return Err(Error::NoSuchDeck(name));
        }
    }
    if let Some(transcript) = Transcript::open(&path)?
        && let Some(warning) = transcript.latest()?.warning(target)
    {
        on_warning(warning);
    }
    for_transcript(project.env(), &path, until, timings)
}

pub(crate) fn for_deck(
    project: &Project,
    name: &Name,
    until: &Until,
    timings: &Timings,
) -> Result<Waited, Error> {
    let mut watcher = Watcher::new();
    watcher.add(&project.own_dir());
    watcher.add(agents::Agents::of(project.repo()).dir());
    wait(watcher, until, timings, || {
        let deck = project.deck(name)?.ok_or_else(|| Error::NoSuchDeck(name.clone()))?;
        Ok(Session::of_deck(project, &deck, &project.status_files()))
    })
}

fn for_transcript(
    env: &Env,
    path: &Path,
    until: &Until,
    timings: &Timings,
) -> Result<Waited, Error> {
    wait(Watcher::new(), until, timings, || Ok(Session::of_transcript(env, path)))
}

fn wait(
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
            StatusFile::dir(session.env()).inspect(|dir| watcher.add(dir));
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
        let assessment = session.assess_with(recorded, transcript.as_ref(), now, timings)?;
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
