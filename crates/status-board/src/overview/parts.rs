//! The parts of an overview, as they serialise.

use std::path::Path;
use std::time::SystemTime;

use agent_formats::{Reason as AgentReason, State as AgentState};
use reservations::Reservation;
use serde::Serialize;
use swarm_verify::{Counts, State as WorkerState};
use tmp_state::Verdict;

use crate::agents::Agent;
use crate::pane::Pane;
use crate::problem::Problem;

/// The parts of a project. One that is not in use is empty.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// The name of the project's directory.
    pub project: String,
    /// What needs someone, most urgent first.
    pub problems: Vec<Problem>,
    /// The agents of every worktree, those who need a person first.
    pub agents: Vec<Agent>,
    /// The files that agents have reserved.
    pub reservations: Vec<Reservation>,
    /// The swarms, latest first.
    pub swarms: Vec<Swarm>,
    /// The decks, in order of registration.
    pub decks: Vec<Deck>,
    /// How many alerts the DJ has yet to get.
    pub undelivered_alerts: usize,
    /// The teams, by name.
    pub teams: Vec<Team>,
    /// This user's held mutexes, in any project.
    pub mutexes: Vec<Mutex>,
    /// The last few signals of each agent within a day, newest first.
    pub signals: Vec<Signal>,
    /// This user's dispatches, in any project.
    pub dispatches: Vec<Dispatch>,
    /// The bead of each of this user's sessions within a day, newest first.
    pub phases: Vec<Phase>,
    /// Where the work can be resumed.
    pub checkpoint: Option<Checkpoint>,
}

/// A swarm.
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
    /// The time since a worker last started or left its swarm signal.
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
    /// Why it is in that state.
    pub reason: String,
    /// The time since it started or left its swarm signal.
    pub age_secs: Option<u64>,
    /// The host that it runs on, if that is another.
    pub host: Option<String>,
    /// The path of its log, if it has one.
    pub log: Option<String>,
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
    pub state: AgentState,
    /// Why it is in that state.
    pub reason: Option<AgentReason>,
    /// Whether it is working, and has long been silent.
    pub stalled: bool,
    /// The time since its transcript last grew.
    pub age_secs: Option<u64>,
    /// Its question or error, or the tool that awaits permission.
    pub detail: Option<String>,
    /// Its agent's session.
    pub session_id: Option<String>,
    /// Where its agent is.
    pub pane: Option<Pane>,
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
    /// How many have failed, and wait for a retry.
    pub failed: usize,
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
    /// The time since it was claimed.
    pub age_secs: Option<u64>,
    /// The host that it runs on, if that is another.
    pub host: Option<String>,
    /// The path of its log, if it has one.
    pub log: Option<String>,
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
    /// Whether its owner has gone or was never on record. A stale one whose owner is in another
    /// container or on another host may still be in use.
    pub abandoned: bool,
    /// The time since it was taken or refreshed.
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
    /// The time since it was sent.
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
    /// The time since it started.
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
    /// The time since it moved.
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
    /// Its steps that are done, in order.
    pub completed_steps: Vec<String>,
}

impl Overview {
    /// Whether nothing is in use.
    pub fn is_empty(&self) -> bool {
        let lists = [
            self.problems.len(),
            self.agents.len(),
            self.reservations.len(),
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

    /// The task that `agent` was started for, or else one that it has claimed.
    pub fn task_of(&self, agent: &Agent) -> Option<&Task> {
        let mut claimed = self.teams.iter().flat_map(|team| &team.in_progress);
        match &agent.task {
            Some(id) => claimed.find(|task| task.id == *id),
            None => claimed.find(|task| task.owner.as_ref() == Some(&agent.name)),
        }
    }

    /// The agents that are not also listed as decks.
    pub fn agents_without_a_deck(&self) -> impl Iterator<Item = &Agent> {
        let is_a_deck = |id| self.decks.iter().any(|deck| deck.session_id.as_ref() == Some(id));
        self.agents.iter().filter(move |agent| !is_a_deck(&agent.session_id))
    }
}

pub(super) fn if_another(host: Option<&str>) -> Option<String> {
    host.filter(|host| *host != liveness::host_name()).map(str::to_owned)
}

pub(super) fn if_present(file: &Path) -> Option<String> {
    file.exists().then(|| file.display().to_string())
}

pub(super) fn age(since: Option<SystemTime>, now: SystemTime) -> Option<u64> {
    Some(now.duration_since(since?).unwrap_or_default().as_secs())
}
