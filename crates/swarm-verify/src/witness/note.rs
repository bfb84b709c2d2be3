//! What a witness leaves with a worker's slot, for whoever comes after a kill.

use job_slot::SlotHolder;
use liveness::Process;
use serde::{Deserialize, Serialize};

use super::output::Baseline;
use crate::Claim;
use crate::claims::Verdict;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Note {
    pub(super) launcher: Option<Process>,
    pub(super) output: Option<Baseline>,
    #[serde(default)]
    pub(super) has_check: bool,
}

/// The process on whose behalf `holder` runs its worker.
pub fn launcher_of(holder: &SlotHolder) -> Option<Process> {
    holder.note::<Note>()?.launcher
}

/// Whether `claim` is only the command's own word, and the holder was killed before it had checked it.
pub(crate) fn is_unchecked(claim: &Claim, killed: &SlotHolder) -> bool {
    claim.verdict == Verdict::Completed
        && claim.run.is_none()
        && killed.note::<Note>().is_some_and(|note| note.has_check)
}
