//! A swarm's workers, in the forms that agentic-config's `verify.py` and `check-signals.py` print.

use std::fmt;

use serde::{Serialize, Serializer};
use state_file::{Name, printable};

use super::{Counts, State, Worker};
use crate::Warning;

/// Every worker of a swarm. It displays and serialises as `swarm-verify summary` prints it.
#[derive(Debug, Default)]
pub struct Summary {
    /// In order of file name.
    workers: Vec<Worker>,
    warnings: Vec<Warning>,
}

/// A worker whose signal is no success. It displays as `auth.fail: rate limit`.
#[derive(Clone, Debug, Serialize)]
pub struct Failure<'a> {
    /// The worker.
    pub name: &'a Name,
    /// The name of its signal file.
    pub file: String,
    /// Its whole error, or why it is invalid.
    pub error: Option<&'a str>,
    #[serde(skip)]
    line: &'a str,
}

/// Whether enough workers are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// Enough have ended, and all are done.
    Complete,
    /// Enough have ended, and some badly.
    Partial,
    /// Too few have ended, or one is still running or missing.
    Incomplete,
}

impl Summary {
    pub(super) fn new(mut workers: Vec<Worker>, warnings: Vec<Warning>) -> Self {
        fn file_name(worker: &Worker) -> impl Iterator<Item = u8> {
            worker.name.as_str().bytes().chain(worker.signal_ending().bytes())
        }
        // They are in order of name, but `w1-b.done` comes before `w1.done`.
        workers.sort_unstable_by(|a, b| file_name(a).cmp(file_name(b)));
        Self { workers, warnings }
    }

    /// How many workers are in each state.
    pub fn counts(&self) -> Counts {
        Counts::of(&self.workers)
    }

    /// The workers that are [done](State::Done), in order of file name.
    pub fn completed(&self) -> impl Iterator<Item = &Worker> {
        self.in_state(State::Done)
    }

    /// The workers that [failed](State::Failed).
    pub fn failures(&self) -> impl Iterator<Item = Failure<'_>> {
        self.in_state(State::Failed).map(|worker| Failure::new(worker, worker.error.as_deref()))
    }

    /// The workers that are [invalid](State::Invalid).
    pub fn invalid(&self) -> impl Iterator<Item = Failure<'_>> {
        self.in_state(State::Invalid).map(|worker| Failure::new(worker, worker.reason.as_deref()))
    }

    /// The workers that have no signal and no live process.
    pub fn missing(&self) -> impl Iterator<Item = &Name> {
        self.workers.iter().filter(|worker| worker.state.is_absent()).map(|worker| &worker.name)
    }

    /// The outputs of the completed workers that gave one.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.completed().filter_map(|worker| worker.path.as_deref())
    }

    /// The sum of the completed workers' sizes.
    pub fn total_size(&self) -> u64 {
        self.completed().filter_map(|worker| worker.size).fold(0, u64::saturating_add)
    }

    /// Compares the workers with the number that there should be.
    pub fn check(&self, expected: usize) -> Check {
        let counts = self.counts();
        if counts.ended() < expected.max(counts.total()) {
            Check::Incomplete
        } else if counts.bad() > 0 {
            Check::Partial
        } else {
            Check::Complete
        }
    }

    /// What is amiss, and has not changed any worker's state.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn in_state(&self, state: State) -> impl Iterator<Item = &Worker> {
        self.workers.iter().filter(move |worker| worker.state == state)
    }
}

impl<'a> Failure<'a> {
    fn new(worker: &'a Worker, error: Option<&'a str>) -> Self {
        let file = [worker.name.as_str(), worker.signal_ending()].concat();
        Self { name: &worker.name, file, error, line: worker.reason.as_deref().unwrap_or_default() }
    }
}

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            completed: usize,
            failed: usize,
            total_size: u64,
            paths: Vec<&'a str>,
            failures: Vec<Failure<'a>>,
            invalid: Vec<Failure<'a>>,
            missing: Vec<&'a Name>,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            warnings: &'a [Warning],
        }
        let counts = self.counts();
        let json = Json {
            completed: counts.done,
            failed: counts.failed,
            total_size: self.total_size(),
            paths: self.paths().collect(),
            failures: self.failures().collect(),
            invalid: self.invalid().collect(),
            missing: self.missing().collect(),
            warnings: &self.warnings,
        };
        json.serialize(serializer)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.counts();
        writeln!(f, "completed: {}\nfailed: {}", counts.done, counts.failed)?;
        writeln!(f, "total_size: {}\npaths: {}", self.total_size(), self.paths().count())?;
        write_block(f, "failures", self.failures())?;
        write_block(f, "invalid", self.invalid())?;
        write_block(f, "missing", self.missing())
    }
}

impl fmt::Display for Failure<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.file, printable(self.line))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Complete => "complete",
            Self::Partial => "partial",
            Self::Incomplete => "incomplete",
        })
    }
}

/// A heading and its items, or nothing if there are none.
fn write_block(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    items: impl Iterator<Item = impl fmt::Display>,
) -> fmt::Result {
    let mut items = items.peekable();
    if items.peek().is_some() {
        writeln!(f, "{heading}:")?;
    }
    items.try_for_each(|item| writeln!(f, "  - {item}"))
}
