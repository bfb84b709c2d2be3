//! What the workers say: finding their signals, and reading one claim for each.

mod claim;
mod places;
mod read;

pub(crate) use claim::{Claim, Verdict};
pub(crate) use places::{Listing, Places, Rank};
pub(crate) use read::{current_claim, read_claim};
