//! Sets a repository up for coding agents, in a way that can be undone exactly.
//!
//! [`Setup`] is `sidewire init`. Every change to a file of the user's is written down in a receipt
//! before it is made, and undoing goes by the receipts alone.
//!
//! # Guarantees
//!
//! - **Race.** A client never reads half a settings file.
//! - **Kill, power loss.** A set-up that was cut short can be repeated or undone.

mod claude;
mod codex;
mod commit_guard;
mod edit;
mod error;
mod health;
mod program;
mod receipt;
mod setup;

pub use agent_formats::Client;
pub use commit_guard::CommitGuard;
pub use error::Error;
pub use health::{broken_setup, is_set_up_for};
pub use setup::{Change, Setup, Summary};
