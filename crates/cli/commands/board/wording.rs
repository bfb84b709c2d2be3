//! What `status` and `top` say alike.

use std::time::Duration;

use status_board::overview::{AgentState, Team, Worker, WorkerState};
use status_board::{Agent, Overview, Problem};

use crate::frame::roughly;

pub(super) const HOW_TO_START: [&str; 4] = [
    "Nothing is in use here yet. To start, try one of these, or sidewire --help:",
    "  sidewire init",
    "  swarm-verify map tmp/swarm/s1 w1 --stdout '{name}.md' -- echo ok",
    "  sidewire signal emit message hello --as a1",
];

/// The order in which agents are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    Stuck,
    Working,
    Idle,
    Gone,
}

impl Urgency {
    pub(super) fn of(state: AgentState, stalled: bool) -> Self {
        match state {
            AgentState::NeedsAttention | AgentState::Error => Self::Stuck,
            _ if stalled => Self::Stuck,
            AgentState::Working => Self::Working,
            AgentState::Gone => Self::Gone,
            _ => Self::Idle,
        }
    }
}

pub(super) fn age(seconds: impl Into<Option<u64>>) -> String {
    seconds.into().map(|seconds| roughly(Duration::from_secs(seconds))).unwrap_or_default()
}

/// As ` (3m ago)`, or nothing.
pub(super) fn ago(seconds: impl Into<Option<u64>>) -> String {
    seconds.into().map(|seconds| format!(" ({} ago)", age(seconds))).unwrap_or_default()
}

pub(super) fn agent_state(state: AgentState, stalled: bool) -> String {
    if stalled { "stalled".to_owned() } else { state.to_string() }
}

/// As ` in shop-fix on HOST`: its worktree if that is known, and its host if that is another.
pub(super) fn whereabouts(agent: &Agent) -> String {
    let worktree = agent.worktree.as_deref().and_then(|dir| dir.file_name());
    let worktree = worktree.map(|name| format!(" in {}", name.display())).unwrap_or_default();
    worktree + &on_host(agent.host.as_ref())
}

/// As `, task ID`, or nothing.
pub(super) fn on_task(agent: &Agent, overview: &Overview) -> String {
    overview.task_of(agent).map(|task| format!(", task {}", task.id)).unwrap_or_default()
}

/// As ` on HOST`, or nothing.
pub(super) fn on_host(host: Option<&String>) -> String {
    host.map(|host| format!(" on {host}")).unwrap_or_default()
}

/// The workers whose errors are shown under a swarm's problem.
pub(super) fn worst_workers<'a>(
    problem: &'a Problem,
    overview: &'a Overview,
) -> impl Iterator<Item = &'a Worker> {
    let swarm = overview.swarms.iter().filter(|swarm| problem.swarm.as_ref() == Some(&swarm.dir));
    let is_bad = |it: &&Worker| !matches!(it.state, WorkerState::Running | WorkerState::Missing);
    swarm.flat_map(|swarm| &swarm.workers).filter(is_bad).take(3)
}

pub(super) fn reservations(overview: &Overview) -> Vec<String> {
    overview.reservations.iter().map(ToString::to_string).collect()
}

pub(super) fn tasks(team: &Team) -> String {
    let open = [
        (team.failed, "failed"),
        (team.in_progress.len(), "claimed"),
        (team.ready, "ready"),
        (team.blocked, "blocked"),
    ];
    let open =
        open.iter().filter(|(count, _)| *count > 0).map(|(n, state)| format!(", {n} {state}"));
    format!("{} completed{}", team.completed, open.collect::<String>())
}

/// The parts that are neither agents nor progress: a list of lines for each.
pub(super) fn notes(overview: &Overview) -> [Vec<String>; 5] {
    let alerts = Some(overview.undelivered_alerts).filter(|count| *count > 0);
    let alerts = alerts.map(|count| format!("alerts: {count} undelivered"));
    let mail = overview.teams.iter().flat_map(|team| {
        team.unread.iter().map(|(member, n)| format!("mail {}/{member}: {n} unread", team.name))
    });
    let held = overview.mutexes.iter().filter(|mutex| !mutex.abandoned);
    let held = held.map(|mutex| format!("mutex {}: held by {}", mutex.name, mutex.holder));
    let phases =
        overview.phases.iter().map(|p| format!("phase {}: {}{}", p.bead, p.phase, ago(p.age_secs)));
    let checkpoint = overview.checkpoint.iter().map(|at| {
        let step = at.completed_steps.last().map(|step| format!(", after {step}"));
        format!("checkpoint {}: {}{}", at.bead, at.phase, step.unwrap_or_default())
    });
    [
        alerts.into_iter().collect(),
        mail.collect(),
        held.collect(),
        phases.collect(),
        checkpoint.collect(),
    ]
}
