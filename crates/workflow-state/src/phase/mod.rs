//! The phases of a bead, and the moves between them.

mod artifact;
mod bd;
mod bead;
mod copies;
mod markdown;
mod moves;
mod program;
mod report;
mod sideband;

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use self::Phase::{
    Brainstorm, BrainstormReviewed, Done, Executing, PlanReviewed, Planned, Reflect, Shipping,
    Strategized,
};
pub use self::bead::Bead;
pub use self::moves::Gate;
pub use self::report::{Move, Outcome, Reading, Source, Warning};
pub use self::sideband::SessionBead;
use crate::Error;

/// A stage in the life of a bead. It displays as its name, and parses from it in any letter case.
///
/// ```
/// use workflow_state::Phase;
///
/// let planned: Phase = "Planned".parse()?;
/// assert!(Phase::Executing.may_follow(Some(planned)));
/// assert!(!Phase::Done.may_follow(Some(planned)));
/// # Ok::<(), workflow_state::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Ideas are being gathered.
    Brainstorm,
    /// They have been reviewed.
    BrainstormReviewed,
    /// An approach is chosen.
    Strategized,
    /// There is a plan.
    Planned,
    /// It has been reviewed.
    PlanReviewed,
    /// The work is under way.
    Executing,
    /// It is being landed.
    Shipping,
    /// It has landed.
    Done,
    /// It has landed, and lessons are being drawn. This comes between `Shipping` and `Done`.
    Reflect,
}

const ALL: [Phase; 9] = [
    Brainstorm,
    BrainstormReviewed,
    Strategized,
    Planned,
    PlanReviewed,
    Executing,
    Shipping,
    Reflect,
    Done,
];

impl Phase {
    /// The phases that a bead may move to from `current`.
    pub fn after(current: Option<Self>) -> &'static [Self] {
        match current {
            None => {
                &[Brainstorm, BrainstormReviewed, Strategized, Planned, PlanReviewed, Executing]
            }
            Some(Brainstorm) => &[BrainstormReviewed, Strategized],
            Some(BrainstormReviewed) => &[Strategized, Planned],
            Some(Strategized) => &[Planned, PlanReviewed],
            Some(Planned) => &[PlanReviewed, Executing],
            Some(PlanReviewed) => &[Executing, Shipping],
            Some(Executing) => &[Shipping, Done],
            Some(Shipping) => &[Done, Brainstorm, Planned, Reflect],
            Some(Reflect) => &[Done],
            Some(Done) => &[Brainstorm, Planned],
        }
    }

    /// Whether a bead may move here from `current`. Staying where it is is always allowed.
    pub fn may_follow(self, current: Option<Self>) -> bool {
        current == Some(self) || Self::after(current).contains(&self)
    }

    /// As [`may_follow`](Self::may_follow), with a refusal that lists the moves that are allowed.
    ///
    /// # Errors
    ///
    /// [`Error::NotAllowed`].
    pub fn check_follows(self, current: Option<Self>) -> Result<(), Error> {
        if self.may_follow(current) {
            return Ok(());
        }
        let allowed: Vec<_> = Self::after(current).iter().map(|phase| phase.as_str()).collect();
        let from = current.map_or("no phase", Self::as_str);
        Err(Error::NotAllowed { from, to: self.as_str(), allowed: allowed.join(", ") })
    }

    /// Its name in files.
    pub fn as_str(self) -> &'static str {
        match self {
            Brainstorm => "brainstorm",
            BrainstormReviewed => "brainstorm-reviewed",
            Strategized => "strategized",
            Planned => "planned",
            PlanReviewed => "plan-reviewed",
            Executing => "executing",
            Shipping => "shipping",
            Reflect => "reflect",
            Done => "done",
        }
    }
}

impl FromStr for Phase {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = ALL.into_iter().find(|phase| phase.as_str().eq_ignore_ascii_case(name.trim()));
        known.ok_or_else(|| {
            Error::value(name, format!("a phase ({})", ALL.map(Self::as_str).join(", ")))
        })
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Phase {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
