//! What reading or setting a phase comes to.

use std::fmt;

use serde::Serialize;

use crate::{Error, Phase};

/// The outcome of [`Bead::phase`](crate::Bead::phase).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Reading {
    /// The phase and where it came from, if the bead has one.
    pub found: Option<(Phase, Source)>,
    /// What went wrong on the way.
    pub warnings: Vec<Warning>,
}

/// The outcome of [`Bead::set_phase`](crate::Bead::set_phase).
#[derive(Debug)]
#[must_use]
#[non_exhaustive]
pub struct Move {
    /// The phase that the bead had.
    pub from: Option<Phase>,
    /// Whether it moved.
    pub outcome: Outcome,
    /// What went wrong on the way.
    pub warnings: Vec<Warning>,
}

/// Whether a bead moved.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// The new phase is in these places, of which there is at least one.
    Stored(Vec<Source>),
    /// The move is not allowed, and no copy was changed.
    Blocked,
}

/// A place that holds a phase, most trusted first. It serialises in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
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
#[non_exhaustive]
pub enum Warning {
    /// The two lasting copies differ.
    #[non_exhaustive]
    Desync {
        /// The bead.
        bead: String,
        /// Its phase in beads, which counts.
        beads: Phase,
        /// Its phase in the artifact.
        artifact: Phase,
    },
    /// A copy names no known phase, and counts as absent.
    #[non_exhaustive]
    Unknown {
        /// Where that copy is.
        place: String,
        /// What it says.
        cause: Error,
    },
    /// A copy or a record could not be read or written.
    Failed(Error),
}

impl Reading {
    /// The phase, if the bead has one.
    pub fn phase(&self) -> Option<Phase> {
        self.found.map(|(phase, _)| phase)
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Desync { bead, beads, artifact } => {
                write!(f, "phase desync for {bead} — beads={beads}, artifact={artifact}")
            }
            Self::Unknown { place, cause } => write!(f, "ignoring the phase in {place}: {cause}"),
            Self::Failed(cause) => cause.fmt(f),
        }
    }
}
