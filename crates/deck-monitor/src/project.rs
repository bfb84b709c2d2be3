use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use agent_formats::{Event, EventKind, Reply, StatusFile};
use agents::{AgentRecord, hook_process};
use liveness::Process;
use repo_context::Repo;
use state_file::{Env, Name};
use until::Until;

use crate::{
    Deck, DeckGlance, Error, Handover, HookInput, Problem, Timings, Waited, glance, handover, hook,
    problem, roster, wait,
};

const OWN_DIR: &str = ".booth/sidewire";

/// The directory whose `.booth` holds the decks, their reports and the alerts.
///
/// Each call that can fail does so if one of those files is damaged, was written by a later release,
/// or cannot be read or written.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    /// Where `.claude/settings.json` is. A worktree has its own, even when it shares the decks.
    settings_base: PathBuf,
    repo: Repo,
    env: Env,
}

impl Project {
    /// The project at `root`, which should be absolute. `env` says where the clients keep their
    /// transcripts and status files.
    pub fn new(env: &Env, root: impl Into<PathBuf>) -> Self {
        let root = root.into();
        Self {
            repo: Repo::find_or_guess(env, &root),
            settings_base: root.clone(),
            root,
            env: env.clone(),
        }
    }

    /// The project around `start`: see [`of_repo`](Self::of_repo).
    pub fn from_env(env: &Env, start: &Path) -> Self {
        Self::of_repo(env, &Repo::find_or_guess(env, start))
    }

    /// The nearest directory of the repository that has had decks, else the nearest with `.booth`
    /// or `.git`. A linked worktree that has no decks of its own uses those of the main one.
    ///
    /// In an outage it is the repository's root. A caller that will write should use
    /// [`try_of_repo`](Self::try_of_repo).
    pub fn of_repo(env: &Env, repo: &Repo) -> Self {
        Self::try_of_repo(env, repo).unwrap_or_else(|_| Self::new(env, repo.root()))
    }

    /// As [`of_repo`](Self::of_repo), but never a guess.
    ///
    /// # Errors
    ///
    /// If an outage hides where the decks may be.
    pub fn try_of_repo(env: &Env, repo: &Repo) -> Result<Self, Error> {
        let own = match repo.nearest(&[OWN_DIR])? {
            Some(with_decks) => with_decks,
            None => repo.nearest(&[".booth", ".git"])?.unwrap_or(repo.working_dir()),
        };
        let root = repo.store_base(OWN_DIR, own)?;
        // The settings in the home are the user's own, for every project.
        let is_home = env.path("HOME").is_some_and(|home| home == own);
        let settings_base = if is_home { repo.working_dir() } else { own }.to_owned();
        Ok(Self { root, settings_base, repo: repo.clone(), env: env.clone() })
    }

    /// The project that a hook is about. An agent may have left its project's directory, so this is
    /// the first with decks around the input's `cwd`, `$CLAUDE_PROJECT_DIR` and `working_dir`.
    pub fn from_hook(env: &Env, working_dir: &Path, input: &HookInput) -> Self {
        Self::around_agent(env, working_dir, input.cwd.as_deref())
    }

    /// The project of `repo`, if it has ever had a deck. Hooks have nothing to do in any other.
    pub fn with_decks(env: &Env, repo: &Repo) -> Option<Self> {
        Some(Self::of_repo(env, repo)).filter(|project| project.roster().exists())
    }

    /// The project's directory.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The directory in which something changes whenever there is a new text to
    /// [take](Self::take_text_for). It may not exist yet.
    pub fn watched_dir(&self) -> PathBuf {
        self.own_dir()
    }

    /// The decks, oldest first. Creates nothing.
    pub fn decks(&self) -> Result<Vec<Deck>, Error> {
        roster::read(self)
    }

    /// The deck of this name. Creates nothing.
    pub fn deck(&self, name: &Name) -> Result<Option<Deck>, Error> {
        Ok(self.decks()?.into_iter().find(|deck| deck.name == *name))
    }

    /// Registers a deck, in place of any of the same name, and writes `.booth/check.md` if there is
    /// none. What its transcript and its report hold by now is history. What runs in its pane by
    /// now is the only program that will be typed to.
    ///
    /// # Errors
    ///
    /// [`Error::Untraceable`], [`Error::SecondDj`] and [`Error::NameClash`] refuse the deck.
    pub fn add(&self, deck: Deck) -> Result<(), Error> {
        roster::add(self, deck)
    }

    /// Forgets a deck, and returns whether there was one. Its report and its alerts stay.
    pub fn remove(&self, name: &Name) -> Result<bool, Error> {
        if self.deck(name)?.is_none() {
            return Ok(false);
        }
        roster::edit(self, |decks| Ok(decks.extract_if(.., |it| it.name == *name).count() > 0))
    }

    /// Looks at every deck, oldest first. Creates nothing.
    pub fn glances(&self, now: SystemTime, timings: &Timings) -> Result<Vec<DeckGlance>, Error> {
        glance::at_all(self, now, timings)
    }

    /// What keeps the decks from being supervised, apart from their own states. Creates nothing.
    pub fn problems(&self) -> Result<Vec<Problem>, Error> {
        problem::find(self)
    }

    /// As [`wait_for_transcript`](crate::wait_for_transcript), by all that is known of the deck.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchDeck`] if there is no such deck, or it is removed meanwhile.
    pub fn wait_for(
        &self,
        name: &Name,
        deadline: Option<Instant>,
        timings: &Timings,
    ) -> Result<Waited, Error> {
        wait::for_deck(self, name, &deadline.into(), timings)
    }

    /// Waits until an agent has stopped working. `target` is the name of a deck, or the path of a
    /// transcript. The path of one that does not exist yet needs a `/` or a `.` in it.
    ///
    /// `on_warning` is called before the wait, if the transcript has lines that are no records.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchDeck`], and [`Error::Cancelled`] if `until` is cancelled.
    pub fn wait_until(
        &self,
        target: &Path,
        until: &Until,
        timings: &Timings,
        on_warning: impl FnOnce(String),
    ) -> Result<Waited, Error> {
        wait::for_target(self, target, until, timings, on_warning)
    }

    /// Records what a hook event says of a deck: its session, its transcript, its client's
    /// `process`, and the end of its turn. Returns the deck. If the event is no deck's, as that of
    /// an agent which a deck has started is not, nothing is written.
    pub fn note_event(
        &self,
        event: &Event,
        process: Option<&Process>,
        env: &Env,
    ) -> Result<Option<Deck>, Error> {
        hook::note(self, event, process, env)
    }

    /// [`note_event`](Self::note_event) for the input of a SessionStart hook.
    pub fn session_started(&self, input: &HookInput, env: &Env) -> Result<Option<Deck>, Error> {
        let event = input.to_event(EventKind::SessionStart);
        self.note_event(&event, hook_process(env, &event).as_ref(), env)
    }

    /// [`note_event`](Self::note_event) for the input of a Stop hook.
    pub fn turn_stopped(&self, input: &HookInput, env: &Env) -> Result<Option<Deck>, Error> {
        let event = input.to_event(EventKind::Stop);
        self.note_event(&event, hook_process(env, &event).as_ref(), env)
    }

    /// All that a hook for SessionStart or Stop alone must do: finds the project as
    /// [`from_hook`](Self::from_hook) does, and notes the event. At a Stop it returns the text with
    /// which to [block](Reply::block) the end of the turn, if there is one.
    pub fn serve_hook(
        env: &Env,
        working_dir: &Path,
        event: &Event,
    ) -> Result<Option<Handover>, Error> {
        let project = Self::around_agent(env, working_dir, event.cwd.as_deref());
        if !project.roster().exists() {
            return Ok(None);
        }
        let noted = project.note_event(event, hook_process(env, event).as_ref(), env);
        // On a full disk the event cannot be noted, and that is when the DJ most needs its alerts.
        if event.kind == EventKind::Stop
            && let Some(handover) = project.take_text(event, Reply::MAX_TEXT_BYTES)?
        {
            return Ok(Some(handover));
        }
        noted.map(|_| None)
    }

    /// Takes what a hook may tell its agent in reply to `event`, once that has been
    /// [noted](Self::note_event): see [`take_text_for`](Self::take_text_for).
    ///
    /// A subagent gets nothing. Nor does a turn that Stop hooks have kept going so many times that
    /// the client would ignore one more, or that might be kept going for ever.
    pub fn take_text(&self, event: &Event, room: usize) -> Result<Option<Handover>, Error> {
        handover::for_event(self, event, room)
    }

    /// Takes what waits for a session, in at most `room` bytes: alerts or a beat for the DJ, and a
    /// check for another deck. Returns `None` if there is nothing, or it is being delivered.
    pub fn take_text_for(&self, session_id: &str, room: usize) -> Result<Option<Handover>, Error> {
        handover::for_session(self, session_id, room)
    }

    pub(crate) fn env(&self) -> &Env {
        &self.env
    }

    pub(crate) fn repo(&self) -> &Repo {
        &self.repo
    }

    pub(crate) fn settings_base(&self) -> &Path {
        &self.settings_base
    }

    pub(crate) fn own_dir(&self) -> PathBuf {
        self.root.join(OWN_DIR)
    }

    pub(crate) fn own_file(&self, name: &str) -> PathBuf {
        self.own_dir().join(name)
    }

    pub(crate) fn roster(&self) -> PathBuf {
        self.own_file("decks.json")
    }

    pub(crate) fn check_instructions(&self) -> PathBuf {
        self.root.join(".booth/check.md")
    }

    pub(crate) fn report(&self, deck: &Name) -> PathBuf {
        self.root.join(report_in_project(deck))
    }

    pub(crate) fn status_files(&self) -> Vec<StatusFile> {
        StatusFile::all(&self.env)
    }

    /// What hooks have recorded of the agent whose present session this is. A record that cannot
    /// be read counts as none, since a deck can be followed without it.
    pub(crate) fn agent(&self, session_id: &str) -> Option<AgentRecord> {
        let agent = agents::Agents::of(&self.repo).of_session(session_id).ok()??;
        (agent.session_id == session_id).then_some(agent)
    }

    fn around_agent(env: &Env, working_dir: &Path, cwd: Option<&Path>) -> Self {
        let starts = [cwd.map(Path::to_owned), env.path("CLAUDE_PROJECT_DIR")];
        let mut repos =
            starts.iter().flatten().map(|dir| Repo::find_or_guess(env, working_dir.join(dir)));
        let with_decks = repos.find_map(|repo| Self::with_decks(env, &repo));
        with_decks.unwrap_or_else(|| Self::from_env(env, working_dir))
    }
}

pub(crate) fn report_in_project(deck: &Name) -> String {
    format!(".booth/reports/{deck}.md")
}
