//! Everything that is in use in a project, at one moment.
//!
//! It serialises as `sidewire status --json`. Text is as it was stored, control characters and all.

mod gather;
mod problems;

use serde::Serialize;

pub use deck_monitor::{Reason as DeckReason, State as DeckState};
pub use swarm_verify::{Counts, State as WorkerState};
pub use tmp_state::Verdict;

/// The parts of a project. One that is not in use is empty.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// The name of the project's directory.
    pub project: String,
    /// What needs someone, a sentence each: bad workers, stuck decks, dead holders, damaged files.
    pub problems: Vec<String>,
    /// Latest first.
    pub swarms: Vec<Swarm>,
    /// In order of registration.
    pub decks: Vec<Deck>,
    /// How many alerts the DJ has yet to get.
    pub undelivered_alerts: usize,
    /// By name.
    pub teams: Vec<Team>,
    /// Those of this user, in any project.
    pub mutexes: Vec<Mutex>,
    /// The last few of each agent within a day, newest first.
    pub signals: Vec<Signal>,
    /// Those of this user, in any project.
    pub dispatches: Vec<Dispatch>,
    /// The bead of each of this user's sessions within a day, newest first.
    pub phases: Vec<Phase>,
    /// Where the work can be resumed.
    pub checkpoint: Option<Checkpoint>,
}

/// A swarm session.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Swarm {
    /// Its directory, from the working one.
    pub dir: String,
    /// Whether every worker is done.
    pub complete: bool,
    /// How many workers are in each state.
    pub counts: Counts,
    /// The workers that are not done.
    pub workers: Vec<Worker>,
    /// Since a worker last started or signalled.
    pub age_secs: Option<u64>,
}

/// A swarm's worker.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Worker {
    /// Its name.
    pub name: String,
    /// What is true of it.
    pub state: WorkerState,
    /// Why.
    pub reason: String,
    /// Since it started or signalled.
    pub age_secs: Option<u64>,
}

/// A monitored agent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Deck {
    /// Its name.
    pub name: String,
    /// Whether it supervises the others.
    pub dj: bool,
    /// What it is doing.
    pub state: DeckState,
    /// Why.
    pub reason: Option<DeckReason>,
    /// Whether it is working, and has long been silent.
    pub stalled: bool,
    /// Since its transcript last grew.
    pub age_secs: Option<u64>,
}

/// A team's tasks and mail.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Team {
    /// Its name.
    pub name: String,
    /// How many tasks are completed.
    pub completed: usize,
    /// The tasks that are being worked on.
    pub in_progress: Vec<Task>,
    /// How many can be claimed.
    pub ready: usize,
    /// How many wait for others.
    pub blocked: usize,
    /// The number of unread messages of each member who has some.
    pub unread: std::collections::BTreeMap<String, usize>,
}

/// A claimed task.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Task {
    /// Its id.
    pub id: String,
    /// What is to be done.
    pub title: String,
    /// Who has it.
    pub owner: Option<String>,
    /// Since it was claimed.
    pub age_secs: Option<u64>,
}

/// A held mutex.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mutex {
    /// Its name under the shared directory.
    pub name: String,
    /// Who has it.
    pub holder: String,
    /// Whether they are still there.
    pub verdict: Verdict,
    /// Since it was taken or refreshed.
    pub age_secs: u64,
}

/// A coordination signal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Signal {
    /// Who sent it.
    pub agent: String,
    /// The name of its icon.
    pub icon: String,
    /// What it says.
    pub text: String,
    /// Since it was sent.
    pub age_secs: Option<u64>,
}

/// A dispatched agent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Dispatch {
    /// Its name.
    pub name: String,
    /// The process that tracks it.
    pub pid: u32,
    /// Whether that is running.
    pub alive: bool,
    /// What it is doing, or was.
    pub activity: String,
    /// The turns that it has begun.
    pub turns: u64,
    /// Since it started.
    pub age_secs: u64,
}

/// The bead that a session last moved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Phase {
    /// The bead.
    pub bead: String,
    /// Its phase.
    pub phase: String,
    /// The session.
    pub session: String,
    /// Since it moved.
    pub age_secs: u64,
}

/// A checkpoint, in short.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The piece of work.
    pub bead: String,
    /// Its phase.
    pub phase: String,
    /// In order of completion.
    pub completed_steps: Vec<String>,
}

impl Overview {
    /// Whether nothing is in use.
    pub fn is_empty(&self) -> bool {
        let lists = [
            self.problems.len(),
            self.swarms.len(),
            self.decks.len(),
            self.undelivered_alerts,
            self.teams.len(),
            self.mutexes.len(),
            self.signals.len(),
            self.dispatches.len(),
            self.phases.len(),
        ];
        lists.iter().all(|&length| length == 0) && self.checkpoint.is_none()
    }
}

impl Team {
    /// How many readable tasks it has.
    pub fn tasks(&self) -> usize {
        self.completed + self.in_progress.len() + self.ready + self.blocked
    }
}

impl Deck {
    /// Whether it has failed, has asked for someone, or has stalled.
    pub fn needs_someone(&self) -> bool {
        self.stalled || matches!(self.state, DeckState::Error | DeckState::NeedsAttention)
    }
}
