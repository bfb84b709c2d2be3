//! What is true of the workers: claims checked against the disk and against live processes.

mod run;
mod status;
mod tally;
mod wait;
mod worker;
mod wrapper;

pub use run::{Job, Ran};
pub use status::{Counts, Criteria, Status};
pub use wait::{Patience, Waited};
pub use worker::{State, Worker};
pub(crate) use wrapper::Wrapper;
