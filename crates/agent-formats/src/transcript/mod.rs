//! From the bytes of a transcript to a [`Status`](crate::Status).

mod bytes;
mod classifier;
mod codex;
mod content;
mod cue;
mod detail;
mod field;
mod file;
mod follower;
mod line;
mod mark;
mod record;
mod replay_start;
mod scan;

pub use classifier::Classifier;
pub use detail::Details;
pub use file::{Reading, Transcript};
pub use follower::{Follower, News};
pub use mark::Mark;
pub use record::NotARecord;
