//! Reading a bead's phase, and moving it to another.

use std::time::SystemTime;

use locks::{Guard, Lock};
use state_file::file_safe;

use super::copies::Copies;
use super::{Bead, Move, Outcome, Phase, Reading, Warning};
use crate::Error;
use crate::files::{LOCK_WAIT, lock_in_tmp};

/// What becomes of a move that [`Phase::may_follow`] does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// It is refused.
    Enforce,
    /// It is made all the same.
    Force,
}

impl Bead<'_> {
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
