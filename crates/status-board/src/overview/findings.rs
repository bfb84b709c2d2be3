//! The problems that the parts of an overview show.

use agent_formats::{Reason as AgentReason, State as AgentState};
use job_slot::Concern;
use swarm_verify::State;

use super::parts::{Deck, Dispatch, Overview, Swarm, Team};
use crate::agents::Agent;
use crate::pane::Pane;
use crate::problem::{Fix, Problem, ProblemKind};

/// How many workers in one state a problem names.
const MAX_NAMES: usize = 5;

pub(super) fn problems_in(overview: &Overview) -> Vec<Problem> {
    let mut problems = Vec::new();
    problems.extend(overview.decks.iter().filter_map(of_deck));
    problems.extend(overview.agents_without_a_deck().filter_map(of_agent));
    problems.extend(overview.agents.iter().filter_map(undelivered_mail));
    problems.extend(overview.swarms.iter().filter_map(of_swarm));
    problems.extend(overview.teams.iter().filter_map(of_team));
    problems.extend(overview.dispatches.iter().filter_map(of_dispatch));
    problems
}

/// Why the running job that is called `job` does not move.
pub(super) fn of_concern(job: &str, concern: &Concern, log: Option<String>) -> Problem {
    let (kind, sentence) = match concern {
        // One limit holds many jobs back, and is one problem.
        Concern::Limited(sentence) => {
            return Problem::new(ProblemKind::UsageLimit, format_args!("work {sentence}"));
        }
        Concern::Silent(sentence) => (ProblemKind::AgentStalled, sentence),
        Concern::Landing(sentence) => (ProblemKind::LandingWaits, sentence),
    };
    Problem::new(kind, format_args!("{job}: {sentence}")).about(job).logged_in(log)
}

fn of_deck(deck: &Deck) -> Option<Problem> {
    let kind = kind_of(deck.state, deck.stalled)?;
    let text = condition(&format!("deck {}", deck.name), kind, deck.state, deck.reason);
    Some(Problem::new(kind, text).detail(deck.detail.clone()).in_pane(deck.pane.clone()))
}

/// That an agent has gone is no problem in itself: what it leaves behind is.
fn of_agent(agent: &Agent) -> Option<Problem> {
    // If a task's agent is silent, its worker says so.
    let is_stalled = agent.stalled && agent.task.is_none();
    let kind = kind_of(agent.state, is_stalled).filter(|_| agent.state != AgentState::Gone)?;
    let text = condition(&format!("agent {}", agent.name), kind, agent.state, agent.reason);
    Some(Problem::new(kind, text).detail(agent.detail.clone()).in_pane(Pane::of_agent(agent)))
}

fn of_dispatch(dispatch: &Dispatch) -> Option<Problem> {
    let Dispatch { name, pid, alive: false, .. } = dispatch else { return None };
    let problem =
        Problem::new(ProblemKind::DeadDispatch, format!("dispatch {name} (pid {pid}) has died"));
    Some(problem.remedy("remove its progress files").fixed_by(Fix::ForgetDeadDispatches))
}

fn kind_of(state: AgentState, stalled: bool) -> Option<ProblemKind> {
    match state {
        AgentState::NeedsAttention => Some(ProblemKind::AgentWaiting),
        AgentState::Error => Some(ProblemKind::AgentFailed),
        AgentState::Gone => Some(ProblemKind::AgentGone),
        _ => stalled.then_some(ProblemKind::AgentStalled),
    }
}

fn condition(
    who: &str,
    kind: ProblemKind,
    state: AgentState,
    reason: Option<AgentReason>,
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
    let problem = Problem::new(ProblemKind::Undelivered, text).detail(agent.undelivered.clone()?);
    Some(match agent.state {
        AgentState::Gone => {
            problem.remedy(format!("resume it, or sidewire inbox read --as {}", agent.name))
        }
        _ => problem.in_pane(Pane::of_agent(agent)),
    })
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
    let mut problem = Problem::new(ProblemKind::BadWorkers, text).about(&swarm.dir);
    problem.swarm = Some(swarm.dir.clone());
    Some(problem)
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
