//! Which of the things in an overview need someone.

use swarm_verify::State;

use super::{Deck, Dispatch, Overview, Swarm};

/// How many workers in one state a problem names.
const MAX_NAMES: usize = 5;

impl Overview {
    /// Those who are waiting for a person come first.
    pub(super) fn troubles(&self) -> Vec<String> {
        let decks = self.decks.iter().filter(|deck| deck.needs_someone()).map(deck_trouble);
        let swarms = self.swarms.iter().filter(|swarm| swarm.counts.bad() > 0).map(swarm_trouble);
        let stuck =
            self.teams.iter().filter(|t| t.blocked > 0 && t.ready + t.in_progress.len() == 0);
        let stuck = stuck.map(|team| {
            format!("team {}: every task that is left is blocked; see sidewire doctor", team.name)
        });
        let mutexes = (self.mutexes.iter().filter(|mutex| mutex.verdict.is_abandoned()))
            .map(|mutex| format!("mutex {} was abandoned by {}", mutex.name, mutex.holder));
        let dispatches =
            (self.dispatches.iter().filter(|dispatch| !dispatch.alive)).map(Dispatch::death);
        decks.chain(swarms).chain(stuck).chain(mutexes).chain(dispatches).collect()
    }
}

impl Dispatch {
    pub(crate) fn death(&self) -> String {
        format!("dispatch {} (pid {}) has died", self.name, self.pid)
    }
}

fn deck_trouble(deck: &Deck) -> String {
    let name = &deck.name;
    match deck.reason {
        _ if deck.stalled => format!("deck {name} has stalled, perhaps at a permission prompt"),
        Some(reason) => format!("deck {name}: {} ({reason})", deck.state),
        None => format!("deck {name}: {}", deck.state),
    }
}

fn swarm_trouble(swarm: &Swarm) -> String {
    let group = |state| {
        let mut workers = swarm.workers.iter().filter(|worker| worker.state == state);
        let names: Vec<_> = workers.by_ref().take(MAX_NAMES).map(|w| w.name.as_str()).collect();
        let more = Some(workers.count()).filter(|more| *more > 0);
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        (!names.is_empty()).then(|| format!("{}{more} {state}", names.join(", ")))
    };
    let groups: Vec<_> =
        [State::Failed, State::Invalid, State::Dead].into_iter().filter_map(group).collect();
    format!("swarm {}: {}", swarm.dir, groups.join("; "))
}
