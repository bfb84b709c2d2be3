//! The list of agents, from the records that hooks keep and from Claude Code's status files.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use agent_formats::{Client, Doing, Reason, State, StatusFile};
use agents::{AgentRecord, Agents, DEFAULT_STALL, Error, Session, projects};
use liveness::{Life, Process};
use repo_context::Repo;
use reservations::{Reservation, Reservations};
use serde::{Serialize, Serializer};
use state_file::Env;
use team_store::Scope;

/// How long a killed agent that ran no hook is listed, counted from the last change of its state.
/// Nothing records when it died, and it may have been idle for hours by then.
const LEFT_FILE_SHOWN: Duration = Duration::from_hours(24);

// How long an agent that has gone stays in the list, unless it has unread mail. A death is news,
// whereas a batch of headless runs would fill the list with ordinary exits.
const DEATH_SHOWN: Duration = Duration::from_mins(10);
const EXIT_SHOWN: Duration = Duration::from_secs(10);

/// Agents, those who need a person first.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// The agents.
    pub agents: Vec<Agent>,
    /// What could not be read.
    pub warnings: Vec<String>,
}

/// One agent, and how it is doing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Agent {
    /// Its name in the repository. One that has none yet goes by Claude Code's name for it.
    pub name: String,
    /// The program that runs it, if that is one that we know.
    pub client: Option<Client>,
    /// Its present session.
    pub session_id: String,
    /// What it is doing.
    pub state: State,
    /// Why.
    pub reason: Option<Reason>,
    /// The question, the tool that awaits permission, or the error.
    pub detail: Option<String>,
    /// Whether it is working, and has given no sign for a long time.
    pub stalled: bool,
    /// The time since its last sign.
    #[serde(rename = "age_secs", serialize_with = "whole_seconds")]
    pub age: Option<Duration>,
    /// The worktree that it works in.
    #[serde(serialize_with = "lossy")]
    pub worktree: Option<PathBuf>,
    /// Its tmux pane, such as `%3`.
    pub pane: Option<String>,
    /// The socket of that pane's server.
    #[serde(serialize_with = "lossy")]
    pub tmux_socket: Option<PathBuf>,
    /// Its host, if that is not this one.
    pub host: Option<String>,
    /// The task that it was started for, if it is a job of `task work`.
    pub task: Option<String>,
    /// How many messages it has not had yet.
    pub unread: usize,
    /// Why those will not reach it as things are, as the end of a sentence.
    pub undelivered: Option<String>,
    /// The paths that it has reserved.
    pub reservations: Vec<Reservation>,
}

impl Agent {
    /// Whether nothing more will happen until a person answers it, or deals with its failure.
    pub fn needs_a_person(&self) -> bool {
        self.state == State::NeedsAttention || self.reason == Some(Reason::Failed)
    }

    /// Its state and the reason, as in `needs-attention permission` or `working stalled`.
    pub fn condition(&self) -> impl fmt::Display {
        match (self.stalled, self.reason) {
            (true, _) => format!("{} stalled", self.state),
            (false, Some(reason)) => format!("{} {reason}", self.state),
            (false, None) => self.state.to_string(),
        }
    }

    fn rank(&self) -> u8 {
        match self.state {
            State::NeedsAttention => 0,
            State::Error if self.needs_a_person() => 1,
            State::Error => 2,
            State::Working if self.stalled => 2,
            State::Gone => 4,
            _ => 3,
        }
    }
}

/// This user's agents in every project. Writes nothing.
///
/// # Errors
///
/// If the list of projects cannot be read. What cannot be read of one project is a warning.
pub fn agents_everywhere(env: &Env, here: &Repo) -> Result<Listing, Error> {
    let mut survey = Survey::new(env);
    let dirs = survey.files.iter().filter_map(|file| file.cwd.as_ref());
    let mut roots: BTreeSet<PathBuf> =
        dirs.filter_map(|dir| Some(repo_at(dir).ok()?.root().to_owned())).collect();
    roots.extend(projects::all(env)?);
    roots.insert(here.root().to_owned());
    for root in roots {
        let repo = repo_at(&root).map_err(Into::into);
        if let Err(error) = repo.and_then(|repo| survey.add_recorded(&repo)) {
            survey.listing.warnings.push(error.to_string());
        }
    }
    Ok(survey.finish(|_| true))
}

/// The agents that work in any worktree of `repo`. Writes nothing.
///
/// # Errors
///
/// If their records cannot be listed. What cannot be read of one agent is a warning.
pub fn agents_in(env: &Env, repo: &Repo) -> Result<Listing, Error> {
    let mut survey = Survey::new(env);
    survey.add_recorded(repo)?;
    let root = repo.root();
    let is_in_project = |dir: &Path| {
        let Ok(repo) = repo_at(dir) else { return false };
        repo.root() == root || repo.git_top().is_none() && dir.starts_with(root)
    };
    Ok(survey.finish(|file| file.cwd.as_deref().is_some_and(is_in_project)))
}

struct Survey<'a> {
    env: &'a Env,
    now: SystemTime,
    /// The status files that belong to no agent that was added so far.
    files: Vec<StatusFile>,
    listing: Listing,
}

impl<'a> Survey<'a> {
    fn new(env: &'a Env) -> Self {
        let files = StatusFile::all(env);
        Self { env, now: SystemTime::now(), files, listing: Listing::default() }
    }

    fn add_recorded(&mut self, repo: &Repo) -> Result<(), Error> {
        let agents = &Agents::of(repo);
        let records = agents.all()?;
        let everyone: Vec<AgentRecord> =
            records.into_iter().filter_map(|it| self.or_warn(it)).collect();
        if everyone.is_empty() {
            return Ok(());
        }
        let team = self.or_warn(team_of(self.env, repo)).flatten();
        let unread =
            team.and_then(|team| self.or_warn(team_mail::unread(&team))).unwrap_or_default();
        let reserved = self.or_warn(Reservations::of(self.env, repo).list());
        let reserved = reserved.map(|listing| listing.reservations).unwrap_or_default();

        for record in everyone {
            let name = record.name.as_str();
            let file = self.take_file_of(&record);
            let unread = unread.iter().find(|it| it.member == name).map_or(0, |it| it.count);
            let is_dead = record.life() == Life::Dead;
            if is_dead && unread == 0 && self.has_long_gone(agents, &record) {
                continue;
            }
            let session = Session::of_agent(self.env, &record);
            let mut agent = self.observe(name, &record.session_id, &session, file.as_ref());
            if is_dead {
                (agent.state, agent.reason) = (State::Gone, None);
                (agent.detail, agent.stalled) = (None, false);
            }
            if let Some(seen) = &record.seen {
                agent.client = Some(seen.client);
                agent.task.clone_from(&seen.task);
                agent.worktree = seen.cwd.as_deref().and_then(worktree_of).or(agent.worktree);
                agent.pane = seen.pane.clone().or(agent.pane);
                agent.tmux_socket.clone_from(&seen.tmux_socket);
            }
            agent.host = record.process.as_ref().and_then(other_host);
            agent.unread = unread;
            agent.undelivered =
                (unread > 0).then(|| why_undelivered(agents, &record, &agent)).flatten();
            agent.reservations = reserved.iter().filter(|it| it.agent == name).cloned().collect();
            self.listing.agents.push(agent);
        }
        Ok(())
    }

    /// Adds the agents that only a status file tells of, and sorts.
    fn finish(mut self, is_wanted: impl Fn(&StatusFile) -> bool) -> Listing {
        let mut files = std::mem::take(&mut self.files);
        files.retain(is_wanted);
        // A session that was killed and resumed has left a second file, which is passed over.
        files.sort_by_cached_key(|file| file.process().life() == Life::Dead);
        let mut sessions = BTreeSet::new();
        for file in &files {
            let is_second = !sessions.insert(&file.session_id);
            let age = file.since.and_then(|since| self.now.duration_since(since).ok());
            let is_old = age.is_some_and(|age| age > LEFT_FILE_SHOWN);
            if (is_second || is_old) && file.process().life() == Life::Dead {
                continue;
            }
            let name = file.name.clone().unwrap_or_else(|| format!("claude-{}", file.pid));
            let session = Session::of_status_file(self.env, file);
            let agent = self.observe(&name, &file.session_id, &session, Some(file));
            self.listing.agents.push(agent);
        }
        self.listing.agents.sort_by(|a, b| (a.rank(), &a.name).cmp(&(b.rank(), &b.name)));
        self.listing
    }

    fn observe(
        &mut self,
        name: &str,
        id: &str,
        session: &Session,
        file: Option<&StatusFile>,
    ) -> Agent {
        let assessment = self.or_warn(session.assess(self.now, DEFAULT_STALL));
        let (glance, detail) = assessment.map(|it| (it.glance, it.detail)).unwrap_or_default();
        Agent {
            name: name.to_owned(),
            client: file.map(|_| Client::ClaudeCode),
            session_id: file.map_or(id, |file| &file.session_id).to_owned(),
            state: glance.status.state,
            reason: glance.status.reason,
            detail,
            stalled: glance.stalled,
            age: glance.age,
            worktree: file.and_then(|file| file.cwd.as_deref()).and_then(worktree_of),
            pane: file.and_then(|file| file.pane.clone()),
            tmux_socket: None,
            host: None,
            task: None,
            unread: 0,
            undelivered: None,
            reservations: Vec::new(),
        }
    }

    /// Takes the status file of the agent's process, and drops those that its killed ones have left.
    fn take_file_of(&mut self, agent: &AgentRecord) -> Option<StatusFile> {
        let is_its = |file: &StatusFile| match &agent.process {
            Some(process) => file.process().is_same_as(process),
            None => file.session_id == agent.session_id,
        };
        let is_left_behind = |file: &StatusFile| {
            file.session_id == agent.session_id && file.process().life() == Life::Dead
        };
        let has_moved_on =
            |file: &StatusFile| file.session_id != agent.session_id && agent.life() == Life::Dead;
        let index = self.files.iter().position(|file| is_its(file) && !has_moved_on(file));
        let file = index.map(|index| self.files.remove(index));
        self.files.retain(|file| !is_left_behind(file));
        file
    }

    fn has_long_gone(&self, agents: &Agents, agent: &AgentRecord) -> bool {
        let (since, shown) = match &agent.seen {
            Some(seen) if seen.activity.doing == Doing::Ended => (agent.gone_since(), EXIT_SHOWN),
            Some(_) => (agent.gone_since(), DEATH_SHOWN),
            None => {
                let record = agents.file_of(&agent.name, "json").metadata();
                (record.and_then(|record| record.modified()).ok(), DEATH_SHOWN)
            }
        };
        since.is_some_and(|since| self.now.duration_since(since).is_ok_and(|age| age > shown))
    }

    fn or_warn<T>(&mut self, step: Result<T, impl fmt::Display>) -> Option<T> {
        step.map_err(|error| self.listing.warnings.push(error.to_string())).ok()
    }
}

/// What keeps an agent's unread mail from it. A working agent gets it from its next hook.
fn why_undelivered(agents: &Agents, record: &AgentRecord, agent: &Agent) -> Option<String> {
    let why = match agent.state {
        State::Gone => "it has gone",
        _ if record.seen.is_none() => "it runs without our hooks, so it must read its inbox itself",
        State::Working => return None,
        State::NeedsAttention if agent.reason != Some(Reason::Marker) => "it waits for a person",
        _ if agents.has_waiter(&record.name) => {
            return agents.obstacle(&record.name);
        }
        _ => "it is idle, and nothing is there to wake it before its next prompt",
    };
    Some(why.to_owned())
}

/// The team whose inboxes the agents use, unless the project has none.
fn team_of(env: &Env, repo: &Repo) -> Result<Option<team_store::Team>, team_store::Error> {
    match Scope::new(env, repo)?.team() {
        Err(team_store::Error::Refused(_) | team_store::Error::AmbiguousTeam(_)) => Ok(None),
        found => found.map(Some),
    }
}

fn other_host(process: &Process) -> Option<String> {
    process
        .host()
        .filter(|host| !process.is_here() && *host != liveness::host_name())
        .map(str::to_owned)
}

/// The project of another agent's directory, whatever our own variables say of ours.
fn repo_at(dir: &Path) -> Result<Repo, state_file::Error> {
    Repo::find(&Env::empty(), dir)
}

fn worktree_of(dir: &Path) -> Option<PathBuf> {
    Some(repo_at(dir).ok()?.worktree().to_owned())
}

fn whole_seconds<S: Serializer>(age: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    age.map(|age| age.as_secs()).serialize(serializer)
}

fn lossy<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}
