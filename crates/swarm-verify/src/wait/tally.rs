use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant, SystemTime};

use state_file::Name;

use crate::{Counts, State, Worker};

/// How long a signal that looks unfinished is given to be finished.
const SETTLE: Duration = Duration::from_secs(1);

/// The workers' states during a wait. Changing one worker does not recount the others.
#[derive(Default)]
pub(super) struct Tally {
    states: BTreeMap<Name, State>,
    pub(super) counts: Counts,
    pub(super) running: BTreeSet<Name>,
    /// Those taken for missing until a time, as their signal may still be being typed.
    settling: BTreeMap<Name, Instant>,
    /// For each signal that looked unfinished: when it was modified, and when it has had its time.
    unfinished: BTreeMap<Name, (Option<SystemTime>, Instant)>,
    /// Whether a signal's age is taken from its file's time. Otherwise it is counted from when it
    /// was first seen, which holds even if the file system's clock is not ours.
    pub(super) trusts_file_times: bool,
}

impl Tally {
    /// Starts again from a full look at the swarm.
    pub(super) fn reset(&mut self, workers: &[Worker]) {
        let unfinished = std::mem::take(&mut self.unfinished);
        *self = Self { unfinished, trusts_file_times: self.trusts_file_times, ..Self::default() };
        workers.iter().for_each(|worker| self.set(worker));
    }

    pub(super) fn set(&mut self, worker: &Worker) {
        let name = &worker.name;
        self.remove(name);
        let mut state = worker.state;
        if let Some(settled) = self.settles_at(worker).filter(|at| *at > Instant::now()) {
            self.settling.insert(name.clone(), settled);
            state = State::Missing;
        }
        if state == State::Running {
            self.running.insert(name.clone());
        }
        self.states.insert(name.clone(), state);
        *self.counts.in_state(state) += 1;
    }

    pub(super) fn remove(&mut self, name: &Name) {
        if let Some(old) = self.states.remove(name) {
            *self.counts.in_state(old) -= 1;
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

    fn settles_at(&mut self, worker: &Worker) -> Option<Instant> {
        if !worker.looks_unfinished {
            return None;
        }
        if let Some((modified, at)) = self.unfinished.get(&worker.name)
            && *modified == worker.since
        {
            return Some(*at);
        }
        let modified = worker.since.filter(|_| self.trusts_file_times);
        let age = modified.and_then(|at| at.elapsed().ok()).unwrap_or_default();
        let at = Instant::now() + SETTLE.saturating_sub(age);
        self.unfinished.insert(worker.name.clone(), (worker.since, at));
        Some(at)
    }
}
