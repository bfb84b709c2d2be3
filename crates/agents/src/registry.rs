//! In `names/` of the project's state, `NAME.json` says who has a name now. `sessions/ID` is a link to it for
//! each session that the agent has had, so that either look-up is one read.
//!
//! `NAME.seen` is what its hooks last saw. That changes with every turn and the next event restores
//! it, so it is written with neither a lock nor a sync, and a damaged one counts as absent.

use std::path::{Path, PathBuf};
use std::time::Duration;

use liveness::{Life, LifeLock};
use locks::{Guard, Lock, Until};
use repo_context::Repo;
use state_file::{Name, Reader, Writer, encode_versioned, file_safe, list_dir};

use crate::{AgentRecord, Error, Newcomer, Seen, words};

const VERSION: u32 = 1;
const WRITER: Writer = Writer::synced().private().create_parents(0o777);
const UNSYNCED: Writer = Writer::unsynced().private();

const RECORD: &str = "json";
const SEEN: &str = "seen";
const OBSTACLE: &str = "obstacle";
const LOCK_WAIT: Duration = Duration::from_secs(10);

/// The records of one project's agents.
#[derive(Clone, Debug)]
pub struct Agents {
    repo: Repo,
    dir: PathBuf,
}

impl Agents {
    /// The agents of `repo`. Reads nothing yet.
    pub fn of(repo: &Repo) -> Self {
        Self { repo: repo.clone(), dir: repo.state_dir().join("names") }
    }

    /// The agent that has this name.
    ///
    /// # Errors
    ///
    /// If its record cannot be read.
    pub fn get(&self, name: &Name) -> Result<Option<AgentRecord>, Error> {
        self.read(&self.file_of(name, RECORD))
    }

    /// The agent that has, or once had, this session.
    ///
    /// # Errors
    ///
    /// If its record cannot be read.
    pub fn of_session(&self, session_id: &str) -> Result<Option<AgentRecord>, Error> {
        match self.link(session_id) {
            Ok(link) => self.read(&link),
            // An id that cannot be a file's name was never given a name.
            Err(_) => Ok(None),
        }
    }

    /// Whether one agent has had both sessions, as it has across `/clear`. This reads no record.
    pub fn is_same_agent(&self, one: &str, other: &str) -> bool {
        let target = |session_id| self.link(session_id).ok()?.read_link().ok();
        one == other || target(one).is_some_and(|record| Some(record) == target(other))
    }

    /// Whether the agent of this name is running. A name that no agent session has, such as one
    /// that a script gave itself, is unknown.
    pub fn life(&self, name: &str) -> Life {
        self.find(name).map_or(Life::Unknown, |agent| agent.life())
    }

    /// Whether the agent of this name runs a job of `task work` or `swarm map`.
    pub fn is_job(&self, name: &str) -> bool {
        self.find(name).and_then(|agent| agent.seen).is_some_and(|seen| seen.is_job)
    }

    /// Every agent that has a name, and an error for each record that cannot be read.
    ///
    /// # Errors
    ///
    /// If the folder cannot be listed.
    pub fn all(&self) -> Result<Vec<Result<AgentRecord, Error>>, Error> {
        let paths = list_dir(&self.dir)?.into_iter().map(|entry| entry.path());
        let records = paths.filter(|path| path.extension().is_some_and(|it| it == RECORD));
        Ok(records.filter_map(|path| self.read(&path).transpose()).collect())
    }

    /// Gives a session its name: the one that it had, else the one that it wants, else a new one.
    ///
    /// # Errors
    ///
    /// If the names cannot be locked, read or written.
    pub fn assign(&self, newcomer: &Newcomer) -> Result<AgentRecord, Error> {
        let link = self.link(&newcomer.session_id)?;
        let guard = self.lock()?;
        let name = match self.continued_record(newcomer)? {
            Some(earlier) => earlier.name,
            None => self.free_name(newcomer)?,
        };
        let earlier = self.get(&name)?;
        // A command in a sandbox cannot see the process that a hook has recorded.
        let earlier_process = earlier.as_ref().and_then(|earlier| earlier.process.clone());
        // `claude --continue` in a second terminal resumes a session that is still running. The name
        // stays with the first process, which holds its reservations and may well outlive the second.
        let is_still_running = |earlier: &&AgentRecord| {
            earlier.session_id == newcomer.session_id
                && earlier.seen.is_some()
                && !earlier.runs_in(newcomer.process.as_ref())
                && earlier.life() == Life::Alive
        };
        let resumed = earlier.as_ref().filter(|_| newcomer.replaces_session);
        if let Some(first) = resumed.filter(is_still_running) {
            return Ok(first.clone());
        }
        let mut record = AgentRecord {
            refused: newcomer.wanted.clone().filter(|wanted| *wanted != name),
            session_id: newcomer.session_id.clone(),
            process: (newcomer.process.clone())
                .or(earlier_process.filter(|process| process.life() != Life::Dead)),
            seen: earlier.as_ref().and_then(|earlier| earlier.seen.clone()),
            name,
        };
        if earlier.as_ref() != Some(&record) {
            // What was seen of an earlier session or process, its end included, no longer holds.
            record.seen = None;
            UNSYNCED.remove(&self.file_of(&record.name, SEEN))?;
            let path = self.file_of(&record.name, RECORD);
            WRITER
                .fenced(guard.fence())
                .replace(&path, encode_versioned(&path, VERSION, &record)?.as_bytes())?;
        }
        let target = Path::new("..").join(file_name(&record.name));
        if link.read_link().ok().as_ref() != Some(&target) {
            WRITER.symlink(&link, &target)?;
        }
        Ok(record)
    }

    /// Records what a hook has seen of an agent. Of racing hooks the last wins.
    ///
    /// # Errors
    ///
    /// If it cannot be written.
    pub fn record_seen(&self, name: &Name, seen: &Seen) -> Result<(), Error> {
        Ok(UNSYNCED.replace_versioned(&self.file_of(name, SEEN), VERSION, seen)?)
    }

    /// The folder of these records, for watching.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The place for a file about an agent, which is removed when its name is
    /// [forgotten](Self::forget). `extension` is one word, other than `json` and `seen`.
    pub fn file_of(&self, name: &Name, extension: &str) -> PathBuf {
        self.dir.join(format!("{name}.{extension}"))
    }

    /// The lock of the process that waits to wake this agent when something comes for it.
    pub fn waiter_lock(&self, name: &Name) -> LifeLock {
        LifeLock::at(self.file_of(name, "waiter"))
    }

    /// Whether some process holds the [waiter's lock](Self::waiter_lock).
    pub fn has_waiter(&self, name: &Name) -> bool {
        self.waiter_lock(name).is_held().unwrap_or(false)
    }

    /// Why the agent's waiter cannot tell it of its mail, as the end of a sentence.
    pub fn obstacle(&self, name: &Name) -> Option<String> {
        Reader::record().text(&self.file_of(name, OBSTACLE)).ok()?
    }

    /// Records the [obstacle](Self::obstacle), or that there is none.
    ///
    /// # Errors
    ///
    /// If it cannot be written.
    pub fn set_obstacle(&self, name: &Name, obstacle: Option<&str>) -> Result<(), Error> {
        // A write to this folder wakes every waiter, so only a change is written.
        if self.obstacle(name).as_deref() == obstacle {
            return Ok(());
        }
        let path = self.file_of(name, OBSTACLE);
        match obstacle {
            Some(why) => UNSYNCED.replace(&path, why.as_bytes())?,
            None => drop(UNSYNCED.remove(&path)?),
        }
        Ok(())
    }

    /// Frees the name of an agent, unless it is alive. Returns whether the name is now free.
    ///
    /// # Errors
    ///
    /// If the names cannot be locked, read or written.
    pub fn forget(&self, name: &Name) -> Result<bool, Error> {
        let guard = self.lock()?;
        if self.get(name)?.is_some_and(|agent| agent.life() == Life::Alive) {
            return Ok(false);
        }
        for link in list_dir(&self.dir.join("sessions"))?.iter().map(|entry| entry.path()) {
            if link.read_link().is_ok_and(|target| target.ends_with(file_name(name))) {
                WRITER.remove(&link)?;
            }
        }
        let record = self.file_of(name, RECORD);
        for file in list_dir(&self.dir)?.iter().map(|entry| entry.path()) {
            let is_its = file.extension().is_some() && file.with_extension(RECORD) == record;
            if is_its && file != record {
                UNSYNCED.remove(&file)?;
            }
        }
        WRITER.fenced(guard.fence()).remove(&record)?;
        Ok(true)
    }

    /// The agent of this name, unless that is no name or its record cannot be read.
    fn find(&self, name: &str) -> Option<AgentRecord> {
        self.get(&Name::parse(name).ok()?).ok()?
    }

    fn read(&self, path: &Path) -> Result<Option<AgentRecord>, Error> {
        let Some(mut record) = Reader::record().versioned::<AgentRecord>(path, VERSION)? else {
            return Ok(None);
        };
        record.seen = match Reader::record().versioned(&self.file_of(&record.name, SEEN), VERSION) {
            Err(newer @ state_file::Error::NewerVersion { .. }) => return Err(newer.into()),
            seen => seen.unwrap_or(None),
        };
        Ok(Some(record))
    }

    /// The record that the newcomer continues, after a `/clear` or a resume.
    fn continued_record(&self, newcomer: &Newcomer) -> Result<Option<AgentRecord>, Error> {
        let process = newcomer.process.as_ref();
        // Someone may resume a session that its agent has since cleared, while that agent still
        // runs. They are then two agents.
        let by_session = self.of_session(&newcomer.session_id)?.filter(|earlier| {
            earlier.session_id == newcomer.session_id
                || earlier.runs_in(process)
                || earlier.life() == Life::Dead
        });
        if let (None, Some(left)) = (&by_session, &newcomer.moved_from) {
            return Ok(self.of_session(left)?.filter(|earlier| earlier.session_id == *left));
        }
        if by_session.is_some() || !newcomer.replaces_session {
            return Ok(by_session);
        }
        // One Codex server may run the sessions of several agents. If it is not clear which of
        // them this is, a new name is safer than another agent's mail.
        let in_process = self.all()?.into_iter().flatten().filter(|it| it.runs_in(process));
        let (ended, running): (Vec<_>, Vec<_>) = in_process.partition(AgentRecord::has_ended);
        let mut candidates = if running.is_empty() { ended } else { running };
        Ok(candidates.pop().filter(|_| candidates.is_empty()))
    }

    fn free_name(&self, newcomer: &Newcomer) -> Result<Name, Error> {
        if let Some(wanted) = &newcomer.wanted
            && self.get(wanted)?.is_none_or(|holder| holder.life() != Life::Alive)
        {
            return Ok(wanted.clone());
        }
        // A name is not reused while it is on record, since mail and claims may still bear it.
        let mut names = words::suggestions();
        let unused = names.find(|name| !self.dir.join(format!("{name}.json")).exists());
        Ok(Name::parse(unused.unwrap_or_default())?)
    }

    fn link(&self, session_id: &str) -> Result<PathBuf, Error> {
        Ok(self.dir.join("sessions").join(Name::parse(file_safe(session_id))?))
    }

    fn lock(&self) -> Result<Guard, Error> {
        self.repo.create_state_dir()?;
        WRITER.create_dir(&self.dir)?;
        Ok(Lock::flock(self.dir.join(".lock")).fenced().acquire(&Until::after(LOCK_WAIT))?)
    }
}

fn file_name(name: &Name) -> String {
    format!("{name}.json")
}
