//! What reading or setting a phase comes to.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use state_file::shorten;

use crate::{Error, Phase};

/// The outcome of [`Bead::phase`](crate::Bead::phase). Its JSON has `phase`, `source` and any
/// `warnings`.
#[derive(Debug, Default)]
pub struct Reading {
    /// The phase and where it came from, if the bead has one.
    pub found: Option<(Phase, Source)>,
    /// If it has no known phase, the name of one that another tool has given it.
    pub unrecognized: Option<(String, Source)>,
    /// What went wrong on the way.
    pub warnings: Vec<Warning>,
}

/// The outcome of [`Bead::set_phase`](crate::Bead::set_phase). Its JSON has `from`, `stored`, `to`
/// and any `warnings`.
#[derive(Debug)]
#[must_use]
pub struct Move {
    /// The phase that the bead had.
    pub from: Option<Phase>,
    /// The phase that it was to have.
    pub to: Phase,
    /// Whether it moved.
    pub outcome: Outcome,
    /// What went wrong on the way.
    pub warnings: Vec<Warning>,
}

/// Whether a bead moved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The new phase is in these places, of which there is at least one.
    Stored(Vec<Source>),
    /// The move is not allowed, and no copy was changed.
    Blocked,
}

/// A place that holds a phase, most trusted first. It serialises in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// The beads database, through `bd`.
    Beads,
    /// The `**Phase:**` line of a Markdown file.
    Artifact,
    /// What the session last published: a [`SessionBead`](crate::SessionBead).
    Sideband,
}

/// Something that went wrong without deciding the outcome.
#[derive(Debug)]
pub enum Warning {
    /// The two lasting copies differ.
    Desync {
        /// The bead.
        bead: String,
        /// Its phase in beads, which counts.
        beads: Phase,
        /// Its phase in the artifact.
        artifact: Phase,
    },
    /// A copy names no known phase, and counts as absent.
    Unknown {
        /// Where that copy is.
        place: String,
        /// What it says.
        name: String,
    },
    /// A copy or a record could not be read or written.
    Failed(Error),
}

impl Reading {
    /// The phase, if the bead has one.
    pub fn phase(&self) -> Option<Phase> {
        self.found.map(|(phase, _)| phase)
    }

    /// The name of its phase, whether or not that is a known one, and where it came from.
    pub fn name(&self) -> Option<(&str, Source)> {
        match (self.found, &self.unrecognized) {
            (Some((phase, source)), _) => Some((phase.as_str(), source)),
            (None, Some((name, source))) => Some((name, *source)),
            (None, None) => None,
        }
    }
}

impl Serialize for Reading {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (phase, source) = self.name().unzip();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("phase", &phase)?;
        map.serialize_entry("source", &source)?;
        end_with_warnings(map, &self.warnings)
    }
}

impl Serialize for Move {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = match &self.outcome {
            Outcome::Stored(sources) => sources.as_slice(),
            Outcome::Blocked => &[],
        };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("from", &self.from)?;
        map.serialize_entry("stored", stored)?;
        map.serialize_entry("to", &self.to)?;
        end_with_warnings(map, &self.warnings)
    }
}

fn end_with_warnings<M: SerializeMap>(mut map: M, warnings: &[Warning]) -> Result<M::Ok, M::Error> {
    if !warnings.is_empty() {
        let texts: Vec<_> = warnings.iter().map(Warning::to_string).collect();
        map.serialize_entry("warnings", &texts)?;
    }
    map.end()
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Desync { bead, beads, artifact } => {
                write!(f, "phase desync for {bead} — beads={beads}, artifact={artifact}")
            }
            Self::Unknown { place, name } => {
                write!(f, "ignoring \"{}\" in {place}, which is no known phase", shorten(name, 60))
            }
            Self::Failed(cause) => cause.fmt(f),
        }
    }
}
