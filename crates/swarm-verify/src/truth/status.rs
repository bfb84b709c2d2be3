use std::collections::{BTreeSet, HashMap};
use std::fmt;

use serde::Serialize;
use state_file::Name;

use crate::claims::{Listing, Places, map_in_parallel};
use crate::{Error, Session, State, Warning, Worker};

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

/// A status, and what a wait needs to keep it current.
pub(super) struct Survey {
    pub(super) status: Status,
    pub(super) places: Places,
    /// Empty if every worker counts.
    pub(super) awaited: BTreeSet<Name>,
}

impl Session {
    /// Checks the workers' claims against the disk. An output is only ever `stat`ed.
    pub fn status(&self, criteria: &Criteria) -> Result<Status, Error> {
        Ok(self.survey(criteria)?.status)
    }

    pub(super) fn survey(&self, criteria: &Criteria) -> Result<Survey, Error> {
        let mut warnings = Vec::new();
        let awaited = match criteria.names.as_slice() {
            [] => self.read_roster(&mut warnings)?,
            names => {
                names.iter().map(|n| Name::parse_visible(n.as_str())).collect::<Result<_, _>>()?
            }
        };
        let Listing { places, mut signalled, wrapped } = self.list(&mut warnings)?;
        let is_other = |(name, _): &mut (Name, _)| !awaited.is_empty() && !awaited.contains(name);
        let others = signalled.extract_if(.., is_other);
        let ignored = others.filter(|(_, listed)| listed.contains(&true)).count();

        let mut workers = map_in_parallel(&signalled, |(name, listed)| {
            let claim = || self.claim(name, *listed, &places, !awaited.is_empty());
            Some(self.verify((!wrapped.contains(name)).then(claim)??, criteria))
        });
        // The listing is not to be trusted for the rest: they may be starting or ending just now.
        let is_known = |name: &&Name| workers.binary_search_by(|w| w.name.cmp(name)).is_ok();
        let rest = if awaited.is_empty() { &wrapped } else { &awaited };
        let rest: Vec<_> = rest.iter().filter(|name| !is_known(name)).collect();
        for observed in map_in_parallel(&rest, |name| Some(self.observe(name, &places, criteria))) {
            workers.push(observed?);
        }
        workers.sort_unstable_by(|a, b| a.name.cmp(&b.name));

        workers.iter_mut().for_each(|worker| warnings.append(&mut worker.warnings));
        warnings.extend(shared_outputs(&workers));
        let mut counts = Counts::default();
        workers.iter().for_each(|worker| *counts.of(worker.state) += 1);
        let shortfall = criteria.expected.unwrap_or(0).saturating_sub(workers.len());
        let complete = counts.done > 0 && counts.done == workers.len() && shortfall == 0;
        let status = Status { complete, counts, shortfall, ignored, workers, warnings };
        Ok(Survey { status, places, awaited })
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

    pub(super) fn of(&mut self, state: State) -> &mut usize {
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

fn shared_outputs(workers: &[Worker]) -> impl Iterator<Item = Warning> {
    let mut first_claims = HashMap::new();
    workers.iter().filter_map(move |worker| {
        let first = *first_claims.entry(worker.output_id?).or_insert(&worker.name);
        let cause = || format!("both {first} and {} claim it", worker.name);
        let path = worker.path.as_ref().filter(|_| *first != worker.name)?;
        Some(Warning::about(path.as_ref(), cause()))
    })
}
