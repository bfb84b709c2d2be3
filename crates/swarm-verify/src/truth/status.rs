use std::fmt;

use serde::Serialize;
use state_file::Name;

use super::verdict;
use crate::{Problem, State, Warning, Worker};

/// Which workers decide the outcome, and what they must show.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Criteria {
    /// These workers. With none, those on the roster; with no roster, all that have signalled.
    pub names: Vec<Name>,
    /// There must be at least this many.
    pub expected: Option<usize>,
    /// A success that cannot be verified is [`State::Invalid`].
    pub strict: bool,
    /// An empty output is fine.
    pub allow_empty: bool,
}

/// What is true of a session.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Whether there is a worker, all are done, and there are as many as expected.
    pub complete: bool,
    /// How many are in each state.
    pub counts: Counts,
    /// How many workers short of [`Criteria::expected`] the session is.
    pub shortfall: usize,
    /// How many other workers have a signal in `.signals`, and play no part.
    pub ignored: usize,
    /// The workers that decide the outcome, in order of name.
    pub workers: Vec<Worker>,
    /// What is amiss with their signals.
    pub warnings: Vec<Warning>,
}

/// How many workers are in each [`State`]. It displays as `14 done, 2 failed`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each field is a state")]
pub struct Counts {
    pub done: usize,
    pub failed: usize,
    pub invalid: usize,
    pub running: usize,
    pub dead: usize,
    pub missing: usize,
}

impl Criteria {
    /// Sets [`names`](field@Self::names).
    #[must_use]
    pub fn names(self, names: impl IntoIterator<Item = Name>) -> Self {
        Self { names: names.into_iter().collect(), ..self }
    }

    /// Sets [`expected`](field@Self::expected).
    #[must_use]
    pub fn expected(self, workers: impl Into<Option<usize>>) -> Self {
        Self { expected: workers.into(), ..self }
    }

    /// Sets [`strict`](field@Self::strict).
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// Sets [`allow_empty`](field@Self::allow_empty).
    #[must_use]
    pub fn allow_empty(self, allow_empty: bool) -> Self {
        Self { allow_empty, ..self }
    }
}

impl Status {
    /// The verdict in one line, such as `incomplete: 3 done, 1 failed`.
    pub fn verdict(&self) -> String {
        verdict::last_line(self)
    }

    /// The workers that are not done, grouped by reason, in the order of their states.
    pub fn problems(&self) -> Vec<Problem<'_>> {
        verdict::problems(self)
    }

    /// Who a wait is still waiting for, such as `api, db and 2 unnamed`.
    pub fn outstanding(&self) -> String {
        verdict::outstanding(self)
    }

    /// The workers that have no signal and no live process.
    pub fn missing(&self) -> impl Iterator<Item = &Name> {
        let gone = self.workers.iter().filter(|w| matches!(w.state, State::Missing | State::Dead));
        gone.map(|worker| &worker.name)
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
    /// All workers.
    pub fn total(&self) -> usize {
        self.done + self.bad() + self.running + self.missing
    }

    /// Those that failed, are invalid or are dead.
    pub fn bad(&self) -> usize {
        self.failed + self.invalid + self.dead
    }

    /// The count of one state.
    pub fn of(&mut self, state: State) -> &mut usize {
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
