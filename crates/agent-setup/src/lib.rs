//! Sets a repository up for coding agents, in a way that can be undone exactly.
//!
//! [`Setup`] is `sidewire init`. Every change to a file of the user's is written down in a receipt
//! before it is made, and undoing goes by the receipts alone. [`why_no_hooks`] and its neighbours
//! tell what has become of a set-up since.
//!
//! # Guarantees
//!
//! - **Race.** A client never reads half a settings file. The clients take no lock on these
//!   files, so a change that one makes meanwhile is detected, and refused, up to the instant of the
//!   write.
//! - **Kill, power loss.** A set-up that was cut short can be repeated or undone.

mod claude;
mod codex;
mod commit_guard;
mod error;
mod health;
mod opencode;
mod plan;
mod receipt;
mod settings;
mod setup;
mod site;
mod summary;
mod user_wide;

pub use agent_formats::Client;
pub use claude::files_with_retired_hooks;
pub use error::Error;
pub use health::{
    NoHooks, has_forwarded_git_hooks, is_set_up_for, lacks_commit_guard, why_no_hooks,
};
pub use setup::Setup;
pub use summary::{Change, Summary};
