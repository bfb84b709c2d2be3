//! From the bytes of a transcript to a [`Status`](crate::Status).

mod classifier;
mod codex;
mod content;
mod cue;
mod detail;
mod field;
mod file;
mod follower;
mod mark;
mod record;
mod replay_start;
mod scan;

pub use classifier::{Classifier, NotARecord};
pub use detail::Details;
pub use file::{Reading, Transcript};
pub use follower::{Follower, News};
pub use mark::Mark;
