//! The crate on real repositories.
#![allow(clippy::unwrap_used)]

mod checkout;
mod kills;
mod project;
mod queue;
mod worktrees;
