//! Who runs this job, and is it alive?
//!
//! A [`Slot`] is the right to run one job. Whoever takes it gets a [`Hold`], and tells that of each
//! command that it starts. Anyone may ask the slot for its [state](Slot::state). This crate starts
//! no process itself.
//!
//! ```
//! use job_slot::{Name, Slot, SlotState, Take};
//!
//! let dir = tempfile::tempdir()?;
//! let slot = Slot::new(dir.path(), &Name::parse("review")?);
//!
//! let Take::Taken(hold) = slot.try_take()? else { panic!("someone else runs it") };
//! assert!(matches!(slot.try_take()?, Take::Busy));
//!
//! drop(hold); // As a kill would.
//! assert!(matches!(slot.state()?, SlotState::Abandoned(_)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Guarantees
//!
//! - **Race.** A slot has one holder, among threads, containers and hosts that share its directory.
//! - **Kill.** A killed holder leaves its slot [abandoned](SlotState::Abandoned), and its command
//!   may live on. Whoever takes the slot next first ends that command's process group, if it
//!   provably is that group, and is refused the slot while anything of the attempt may still run.
//! - **Power loss.** Nothing is synced. A slot comes back free or abandoned.

mod error;
mod group;
mod hold;
mod record;
mod slot;

pub use error::Error;
pub use group::{kill_group, kill_tree};
pub use hold::Hold;
pub use record::{Concern, SlotHolder};
pub use slot::{Slot, SlotState, Take};
pub use state_file::{ErrorKind, Name};
