use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant, SystemTime};

use state_file::Name;

use crate::{Counts, State, Worker};

/// How long a signal that looks unfinished is given to be finished.
const SETTLE: Duration = Duration::from_secs(1);

/// The workers' states during a wait. One changes at the cost of one, not of all.
#[derive(Default)]
pub(super) struct Tally {
    states: BTreeMap<Name, State>,
    pub(super) counts: Counts,
    pub(super) running: BTreeSet<Name>,
    /// Those taken for missing until a time, as their signal may still be being typed.
    settling: BTreeMap<Name, Instant>,
}

impl Tally {
    pub(super) fn set(&mut self, worker: &Worker, now: SystemTime) {
        let Worker { name, .. } = worker;
        self.remove(name);
        // The file's clock may be a little ahead of ours.
        let age = |at| now.duration_since(at).unwrap_or_else(|ahead| ahead.duration());
        let unfinished_since = worker.since.filter(|_| worker.looks_unfinished);
        let state = match unfinished_since.and_then(|at| SETTLE.checked_sub(age(at))) {
            Some(left) => {
                self.settling.insert(name.clone(), Instant::now() + left);
                State::Missing
            }
            None => worker.state,
        };
        self.running.extend((state == State::Running).then(|| name.clone()));
        self.states.insert(name.clone(), state);
        *self.counts.of(state) += 1;
    }

    pub(super) fn remove(&mut self, name: &Name) {
        if let Some(old) = self.states.remove(name) {
            *self.counts.of(old) -= 1;
            self.running.remove(name);
            self.settling.remove(name);
        }
    }

    pub(super) fn next_settled(&self) -> Option<Instant> {
        self.settling.values().min().copied()
    }

    pub(super) fn settled(&self, now: Instant) -> impl Iterator<Item = &Name> {
        self.settling.iter().filter(move |(_, at)| **at <= now).map(|(name, _)| name)
    }
}
