use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use locks::{Guard, Lock};
use state_file::{Name, file_safe};

use super::bd::Bd;
use super::copies::Copies;
use super::{Move, Outcome, Phase, Reading, Source, Warning};
use crate::files::{LOCK_WAIT, lock_in_tmp};
use crate::{Error, Workflow};

/// One piece of work, and the places that keep its [`Phase`].
///
/// ```
/// use std::time::SystemTime;
/// use workflow_state::{Env, Gate, Outcome, Phase, Workflow};
///
/// let dir = tempfile::tempdir()?;
/// let env = Env::from_iter([("HOME", dir.path()), ("SIDEWIRE_TMP", dir.path())]);
/// let workflow = Workflow::from_env(&env, dir.path()).with_session("s1".parse()?);
/// let (bead, now) = (workflow.bead("iv-1")?, SystemTime::now());
///
/// assert_eq!(bead.set_phase(Phase::Done, "", Gate::Enforce, now)?.outcome, Outcome::Blocked);
/// assert_ne!(bead.set_phase(Phase::Planned, "", Gate::Enforce, now)?.outcome, Outcome::Blocked);
/// assert_eq!(bead.phase(now).phase(), Some(Phase::Planned));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Bead<'a> {
    pub(super) workflow: &'a Workflow,
    pub(super) id: Name,
    artifact: Option<PathBuf>,
    bd_timeout: Duration,
}

/// What becomes of a move that [`Phase::may_follow`] does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gate {
    /// It is refused.
    Enforce,
    /// It is made all the same.
    Force,
}

impl<'a> Bead<'a> {
    pub(crate) fn new(workflow: &'a Workflow, id: &str) -> Result<Self, Error> {
        if id.starts_with('-') {
            return Err(Error::value(id, "a bead id: bd would take it for an option"));
        }
        let bd_timeout = Duration::from_secs(5);
        Ok(Self { workflow, id: Name::parse(id)?, artifact: None, bd_timeout })
    }

    /// Keeps the phase in this Markdown file too, if it is under `docs/brainstorms` or `docs/plans`.
    pub fn artifact(mut self, path: impl Into<PathBuf>) -> Self {
        self.artifact = Some(path.into());
        self
    }

    /// The time that each call of `bd` gets. The default is five seconds.
    pub fn bd_timeout(mut self, limit: Duration) -> Self {
        self.bd_timeout = limit;
        self
    }

    /// The phase in the first [`Source`] that has one. A [`Warning::Desync`] is logged as well.
    ///
    /// # Errors
    ///
    /// [`Error::PhaseUnreadable`], if `bd` fails and no other copy has a phase.
    pub fn try_phase(&self, now: SystemTime) -> Result<Reading, Error> {
        match self.read(now) {
            (reading, Some(failure)) if reading.name().is_none() => Err(self.unreadable(failure)),
            (mut reading, failure) => {
                reading.warnings.extend(failure.map(Warning::Failed));
                Ok(reading)
            }
        }
    }

    /// As [`try_phase`](Self::try_phase), but a failure of `bd` is never more than a warning. So a
    /// reading without a phase does not prove that the bead has none.
    pub fn phase(&self, now: SystemTime) -> Reading {
        let (mut reading, bd_failure) = self.read(now);
        reading.warnings.extend(bd_failure.map(Warning::Failed));
        reading
    }

    /// Stores `to` in every [`Source`] there is, and logs the move. Racing moves of one bead are
    /// judged one after another.
    ///
    /// If `bd` cannot say what phase the bead has, the move is judged by the artifact, and the phase
    /// in beads is left as it is.
    ///
    /// # Errors
    ///
    /// [`Error::PhaseUnreadable`] if the artifact has no phase either and the move is not forced,
    /// [`Error::NotStored`] if no copy took the phase, and one for a wait that ran out.
    pub fn set_phase(
        &self,
        to: Phase,
        reason: &str,
        gate: Gate,
        now: SystemTime,
    ) -> Result<Move, Error> {
        let _artifact_lock = self.lock_artifact()?;
        let mutex = format!("sidewire-lock-phase-{}", file_safe(self.id.as_str()));
        let _mutex = lock_in_tmp(&mutex, self.workflow)?;

        let mut copies = Copies::new(self, now);
        let (from, source) = copies.read().unzip();
        if let Some(failure) = copies.bd_failure.take() {
            // The sideband is no substitute, as it misses the moves of other sessions.
            if gate == Gate::Enforce && source != Some(Source::Artifact) {
                return Err(self.unreadable(failure));
            }
            let hangs = matches!(failure, Error::NoAnswer { .. });
            copies.writes_beads = gate == Gate::Force && !hangs;
            copies.warn(failure);
        }

        let is_allowed = to.may_follow(from);
        let result = if is_allowed { "pass" } else { "blocked" };
        let before = from.map_or("", Phase::as_str);
        copies.log("gate_check", &[("from", before), ("to", to.as_str()), ("result", result)]);
        if !is_allowed && gate == Gate::Enforce {
            return Ok(Move { from, to, outcome: Outcome::Blocked, warnings: copies.warnings });
        }

        let stored = copies.write(to, reason);
        if stored.is_empty() {
            let bead = self.id.to_string();
            return Err(Error::NotStored { bead, phase: to, causes: copies.warnings });
        }
        copies.announce(to, reason);
        Ok(Move { from, to, outcome: Outcome::Stored(stored), warnings: copies.warnings })
    }

    pub(super) fn bd(&self) -> Bd<'_> {
        Bd { workflow: self.workflow, bead: &self.id, time_limit: self.bd_timeout }
    }

    pub(super) fn artifact_path(&self) -> Option<PathBuf> {
        Some(self.workflow.working_dir.join(self.artifact.as_ref()?))
    }

    /// The artifact as the caller named it, or empty text.
    pub(super) fn artifact_name(&self) -> String {
        self.artifact.as_ref().map(|path| path.display().to_string()).unwrap_or_default()
    }

    /// Also gives the failure of `bd`, if it failed.
    fn read(&self, now: SystemTime) -> (Reading, Option<Error>) {
        let mut copies = Copies::new(self, now);
        let found = copies.read();
        let unrecognized = copies.unrecognized.filter(|_| found.is_none());
        if unrecognized.is_some() {
            // It is shown, so it is not being ignored.
            copies.warnings.retain(|warning| !matches!(warning, Warning::Unknown { .. }));
        }
        (Reading { found, unrecognized, warnings: copies.warnings }, copies.bd_failure)
    }

    /// Locks the artifact itself, which leaves no lock file among a person's documents. `None` if
    /// there is none that can be opened; reading it will then say why.
    fn lock_artifact(&self) -> Result<Option<Guard>, Error> {
        let Some(path) = self.artifact_path() else { return Ok(None) };
        match Lock::flock(path).existing().acquire(&self.workflow.until.at_most(LOCK_WAIT)) {
            Err(locks::Error::Io { .. }) => Ok(None),
            locked => Ok(Some(locked?)),
        }
    }

    fn unreadable(&self, failure: Error) -> Error {
        Error::PhaseUnreadable { bead: self.id.to_string(), cause: Box::new(failure) }
    }
}
