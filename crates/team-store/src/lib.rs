//! Teams of agents, in the files of opencode-teams.
//!
//! A [`Store`] holds [`Team`]s, each with its roster ([`Config`]). opencode-teams may use the store
//! at the same time, and fields that this crate does not know survive its rewrites. A team's tasks
//! are the business of the crate `task-board`, and its inboxes that of `team-mail`.
//!
//! ```
//! use team_store::{Member, NewTeam, Store};
//!
//! let root = tempfile::tempdir()?;
//! let lead = Member::new(&"lead".parse()?);
//! let team = Store::at(root.path()).create(&"demo".parse()?, NewTeam::led_by(lead))?;
//!
//! team.join(Member::new(&"ann".parse()?))?;
//! assert_eq!(team.config()?.roster(), ["lead", "ann"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Scope`] finds the team and the caller as the `sidewire` command does.
//!
//! An ordinary no is an [`Error::Refused`] and changes nothing. A file that cannot be read is left
//! as it is, and comes back as [`Damage`]. The `watch` feature adds the loop behind every wait.
//!
//! # Guarantees
//!
//! - **Race.** Every call holds the team's `fcntl` lock. Readers cannot keep a writer out.
//! - **Kill.** A team exists exactly when its config does. A delete that was cut short can be
//!   repeated.
//! - **Power loss.** What a call reported as done is on disk. A call cut short is as if killed.

mod config;
mod error;
mod ids;
mod keywords;
mod lifecycle;
mod locking;
mod place;
pub mod record;
mod roster;
mod scope;
mod store;
mod team;
mod timestamp;
#[cfg(feature = "watch")]
mod wait;
mod warnings;

pub use config::{Config, Member, NewTeam};
pub use error::{Damage, Error, Refusal};
pub use ids::{AgentId, TeamName};
pub use keywords::Topology;
pub use place::STORE_VARIABLE;
pub use repo_context::Repo;
pub use scope::{Scope, TEAM_VARIABLE, team_name_for};
pub use state_file::{Env, ErrorKind};
pub use store::Store;
pub use team::Team;
pub use timestamp::Timestamp;
pub use until::{Cancel, Until};

/// What a crate needs, beside [`record`], to keep files in a team's folders.
pub mod files {
    pub use crate::error::some_of;
    pub use crate::ids::{check_file_name, random};
    pub use crate::keywords::spells;
    pub use crate::locking::{FolderLock, LOCK_FILE};
    #[cfg(feature = "watch")]
    pub use crate::wait::look_until;
    pub use crate::warnings::Warnings;
}
