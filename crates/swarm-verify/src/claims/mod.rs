//! What the workers say: finding their signals, and reading one claim for each.

mod claim;
mod parallel;
mod places;
mod read;
mod summary;

pub use claim::Claim;
pub(crate) use claim::Verdict;
pub(crate) use parallel::map_in_parallel;
pub(crate) use places::{Listing, Places, Rank, file_names, worker_of};
pub(crate) use read::EITHER;
pub use summary::Summary;
