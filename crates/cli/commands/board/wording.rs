//! What `status` and `top` say alike.

use std::time::Duration;

use status_board::overview::{Deck, Overview, Team};

use crate::frame::roughly;

pub(super) const HOW_TO_START: [&str; 4] = [
    "Nothing is in use here yet. To start, try one of these, or sidewire --help:",
    "  swarm-verify run tmp/swarm/s1 w1 --path w1.md -- sh -c 'echo ok > w1.md'",
    "  sidewire team create demo --as lead",
    "  sidewire signal emit message hello --agent a1",
];

pub(super) fn age(seconds: impl Into<Option<u64>>) -> String {
    seconds.into().map(|seconds| roughly(Duration::from_secs(seconds))).unwrap_or_default()
}

/// As ` (3m ago)`, or nothing.
pub(super) fn ago(seconds: impl Into<Option<u64>>) -> String {
    seconds.into().map(|seconds| format!(" ({} ago)", age(seconds))).unwrap_or_default()
}

pub(super) fn deck_state(deck: &Deck) -> String {
    if deck.stalled { "stalled".to_owned() } else { deck.state.to_string() }
}

pub(super) fn tasks(team: &Team) -> String {
    let open =
        [(team.in_progress.len(), "claimed"), (team.ready, "ready"), (team.blocked, "blocked")];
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
    let held = overview.mutexes.iter().filter(|mutex| !mutex.verdict.is_abandoned());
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
