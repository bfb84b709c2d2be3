//! What is true of the workers: claims checked against the disk and against live processes.

mod status;
mod survey;
mod tally;
mod verdict;
mod verify;
mod wait;
mod worker;

pub use status::{Counts, Criteria, Status};
pub(crate) use survey::{Survey, known_worker};
pub use verdict::Problem;
pub(crate) use verify::{observe, verify};
pub(crate) use wait::wait;
pub use wait::{Patience, Waited};
pub use worker::{State, Worker};
