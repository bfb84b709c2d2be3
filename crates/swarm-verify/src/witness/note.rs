//! What a witness leaves with a worker's slot, for whoever comes after a kill.

use job_slot::SlotHolder;
use liveness::Process;
use serde::{Deserialize, Serialize};

use super::output::Baseline;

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
