//! Everything that is in use in a project, at one moment.
//!
//! It serialises as `sidewire status --json`. Text is as it was stored, control characters and all.

mod findings;
mod gather;
mod parts;
mod teams;

pub use agent_formats::{Reason as AgentReason, State as AgentState};
pub use agents::PaneId;
pub(crate) use gather::gather;
pub use parts::{
    Checkpoint, Deck, Dispatch, Mutex, Overview, Phase, Signal, Swarm, Task, Team, Worker,
};
pub use reservations::Reservation;
pub use swarm_verify::{Counts, State as WorkerState};
pub use tmp_state::Verdict;
