//! In `.sidewire/names/`, `NAME.json` says who has a name now. `sessions/ID` is a link to it for
//! each session that the agent has had, so that either look-up is one read.

use std::path::{Path, PathBuf};
use std::time::Duration;

use liveness::{Life, Process};
use locks::{Guard, Lock, Wait};
use serde::{Deserialize, Serialize};
use state_file::{Name, file_safe, list_dir};

use crate::record::{self, WRITER};
use crate::{Error, Repo, words};

const LOCK_WAIT: Wait = Wait::UpTo(Duration::from_secs(10));

/// The names of one project's agents.
#[derive(Clone, Debug)]
pub struct Names {
    repo: Repo,
    dir: PathBuf,
}

/// An agent that has a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Named {
    /// Its name.
    pub name: Name,
    /// Its latest session.
    pub session_id: String,
    /// The client's process, if that could be seen.
    pub process: Option<Process>,
    /// The name that it asked for, if another agent had it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    refused: Option<Name>,
}

/// An agent session that needs a name.
#[derive(Clone, Debug)]
#[must_use]
pub struct Newcomer {
    session_id: String,
    process: Option<Process>,
    wanted: Option<Name>,
    replaces_session: bool,
}

impl Named {
    /// Whether its process is running.
    pub fn life(&self) -> Life {
        self.process.as_ref().map_or(Life::Unknown, Process::life)
    }

    pub(crate) fn was_refused(&self, name: &str) -> bool {
        self.refused.as_ref().is_some_and(|refused| refused.as_str() == name)
    }

    fn runs_in(&self, process: Option<&Process>) -> bool {
        self.process.as_ref().zip(process).is_some_and(|(its, other)| its.is_same_as(other))
    }
}

impl Newcomer {
    /// The session with this id.
    pub fn new(session_id: impl Into<String>) -> Self {
        Self { session_id: session_id.into(), process: None, wanted: None, replaces_session: false }
    }

    /// Sets the client's process.
    pub fn process(mut self, process: Option<Process>) -> Self {
        self.process = process;
        self
    }

    /// Asks for a name, such as that in `$SIDEWIRE_AGENT`. It is refused if a live agent has it.
    pub fn wanting(mut self, name: Option<Name>) -> Self {
        self.wanted = name;
        self
    }

    /// Says that this session takes the place of the last one in the same process, as after
    /// `/clear`, and so keeps its name.
    pub fn replacing_session(mut self) -> Self {
        self.replaces_session = true;
        self
    }
}

impl Names {
    pub(crate) fn of(repo: &Repo) -> Self {
        Self { repo: repo.clone(), dir: repo.state_dir().join("names") }
    }

    /// The agent that has this name.
    ///
    /// # Errors
    ///
    /// If its record cannot be read.
    pub fn get(&self, name: &Name) -> Result<Option<Named>, Error> {
        record::read(&self.dir.join(file_name(name)))
    }

    /// The agent that has, or once had, this session.
    ///
    /// # Errors
    ///
    /// If its record cannot be read.
    pub fn of_session(&self, session_id: &str) -> Result<Option<Named>, Error> {
        match self.link(session_id) {
            Ok(link) => record::read(&link),
            // An id that cannot be a file's name was never given a name.
            Err(_) => Ok(None),
        }
    }

    /// Whether the agent of this name is running. A name that no agent session has, such as one
    /// that a script gave itself, is unknown.
    pub fn life(&self, name: &str) -> Life {
        let agent = Name::parse(name).ok().and_then(|name| self.get(&name).ok()?);
        agent.map_or(Life::Unknown, |agent| agent.life())
    }

    /// Every agent that has a name, and an error for each record that cannot be read.
    ///
    /// # Errors
    ///
    /// If the folder cannot be listed.
    pub fn all(&self) -> Result<Vec<Result<Named, Error>>, Error> {
        let paths = list_dir(&self.dir)?.into_iter().map(|entry| entry.path());
        let records = paths.filter(|path| path.extension().is_some_and(|it| it == "json"));
        Ok(records.filter_map(|path| record::read(&path).transpose()).collect())
    }

    /// Gives a session its name: the one that it had, else the one that it wants, else a new one.
    ///
    /// # Errors
    ///
    /// If the names cannot be locked, read or written.
    pub fn assign(&self, newcomer: &Newcomer) -> Result<Named, Error> {
        let link = self.link(&newcomer.session_id)?;
        let _guard = self.lock()?;
        let (name, earlier_process) = match self.earlier_self(newcomer)? {
            Some(earlier) => (earlier.name, earlier.process),
            None => (self.free_name(newcomer)?, None),
        };
        let named = Named {
            refused: newcomer.wanted.clone().filter(|wanted| *wanted != name),
            session_id: newcomer.session_id.clone(),
            // A command in a sandbox cannot see the process that a hook has recorded.
            process: (newcomer.process.clone())
                .or(earlier_process.filter(|process| process.life() != Life::Dead)),
            name,
        };
        record::write(&self.dir.join(file_name(&named.name)), &named)?;
        WRITER.symlink(&link, &Path::new("..").join(file_name(&named.name)))?;
        Ok(named)
    }

    /// Frees the name of an agent, unless it is alive. Returns whether the name is now free.
    ///
    /// # Errors
    ///
    /// If the names cannot be locked, read or written.
    pub fn forget(&self, name: &Name) -> Result<bool, Error> {
        let _guard = self.lock()?;
        if self.get(name)?.is_some_and(|agent| agent.life() == Life::Alive) {
            return Ok(false);
        }
        for link in list_dir(&self.dir.join("sessions"))?.iter().map(|entry| entry.path()) {
            if link.read_link().is_ok_and(|target| target.ends_with(file_name(name))) {
                WRITER.remove(&link)?;
            }
        }
        WRITER.remove(&self.dir.join(file_name(name)))?;
        Ok(true)
    }

    /// The record that the newcomer continues, after a `/clear` or a resume.
    fn earlier_self(&self, newcomer: &Newcomer) -> Result<Option<Named>, Error> {
        let process = newcomer.process.as_ref();
        if newcomer.replaces_session {
            let mut agents = self.all()?.into_iter().flatten();
            if let Some(earlier) = agents.find(|agent| agent.runs_in(process)) {
                return Ok(Some(earlier));
            }
        }
        // Someone may resume a session that its agent has since cleared, while that agent still
        // runs. They are then two agents.
        Ok(self.of_session(&newcomer.session_id)?.filter(|earlier| {
            earlier.session_id == newcomer.session_id
                || earlier.runs_in(process)
                || earlier.life() == Life::Dead
        }))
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
        Ok(Lock::flock(self.dir.join(".lock")).acquire(LOCK_WAIT)?)
    }
}

fn file_name(name: &Name) -> String {
    format!("{name}.json")
}
