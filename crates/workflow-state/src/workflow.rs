use std::path::{Path, PathBuf};
use std::time::SystemTime;

use chrono::NaiveDateTime;
use interband::{Channel, Payload, Store};
use repo_context::Repo;
use state_file::{Env, Name};
use tmp_state::{Tmp, Until};

use crate::phase::sideband;
use crate::{
    Agent, Bead, Checkpoint, Dispatch, Drift, Error, Handoff, HeldInFlight, InFlight, Recorded,
    SessionBead, Step, Tracker, checkpoint, dispatch, handoff, inflight, plugin, telemetry,
};

const DIR: &str = ".clavain";
const CHECKPOINT: &str = "checkpoint.json";

/// Where workflow state is kept, as seen from one working directory.
#[derive(Clone, Debug)]
#[must_use]
pub struct Workflow {
    pub(crate) env: Env,
    pub(crate) working_dir: PathBuf,
    pub(crate) session: Option<Name>,
    pub(crate) tmp: Tmp,
    pub(crate) until: Until,
}

impl Workflow {
    /// The state that the shell hooks would use in `working_dir`, an absolute path. Touches nothing.
    ///
    /// `env` gives `HOME`, `PATH`, `SIDEWIRE_TMP`, `CLAVAIN_CHECKPOINT_FILE` and interband's root.
    pub fn from_env(env: &Env, working_dir: impl Into<PathBuf>) -> Self {
        Self {
            env: env.clone(),
            working_dir: working_dir.into(),
            session: None,
            tmp: Tmp::from_env(env),
            until: Until::forever(),
        }
    }

    /// Acts for this session of the agent.
    pub fn with_session(mut self, session: Name) -> Self {
        self.session = Some(session);
        self
    }

    /// Ends each wait for a lock at `until`, if that comes before the usual 30 seconds are over.
    pub fn until(mut self, until: &Until) -> Self {
        self.until = until.clone();
        self
    }

    /// The nearest `.clavain` up to the top of this worktree, else the place for one at that top.
    /// Outside git it is the working directory's, or that of a project that was set up. The
    /// `~/.clavain` above is no project's.
    pub fn dir(&self) -> PathBuf {
        self.find_dir().unwrap_or_else(|_| self.working_dir.join(DIR))
    }

    /// As [`dir`](Self::dir), but an outage is an error, and no reason to use another folder.
    fn find_dir(&self) -> Result<PathBuf, Error> {
        let repo = self.repo()?;
        let top = match repo.git_top() {
            Some(top) => top.to_owned(),
            None => repo.store_base(DIR, &self.working_dir)?,
        };
        let within = self.working_dir.ancestors().take_while(|dir| dir.starts_with(&top));
        for dir in within.map(|dir| dir.join(DIR)) {
            if state_file::probe(&dir)?.is_some_and(|found| found.is_dir()) {
                return Ok(dir);
            }
        }
        Ok(top.join(DIR))
    }

    /// `$CLAVAIN_CHECKPOINT_FILE`, else `checkpoint.json` in [`dir`](Self::dir).
    pub fn checkpoint_path(&self) -> PathBuf {
        self.find_checkpoint().unwrap_or_else(|_| self.dir().join(CHECKPOINT))
    }

    pub(crate) fn find_checkpoint(&self) -> Result<PathBuf, Error> {
        match self.env.path(checkpoint::FILE_VARIABLE) {
            Some(named) => Ok(self.working_dir.join(named)),
            None => Ok(self.find_dir()?.join(CHECKPOINT)),
        }
    }

    /// The checkpoint, if there is one. Changes nothing and takes no lock.
    ///
    /// # Errors
    ///
    /// If it is damaged, or cannot be read.
    pub fn checkpoint(&self) -> Result<Option<Checkpoint>, Error> {
        checkpoint::read(&self.find_checkpoint()?)
    }

    /// Merges `step` into the checkpoint.
    ///
    /// # Errors
    ///
    /// If a part of the step is empty, or the checkpoint cannot be locked, read or written. A
    /// damaged checkpoint stays as it is.
    pub fn record_step(&self, step: &Step, now: SystemTime) -> Result<Recorded, Error> {
        checkpoint::record(self, step, now)
    }

    /// As [`record_step`](Self::record_step), for a caller that has no use for its warning.
    ///
    /// # Errors
    ///
    /// Those of [`record_step`](Self::record_step).
    pub fn write_checkpoint(&self, step: &Step, now: SystemTime) -> Result<Checkpoint, Error> {
        Ok(self.record_step(step, now)?.checkpoint)
    }

    /// Removes the checkpoint, damaged or not. Returns whether there was one.
    ///
    /// # Errors
    ///
    /// If it cannot be locked or removed.
    pub fn clear_checkpoint(&self) -> Result<bool, Error> {
        checkpoint::clear(self)
    }

    /// How `HEAD` differs from the commit of `checkpoint`, if both are known. Runs `git`.
    pub fn drift(&self, checkpoint: &Checkpoint) -> Option<Drift> {
        self.try_drift(checkpoint).unwrap_or(None)
    }

    /// As [`drift`](Self::drift), but does not take a failure for no drift.
    ///
    /// # Errors
    ///
    /// If the checkpoint names a commit, and git cannot tell what `HEAD` is.
    pub fn try_drift(&self, checkpoint: &Checkpoint) -> Result<Option<Drift>, Error> {
        checkpoint::drift(self, checkpoint)
    }

    /// The bead of this id. Touches nothing.
    ///
    /// # Errors
    ///
    /// If the id is empty, starts with `-`, or could not be a file's name.
    pub fn bead(&self, id: &str) -> Result<Bead<'_>, Error> {
        Bead::new(self, id)
    }

    /// The bead that [this session](Self::with_session) moved in the last 24 hours, by its copy in
    /// interband, else in `/tmp`. Changes nothing.
    ///
    /// # Errors
    ///
    /// If one copy is damaged and the other has nothing.
    pub fn session_bead(&self, now: SystemTime) -> Result<Option<SessionBead>, Error> {
        match &self.session {
            Some(session) => sideband::read(self, session, now),
            None => Ok(None),
        }
    }

    /// The same for every session, newest first, less the damaged ones. Changes nothing.
    pub fn session_beads(&self, now: SystemTime) -> Vec<SessionBead> {
        sideband::read_all(self, now)
    }

    /// Stores `notes` in a new file named after `local_time` and the session, and returns its
    /// path. It becomes the latest handoff, and all but the newest ten are removed.
    ///
    /// # Errors
    ///
    /// If the notes are empty or too large, or cannot be written.
    pub fn write_handoff(&self, notes: &[u8], local_time: NaiveDateTime) -> Result<PathBuf, Error> {
        handoff::write(self, notes, local_time)
    }

    /// What `handoff-latest.md` leads to, else `handoff.md`, else the newest dated file. Changes
    /// nothing.
    ///
    /// # Errors
    ///
    /// If that file cannot be read.
    pub fn latest_handoff(&self) -> Result<Option<Handoff>, Error> {
        handoff::latest(&self.scratch_dir()?)
    }

    /// Records this session's running agents, in place of any earlier record.
    ///
    /// # Errors
    ///
    /// If the record is too large, or cannot be locked or written.
    pub fn write_inflight(&self, agents: Vec<Agent>, now: SystemTime) -> Result<(), Error> {
        inflight::write(self, agents, now)
    }

    /// Reads the record and keeps other callers from it, so that it can be removed once it has been
    /// delivered.
    ///
    /// # Errors
    ///
    /// If it cannot be locked or read. A damaged record stays as it is.
    pub fn hold_inflight(&self) -> Result<Option<HeldInFlight>, Error> {
        inflight::hold(self)
    }

    /// Removes the record and returns it, to exactly one caller.
    ///
    /// # Errors
    ///
    /// If it cannot be locked, read or removed. A damaged record stays as it is.
    pub fn take_inflight(&self) -> Result<Option<InFlight>, Error> {
        match self.hold_inflight()? {
            Some(held) => held.remove(),
            None => Ok(None),
        }
    }

    /// Starts a dispatch under this process's id. `workdir` is where the agent works, by default
    /// the working directory.
    ///
    /// # Errors
    ///
    /// If the name is empty. A file that cannot be written is reported by [`Tracker::finish`].
    pub fn track(
        &self,
        name: &str,
        workdir: Option<&Path>,
        clock: fn() -> SystemTime,
    ) -> Result<Tracker, Error> {
        Tracker::start(self, name, workdir.unwrap_or(&self.working_dir), clock)
    }

    /// Every dispatch that has a file, by pid, with an error for each damaged one. Changes nothing.
    pub fn dispatches(&self) -> Vec<Result<Dispatch, Error>> {
        dispatch::read_all(self)
    }

    /// Of the dispatches that are [alive](Dispatch::alive), the one that started last. Changes
    /// nothing.
    pub fn running_dispatch(&self) -> Option<Dispatch> {
        let running = self.dispatches().into_iter().flatten().filter(|dispatch| dispatch.alive);
        running.max_by_key(|dispatch| dispatch.progress.started)
    }

    /// Removes the caller's files of dispatches whose process has gone. Gives each path, or why it
    /// is still there.
    pub fn remove_dead_dispatches(&self) -> Vec<Result<PathBuf, Error>> {
        dispatch::remove_dead(self)
    }

    /// Appends one line to `~/.clavain/telemetry.jsonl`, without waiting for anything.
    ///
    /// `event` comes first and `timestamp` last; fields of those names are dropped.
    ///
    /// # Errors
    ///
    /// If the event is empty, or the line is too large or cannot be appended.
    pub fn log(&self, event: &str, fields: Payload, now: SystemTime) -> Result<(), Error> {
        telemetry::append(&self.env, event, fields, now)
    }

    /// The root of a Claude Code plugin: `$NAME_ROOT`, else the version that is installed for this
    /// project or this user, else the highest in the cache. A version must hold `marker`, which by
    /// default is the entry script of a well-known plugin, and the manifest of any other.
    ///
    /// # Errors
    ///
    /// If `marker` is absolute, there is no home directory, or the cache cannot be listed.
    pub fn find_plugin(
        &self,
        name: &Name,
        marker: Option<&Path>,
    ) -> Result<Option<PathBuf>, Error> {
        plugin::find(self, name, marker)
    }

    pub(crate) fn repo(&self) -> Result<Repo, Error> {
        Ok(Repo::find(&self.env, &self.working_dir)?)
    }

    pub(crate) fn scratch_dir(&self) -> Result<PathBuf, Error> {
        Ok(self.find_dir()?.join("scratch"))
    }

    pub(crate) fn session_id(&self) -> Option<&str> {
        self.session.as_ref().map(Name::as_str)
    }

    pub(crate) fn channel(&self, namespace: &str, name: &str) -> Result<Channel, Error> {
        Ok(Store::from_env(&self.env)?.channel(namespace, name)?)
    }
}
