//! What needs someone, and how urgently.

use std::fmt;

use serde::Serialize;
use swarm_verify::State;

use super::{Agent, Deck, DeckState, Dispatch, Overview, Pane, Swarm, Team};

/// How many workers in one state a problem names.
const MAX_NAMES: usize = 5;

/// Something that will not come right by itself. It displays as one line, without the remedy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// What kind of problem it is.
    pub kind: ProblemKind,
    /// What is wrong, and with whom.
    pub text: String,
    /// An agent's question or error, or the tool that awaits permission.
    pub detail: Option<String>,
    /// What to do, if that is not simply to go to the pane.
    pub remedy: Option<String>,
    /// Where the agent is.
    pub pane: Option<Pane>,
    /// The log of the task.
    pub log: Option<String>,
    /// The [`Swarm::dir`] of the swarm.
    pub swarm: Option<String>,
}

/// The kinds of [`Problem`], most urgent first. They serialise in kebab case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ProblemKind {
    /// An agent waits for a permission, an answer or the approval of a plan.
    AgentWaiting,
    /// A question that was sent by mail has no reply yet.
    OpenQuestion,
    /// An agent's turn has failed or is being retried, or its report says that the work failed.
    AgentFailed,
    /// An agent that was being followed has been killed.
    AgentGone,
    /// An agent is working, and has long been silent.
    AgentStalled,
    /// Mail or an alert cannot reach its agent as things are.
    Undelivered,
    /// A task has failed.
    FailedTask,
    /// A task is claimed by an agent or a process that has gone.
    OwnerGone,
    /// Some of a swarm's workers are failed, invalid or dead.
    BadWorkers,
    /// Every task that is left is blocked.
    StuckBoard,
    /// A store's lock could not be had in time.
    LockHeld,
    /// A mutex's holder has gone.
    DeadLock,
    /// A dispatch's process has gone.
    DeadDispatch,
    /// A file cannot be read.
    UnreadableFile,
}

impl Problem {
    pub(super) fn new(kind: ProblemKind, text: impl ToString) -> Self {
        let text = text.to_string();
        Self { kind, text, detail: None, remedy: None, pane: None, log: None, swarm: None }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        if let Some(pane) = &self.pane {
            write!(f, " in pane {}", pane.id)?;
        }
        self.detail.iter().try_for_each(|detail| write!(f, ": {detail}"))
    }
}

impl Dispatch {
    pub(crate) fn death(&self) -> String {
        format!("dispatch {} (pid {}) has died", self.name, self.pid)
    }
}

/// The problems that the parts of an overview show. The stores report the others themselves.
pub(super) fn find(overview: &Overview) -> Vec<Problem> {
    let mut problems = Vec::new();
    problems.extend(overview.decks.iter().filter_map(of_deck));
    problems.extend(overview.agents_without_a_deck().filter_map(of_agent));
    problems.extend(overview.agents.iter().filter_map(undelivered_mail));
    problems.extend(overview.swarms.iter().filter_map(of_swarm));
    problems.extend(overview.teams.iter().filter_map(of_team));
    for mutex in overview.mutexes.iter().filter(|mutex| mutex.abandoned) {
        let text = format!("mutex {} was abandoned by {}", mutex.name, mutex.holder);
        problems.push(Problem::new(ProblemKind::DeadLock, text));
    }
    let dead = overview.dispatches.iter().filter(|dispatch| !dispatch.alive);
    problems.extend(dead.map(|dispatch| Problem::new(ProblemKind::DeadDispatch, dispatch.death())));
    problems
}

fn of_deck(deck: &Deck) -> Option<Problem> {
    let kind = kind_of(deck.state, deck.stalled)?;
    let text = condition(&format!("deck {}", deck.name), kind, deck.state, deck.reason);
    let (detail, pane) = (deck.detail.clone(), deck.pane.clone());
    Some(Problem { detail, pane, ..Problem::new(kind, text) })
}

/// That an agent has gone is no problem in itself: what it leaves behind is.
fn of_agent(agent: &Agent) -> Option<Problem> {
    let kind = kind_of(agent.state, agent.stalled).filter(|_| agent.state != DeckState::Gone)?;
    let text = condition(&format!("agent {}", agent.name), kind, agent.state, agent.reason);
    let (detail, pane) = (agent.detail.clone(), Pane::of_agent(agent));
    Some(Problem { detail, pane, ..Problem::new(kind, text) })
}

fn kind_of(state: DeckState, stalled: bool) -> Option<ProblemKind> {
    match state {
        DeckState::NeedsAttention => Some(ProblemKind::AgentWaiting),
        DeckState::Error => Some(ProblemKind::AgentFailed),
        DeckState::Gone => Some(ProblemKind::AgentGone),
        _ => stalled.then_some(ProblemKind::AgentStalled),
    }
}

fn condition(
    who: &str,
    kind: ProblemKind,
    state: DeckState,
    reason: Option<super::DeckReason>,
) -> String {
    match (kind, reason) {
        (ProblemKind::AgentStalled, _) => {
            format!("{who} has stalled, perhaps at a permission prompt")
        }
        (_, Some(reason)) => format!("{who}: {state} ({reason})"),
        (_, None) => format!("{who}: {state}"),
    }
}

fn undelivered_mail(agent: &Agent) -> Option<Problem> {
    let text = format!("mail waits for agent {}", agent.name);
    let detail = Some(agent.undelivered.clone()?);
    let pane = Pane::of_agent(agent);
    let has_gone = agent.state == DeckState::Gone;
    let remedy = has_gone.then(|| format!("resume it, or sidewire inbox read --as {}", agent.name));
    Some(Problem { detail, pane, remedy, ..Problem::new(ProblemKind::Undelivered, text) })
}

fn of_swarm(swarm: &Swarm) -> Option<Problem> {
    let mut groups = Vec::new();
    for state in [State::Failed, State::Invalid, State::Dead] {
        let mut workers = swarm.workers.iter().filter(|worker| worker.state == state);
        let names: Vec<_> = workers.by_ref().take(MAX_NAMES).map(|it| it.name.as_str()).collect();
        match (names.join(", "), workers.count()) {
            (names, _) if names.is_empty() => {}
            (names, 0) => groups.push(format!("{names} {state}")),
            (names, more) => groups.push(format!("{names} and {more} more {state}")),
        }
    }
    if groups.is_empty() {
        return None;
    }
    let text = format!("swarm {}: {}", swarm.dir, groups.join("; "));
    Some(Problem { swarm: Some(swarm.dir.clone()), ..Problem::new(ProblemKind::BadWorkers, text) })
}

/// A failed task is reported with what it blocks, so this is for the boards that have none.
fn of_team(team: &Team) -> Option<Problem> {
    let is_stuck = team.blocked > 0 && team.ready + team.in_progress.len() + team.failed == 0;
    is_stuck.then(|| {
        let name = &team.name;
        let text = format!("team {name}: every task that is left is blocked; see sidewire doctor");
        Problem::new(ProblemKind::StuckBoard, text)
    })
}
