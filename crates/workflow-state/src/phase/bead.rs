use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use interband::Payload;
use state_file::{Name, file_safe};

use super::artifact::Artifact;
use super::{Move, Outcome, Phase, Reading, Source, Warning};
use crate::{Error, Workflow};

const NO_PHASE: &str = "(no phase state set)";

/// Discovery briefs list beads by phase, so a move puts them out of date.
const BRIEFS: &str = "clavain-discovery-brief-*.cache";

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
    workflow: &'a Workflow,
    id: Name,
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

/// One reading or one move: its time, what went wrong, and which copies are still worth trying.
struct Visit<'a> {
    bead: &'a Bead<'a>,
    now: SystemTime,
    artifact: Option<Artifact>,
    bd_hangs: bool,
    warnings: Vec<Warning>,
}

impl Workflow {
    /// The bead of this id. Touches nothing.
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

    /// The phase in the first [`Source`] that has one. A [`Warning::Desync`] is logged as well.
    pub fn phase(&self, now: SystemTime) -> Reading {
        let mut visit = Visit::new(self, now);
        Reading { found: visit.read(), warnings: visit.warnings }
    }

    /// Stores `to` in every [`Source`] there is, and logs the move. It is an error if none took it.
    ///
    /// Racing moves of one bead are judged one after another.
    pub fn set_phase(
        &self,
        to: Phase,
        reason: &str,
        gate: Gate,
        now: SystemTime,
    ) -> Result<Move, Error> {
        let lock = format!("sidewire-lock-phase-{}", file_safe(self.id.as_str()));
        let _turn = self.workflow.lock(&lock)?;
        let mut visit = Visit::new(self, now);

        let from = visit.read().map(|(phase, _)| phase);
        let is_allowed = to.may_follow(from);
        let result = if is_allowed { "pass" } else { "blocked" };
        let before = from.map_or("", Phase::as_str);
        visit.log("gate_check", &[("from", before), ("to", to.as_str()), ("result", result)]);
        if !is_allowed && gate == Gate::Enforce {
            return Ok(Move { from, outcome: Outcome::Blocked, warnings: visit.warnings });
        }

        let stored = visit.store(to, reason);
        if stored.is_empty() {
            let bead = self.id.to_string();
            return Err(Error::NotStored { bead, phase: to, causes: visit.warnings });
        }
        visit.announce(to, reason);
        Ok(Move { from, outcome: Outcome::Stored(stored), warnings: visit.warnings })
    }

    fn artifact_name(&self) -> String {
        self.artifact.as_ref().map(|path| path.display().to_string()).unwrap_or_default()
    }
}

impl<'a> Visit<'a> {
    fn new(bead: &'a Bead<'a>, now: SystemTime) -> Self {
        Self { bead, now, artifact: None, bd_hangs: false, warnings: Vec::new() }
    }

    fn read(&mut self) -> Option<(Phase, Source)> {
        let (in_beads, in_artifact) = (self.read_beads(), self.read_artifact());
        if let (Some(beads), Some(artifact)) = (in_beads, in_artifact)
            && beads != artifact
        {
            self.report_desync(beads, artifact);
        }
        match (in_beads, in_artifact) {
            (Some(phase), _) => Some((phase, Source::Beads)),
            (None, Some(phase)) => Some((phase, Source::Artifact)),
            (None, None) => Some((self.read_sideband()?, Source::Sideband)),
        }
    }

    fn read_beads(&mut self) -> Option<Phase> {
        let said = self.bd(&["state", self.bead.id.as_str(), "phase"])?;
        self.parse(said.trim_start_matches(NO_PHASE), "beads")
    }

    fn read_artifact(&mut self) -> Option<Phase> {
        let path = self.bead.workflow.working_dir.join(self.bead.artifact.as_ref()?);
        let artifact = self.attempt(Artifact::at(path))?;
        let said = self.attempt(artifact.phase())?;
        self.artifact = Some(artifact);
        self.parse(&said?, &self.bead.artifact_name())
    }

    fn read_sideband(&mut self) -> Option<Phase> {
        let published = self.attempt(self.bead.workflow.session_bead(self.now))?;
        let published = published.filter(|published| published.id == self.bead.id.as_str())?;
        self.parse(&published.phase, "the session's sideband")
    }

    fn report_desync(&mut self, beads: Phase, artifact: Phase) {
        self.warnings.push(Warning::Desync { bead: self.bead.id.to_string(), beads, artifact });
        let path = self.bead.artifact_name();
        let fields = [
            ("bead_phase", beads.as_str()),
            ("artifact_phase", artifact.as_str()),
            ("artifact", &path),
        ];
        self.log("phase_desync", &fields);
    }

    fn store(&mut self, phase: Phase, reason: &str) -> Vec<Source> {
        let Bead { workflow, id, .. } = self.bead;
        let mut stored = Vec::new();

        let state = format!("phase={phase}");
        let mut args = vec!["set-state", id.as_str(), &state];
        if !reason.is_empty() {
            args.extend(["--reason", reason]);
        }
        stored.extend(self.bd(&args).map(|_| Source::Beads));

        if let Some(artifact) = self.artifact.take() {
            let written = self.attempt(artifact.set_phase(phase, self.now));
            stored.extend(written.map(|()| Source::Artifact));
        }
        if let Some(session) = &workflow.session {
            let copies = workflow.publish_bead(session, id, phase, reason, self.now);
            if copies.map(|copy| self.attempt(copy)).iter().any(Option::is_some) {
                stored.push(Source::Sideband);
            }
        }
        stored
    }

    fn announce(&mut self, phase: Phase, reason: &str) {
        let path = self.bead.artifact_name();
        let (phase, reason) = (("phase", phase.as_str()), ("reason", reason));
        self.log("phase_transition", &[phase, reason]);
        self.log("phase_advance", &[phase, reason, ("artifact", &path)]);

        let cleared = self.bead.workflow.tmp.clear_caches(BRIEFS);
        let problems = cleared.map_or_else(|error| vec![error], |swept| swept.problems);
        self.warnings.extend(problems.into_iter().map(|problem| Warning::Failed(problem.into())));
    }

    /// `None` if `bd` is absent or fails. Once it has hung, it is not given the time again.
    fn bd(&mut self, args: &[&str]) -> Option<String> {
        if self.bd_hangs {
            return None;
        }
        let answer = self.bead.workflow.ask("bd", args, self.bead.bd_timeout);
        self.bd_hangs = matches!(answer, Err(Error::NoAnswer { .. }));
        self.attempt(answer)?
    }

    fn parse(&mut self, said: &str, place: &str) -> Option<Phase> {
        if said.is_empty() {
            return None;
        }
        let unknown = |cause| Warning::Unknown { place: place.to_owned(), cause };
        said.parse().map_err(|cause| self.warnings.push(unknown(cause))).ok()
    }

    fn log(&mut self, event: &str, fields: &[(&str, &str)]) {
        let mut payload = Payload::new();
        for (name, text) in [("bead", self.bead.id.as_str())].iter().chain(fields) {
            payload.set(name, *text);
        }
        self.attempt(self.bead.workflow.log(event, payload, self.now));
    }

    /// Turns a failure into a warning, unless the same was given already.
    fn attempt<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        let warn = |error: Error| {
            if self.warnings.iter().all(|earlier| earlier.to_string() != error.to_string()) {
                self.warnings.push(Warning::Failed(error));
            }
        };
        result.map_err(warn).ok()
    }
}
