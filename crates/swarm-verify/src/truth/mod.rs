//! What is true of the workers: what they say, compared with the disk and with live processes.
//!
//! `verify` is the one function that judges a claim. A `Survey` applies it to a whole swarm,
//! and [`Status`] and [`Summary`] are two ways to show the result.

mod criteria;
mod parallel;
mod problems;
mod status;
mod summary;
mod survey;
mod verify;
mod worker;

pub use criteria::Criteria;
pub use problems::Problem;
pub use status::{Counts, Status};
pub use summary::{Check, Failure, Summary};
#[cfg(feature = "wait")]
pub(crate) use survey::Survey;
pub(crate) use verify::{is_unchecked, observe, verify};
pub use worker::{State, Worker};
