//! What the workers say: finding their signals, and reading one claim for each.

mod claim;
mod parallel;
mod places;
mod read;
mod summary;

pub use claim::Claim;
pub(crate) use claim::Verdict;
pub(crate) use parallel::map_in_parallel;
pub(crate) use places::{
    Files, Listing, Places, Rank, file_names, supervised_worker_of, worker_of,
};
pub(crate) use read::{current_claim, read_claim};
pub use summary::{Check, Failure, Summary};
