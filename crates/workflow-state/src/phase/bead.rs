use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use locks::{Guard, Lock};
use state_file::{Name, file_safe};

use super::bd::Bd;
use super::copies::Copies;
use super::{Move, Outcome, Phase, Reading, Warning};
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
/// assert_eq!(bead.phase(now)?.phase(), Some(Phase::Planned));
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
pub enum Gate {
    /// It is refused.
    Enforce,
    /// It is made all the same.
    Force,
}

impl Workflow {
    /// The bead of this id. Touches nothing.
    ///
    /// # Errors
    ///
    /// If the id is empty, starts with `-`, or could not be a file's name.
    pub fn bead(&self, id: &str) -> Result<Bead<'_>, Error> {
        if id.starts_with('-') {
            return Err(Error::value(id, "a bead id: bd would take it for an option"));
        }
        let bd_timeout = Duration::from_secs(5);
        Ok(Bead { workflow: self, id: Name::parse(id)?, artifact: None, bd_timeout })
    }
}

impl Bead<'_> {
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

    /// The phase in the first [`Source`](super::Source) that has one. A [`Warning::Desync`] is logged as well.
    ///
    /// # Errors
    ///
    /// If the artifact cannot be read or is another bead's, or if `bd` fails and no other copy has
    /// a phase.
    pub fn phase(&self, now: SystemTime) -> Result<Reading, Error> {
        let mut copies = Copies::new(self, now);
        let found = copies.read()?;
        let unrecognized = copies.unrecognized.filter(|_| found.is_none());
        let mut reading = Reading { found, unrecognized, warnings: copies.warnings };
        if reading.unrecognized.is_some() {
            // It is shown, so it is not being ignored.
            reading.warnings.retain(|warning| !matches!(warning, Warning::Unknown { .. }));
        }
        match copies.bd_failure {
            Some(failure) if reading.name().is_none() => return Err(self.unreadable(failure)),
            failure => reading.warnings.extend(failure.map(Warning::Failed)),
        }
        Ok(reading)
    }

    /// Stores `to` in every [`Source`](super::Source) there is, and logs the move. Racing moves of one bead are
    /// judged one after another.
    ///
    /// # Errors
    ///
    /// Unless the move is forced, if `bd` fails or a copy holds no known phase. Always, if the
    /// artifact cannot be read or is another bead's, if the phase is [not stored](Error::NotStored),
    /// or if a wait runs out.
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
        let from = copies.read()?.map(|(phase, _)| phase);
        if let Some(failure) = copies.bd_failure.take() {
            // Beads would keep its old phase, and that counts again as soon as `bd` answers.
            if gate == Gate::Enforce {
                return Err(self.unreadable(failure));
            }
            copies.warn(failure);
        }
        for warning in &copies.warnings {
            if let (Warning::Unknown { place, name }, Gate::Enforce) = (warning, gate) {
                return Err(Error::UnknownPhase { place: place.clone(), name: name.clone() });
            }
        }

        let is_allowed = to.may_follow(from);
        let result = if is_allowed { "pass" } else { "blocked" };
        let before = from.map_or("", Phase::as_str);
        copies.log("gate_check", &[("from", before), ("to", to.as_str()), ("result", result)]);
        if !is_allowed && gate == Gate::Enforce {
            return Ok(Move { from, to, outcome: Outcome::Blocked, warnings: copies.warnings });
        }

        let not_stored =
            |why| Error::NotStored { bead: self.id.to_string(), phase: to.as_str(), why };
        let stored = copies.write(to, reason).map_err(|cause| not_stored(cause.to_string()))?;
        if stored.is_empty() {
            return Err(not_stored(explain(&copies.warnings)));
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

/// Why no copy took a phase.
fn explain(causes: &[Warning]) -> String {
    if causes.is_empty() {
        return "there is no bd on PATH, no artifact and no session id".to_owned();
    }
    causes.iter().map(Warning::to_string).collect::<Vec<_>>().join("; ")
}
