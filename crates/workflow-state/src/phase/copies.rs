//! Reading and writing the three copies of a bead's phase.

use std::time::SystemTime;

use interband::Payload;

use super::artifact::Artifact;
use super::bd::Answer;
use super::{Bead, Phase, Source, Warning, sideband};
use crate::Error;

/// Discovery briefs list beads by phase, so a move puts them out of date.
const BRIEFS: &str = "clavain-discovery-brief-*.cache";

/// The copies of one bead's phase, for the length of one reading or one move.
pub(super) struct Copies<'a> {
    bead: &'a Bead<'a>,
    now: SystemTime,
    /// The artifact, once it has been read.
    artifact: Option<Artifact>,
    /// Whether a move goes to beads too. It does once beads has answered for this bead.
    pub(super) writes_beads: bool,
    /// Why there is no telling what phase beads has.
    pub(super) bd_failure: Option<Error>,
    /// The first phase that a program stored and that is not a known one.
    pub(super) unrecognized: Option<(String, Source)>,
    pub(super) warnings: Vec<Warning>,
}

impl<'a> Copies<'a> {
    pub(super) fn new(bead: &'a Bead<'a>, now: SystemTime) -> Self {
        Self {
            bead,
            now,
            artifact: None,
            writes_beads: false,
            bd_failure: None,
            unrecognized: None,
            warnings: Vec::new(),
        }
    }

    /// The phase in the first copy that has a known one.
    pub(super) fn read(&mut self) -> Result<Option<(Phase, Source)>, Error> {
        let in_artifact = self.read_artifact()?;
        let in_beads = self.read_beads();
        if let (Some(beads), Some(artifact)) = (in_beads, in_artifact)
            && beads != artifact
        {
            self.report_desync(beads, artifact);
        }
        Ok(match (in_beads, in_artifact) {
            (Some(phase), _) => Some((phase, Source::Beads)),
            (None, Some(phase)) => Some((phase, Source::Artifact)),
            (None, None) => self.read_sideband().map(|phase| (phase, Source::Sideband)),
        })
    }

    /// Returns the copies that now have `phase`. It stops if beads or the artifact fails, because
    /// the phase that is left there would count, whatever the later copies say.
    pub(super) fn write(&mut self, phase: Phase, reason: &str) -> Result<Vec<Source>, Error> {
        let Bead { workflow, id, .. } = self.bead;
        let mut stored = Vec::new();
        if self.writes_beads && self.bead.bd().write(phase, reason)? {
            stored.push(Source::Beads);
        }
        if let Some(artifact) = &self.artifact {
            artifact.set_phase(phase, self.now)?;
            stored.push(Source::Artifact);
        }
        if let Some(session) = &workflow.session {
            let files = sideband::write(workflow, session, id, phase, reason, self.now);
            files.into_iter().filter_map(Result::err).for_each(|error| self.warn(error));
            let published = workflow.session_bead(self.now).ok().flatten();
            if published.is_some_and(|it| it.id == id.as_str() && it.phase == phase.as_str()) {
                stored.push(Source::Sideband);
            }
        }
        Ok(stored)
    }

    /// Logs a move that was made, and clears the caches that it puts out of date.
    pub(super) fn announce(&mut self, phase: Phase, reason: &str) {
        let path = self.bead.artifact_name();
        let phase = ("phase", phase.as_str());
        let reason = ("reason", reason);
        self.log("phase_transition", &[phase, reason]);
        self.log("phase_advance", &[phase, reason, ("artifact", &path)]);

        let problems = match self.bead.workflow.tmp.clear_caches(BRIEFS) {
            Ok(swept) => swept.problems,
            Err(error) => vec![error],
        };
        problems.into_iter().for_each(|problem| self.warn(problem.into()));
    }

    pub(super) fn log(&mut self, event: &str, fields: &[(&str, &str)]) {
        let mut payload = Payload::new();
        payload.set("bead", self.bead.id.as_str());
        for (name, text) in fields {
            payload.set(name, *text);
        }
        self.or_warn(self.bead.workflow.log(event, payload, self.now));
    }

    /// Adds a warning, unless the same was given already.
    pub(super) fn warn(&mut self, error: Error) {
        if self.warnings.iter().all(|earlier| earlier.to_string() != error.to_string()) {
            self.warnings.push(Warning::Failed(error));
        }
    }

    fn read_beads(&mut self) -> Option<Phase> {
        match self.bead.bd().read() {
            Ok(Answer::Phase(name)) => {
                self.writes_beads = true;
                return self.parse(&name?, Source::Beads);
            }
            Ok(Answer::Unused) => {}
            Ok(Answer::NoSuchBead(error)) => self.warn(error),
            Err(error) => self.bd_failure = Some(error),
        }
        None
    }

    /// Hooks name a plan before it exists, or one that is kept elsewhere. That is only a warning,
    /// since no phase can be in such a file.
    fn read_artifact(&mut self) -> Result<Option<Phase>, Error> {
        let Some(path) = self.bead.artifact_path() else { return Ok(None) };
        let Some(artifact) = self.or_warn(Artifact::at(path)) else { return Ok(None) };
        let header = artifact.header(self.bead.id.as_str())?;
        if let Some(other) = header.other_bead {
            return Err(Error::OtherBead {
                artifact: self.bead.artifact_name(),
                bead: self.bead.id.to_string(),
                other,
            });
        }
        self.artifact = Some(artifact);
        Ok(header.phase.and_then(|name| self.parse(&name, Source::Artifact)))
    }

    fn read_sideband(&mut self) -> Option<Phase> {
        let published = self.or_warn(self.bead.workflow.session_bead(self.now))??;
        if published.id != self.bead.id.as_str() || published.phase.is_empty() {
            return None;
        }
        self.parse(&published.phase, Source::Sideband)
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

    fn parse(&mut self, name: &str, source: Source) -> Option<Phase> {
        if let Ok(phase) = name.parse() {
            return Some(phase);
        }
        let place = match source {
            Source::Beads => "beads".to_owned(),
            Source::Artifact => self.bead.artifact_name(),
            Source::Sideband => "the session's sideband".to_owned(),
        };
        self.warnings.push(Warning::Unknown { place, name: name.to_owned() });
        // In an artifact, the word may be anything that a person typed, such as "TBD".
        if source != Source::Artifact && self.unrecognized.is_none() {
            self.unrecognized = Some((name.to_owned(), source));
        }
        None
    }

    fn or_warn<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.warn(error)).ok()
    }
}
