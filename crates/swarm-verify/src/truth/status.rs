use std::fmt;

use serde::Serialize;
use state_file::Name;

use super::problems::{Problem, group, list_names};
use super::{State, Worker};
use crate::Warning;

/// What is true of a swarm.
#[derive(Clone, Debug, Serialize)]
pub struct Status {
    /// Whether there is a worker, all are done, and there are as many as expected.
    pub complete: bool,
    /// How many are in each state.
    pub counts: Counts,
    /// How many workers short of [the expected number](crate::Criteria::expected) the swarm is.
    pub shortfall: usize,
    /// How many other workers have a signal, and play no part.
    pub ignored: usize,
    /// The workers that decide the outcome, in order of name.
    pub workers: Vec<Worker>,
    /// What is amiss with their signals.
    pub warnings: Vec<Warning>,
}

/// How many workers are in each [`State`]. It displays as `14 done, 2 failed`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "each field is a state")]
pub struct Counts {
    pub done: usize,
    pub failed: usize,
    pub invalid: usize,
    pub running: usize,
    pub dead: usize,
    pub missing: usize,
}

impl Status {
    pub(super) fn new(
        workers: Vec<Worker>,
        warnings: Vec<Warning>,
        ignored: usize,
        expected: Option<usize>,
    ) -> Self {
        let counts = Counts::of(&workers);
        let shortfall = expected.unwrap_or(0).saturating_sub(workers.len());
        let complete = counts.done > 0 && counts.done == workers.len() && shortfall == 0;
        Self { complete, counts, shortfall, ignored, workers, warnings }
    }

    /// The verdict in one line, such as `incomplete: 3 done, 1 failed`.
    pub fn verdict(&self) -> String {
        let Self { counts, shortfall, ignored, .. } = self;
        let verdict = match shortfall {
            _ if self.complete => format!("complete: {counts}"),
            0 if self.workers.is_empty() => "incomplete: no workers (is this the swarm?)".into(),
            0 => format!("incomplete: {counts}"),
            _ => format!("incomplete: {counts}, {shortfall} more expected"),
        };
        match ignored {
            0 => verdict,
            _ => format!("{verdict} (not awaited: {ignored} more with a signal file)"),
        }
    }

    /// The workers that are not done, grouped by reason, in the order of their states.
    pub fn problems(&self) -> Vec<Problem<'_>> {
        group(&self.workers)
    }

    /// Who a wait is still waiting for, such as `api, db and 2 unnamed`.
    pub fn outstanding(&self) -> String {
        let open = self.workers.iter().filter(|worker| !worker.state.is_final());
        let named = list_names(&open.map(|worker| &worker.name).collect::<Vec<_>>(), false);
        match self.shortfall {
            0 => named,
            more if named.is_empty() => format!("{more} more"),
            more => format!("{named} and {more} unnamed"),
        }
    }

    /// The workers that have no signal and no live process.
    pub fn missing(&self) -> impl Iterator<Item = &Name> {
        self.workers.iter().filter(|worker| worker.state.is_absent()).map(|worker| &worker.name)
    }
}

/// Its problems in short form, a line each and at most 20 for a state, and then its verdict.
impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MAX_LINES: usize = 20;
        for alike in self.problems().chunk_by(|a, b| a.state == b.state) {
            for problem in alike.iter().take(MAX_LINES) {
                writeln!(f, "{}", state_file::printable(&problem.line(false)))?;
            }
            if alike.len() > MAX_LINES {
                writeln!(f, "… and {} more", alike.len() - MAX_LINES)?;
            }
        }
        f.write_str(&self.verdict())
    }
}

impl Counts {
    pub(super) fn of(workers: &[Worker]) -> Self {
        let mut counts = Self::default();
        workers.iter().for_each(|worker| *counts.in_state(worker.state) += 1);
        counts
    }

    /// Those that have ended, well or badly.
    pub fn ended(&self) -> usize {
        self.done + self.bad()
    }

    /// All workers.
    pub fn total(&self) -> usize {
        self.ended() + self.running + self.missing
    }

    /// Those that failed, are invalid or are dead.
    pub fn bad(&self) -> usize {
        self.failed + self.invalid + self.dead
    }

    /// The count of one state.
    pub fn in_state(&mut self, state: State) -> &mut usize {
        match state {
            State::Done => &mut self.done,
            State::Failed => &mut self.failed,
            State::Invalid => &mut self.invalid,
            State::Dead => &mut self.dead,
            State::Running => &mut self.running,
            State::Missing => &mut self.missing,
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use State::{Dead, Failed, Invalid, Missing, Running};
        write!(f, "{} done", self.done)?;
        let others = [
            (self.failed, Failed),
            (self.invalid, Invalid),
            (self.dead, Dead),
            (self.running, Running),
            (self.missing, Missing),
        ];
        for (count, state) in others {
            if count > 0 {
                write!(f, ", {count} {state}")?;
            }
        }
        Ok(())
    }
}
