//! Tasks and their dependencies.

mod abandoned;
mod abbreviation;
mod api;
mod cycle;
mod editing;
pub(crate) mod folder;
pub(crate) mod holds;
mod importing;
mod inputs;
#[cfg(test)]
mod interruptions;
mod linking;
mod listing;
mod naming;
mod next;
mod notes;
mod plan;
mod progress;
mod queue;
mod repair;
mod task;
mod transaction;
#[cfg(feature = "watch")]
mod waiting;

pub use abandoned::AbandonedClaim;
pub use api::Board;
pub use editing::{Edit, NewTask};
pub use importing::Imported;
pub use inputs::{Briefing, Input};
pub use listing::{Card, Listing, Stuck, TaskFilter};
pub use next::{Next, NextClaim};
pub use progress::{Authority, Completion};
pub use repair::{Finding, Repair};
pub use task::Task;
#[cfg(feature = "watch")]
pub use waiting::Awaited;

pub(crate) use transaction::reclaim;
#[cfg(feature = "work")]
pub(crate) use transaction::{claim_next, count_attempt, release_claim, require_right_to_claim};
#[cfg(feature = "work")]
pub(crate) use {progress::Claimant, waiting::wait_for_next};
