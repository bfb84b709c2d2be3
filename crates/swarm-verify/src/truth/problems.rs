//! The workers that are not done, with like ones grouped.

use std::collections::BTreeMap;

use serde::Serialize;
use state_file::{Name, list_some};

use super::{State, Worker};

/// How many names of a group are shown in short form.
const MAX_NAMES: usize = 10;

/// Workers that are not done, all for the same reason.
#[derive(Clone, Debug, Serialize)]
pub struct Problem<'a> {
    /// Their state.
    pub state: State,
    /// Their names, in order.
    pub workers: Vec<&'a Name>,
    /// Why they are not done.
    pub reason: &'a str,
    /// What to do about that.
    pub remedy: &'a str,
}

impl Problem<'_> {
    /// As `failed api, db: rate limit (…)`. Without `all_names`, names past the tenth are counted.
    pub fn line(&self, all_names: bool) -> String {
        let Self { state, workers, reason, remedy } = self;
        format!("{state} {}: {reason} ({remedy})", list_names(workers, all_names))
    }
}

pub(super) fn group(workers: &[Worker]) -> Vec<Problem<'_>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for worker in workers.iter().filter(|worker| worker.state != State::Done) {
        let (reason, remedy) = (worker.reason.as_deref(), worker.remedy);
        let key = (worker.state, reason.unwrap_or_default(), remedy.unwrap_or_default());
        groups.entry(key).or_default().push(&worker.name);
    }
    let problem = |((state, reason, remedy), workers)| Problem { state, workers, reason, remedy };
    let mut problems: Vec<_> = groups.into_iter().map(problem).collect();
    problems.sort_by_key(|problem| (problem.state, problem.workers[0]));
    problems
}

pub(super) fn list_names(members: &[&Name], all: bool) -> String {
    list_some(members.iter().map(|name| name.as_str()), if all { members.len() } else { MAX_NAMES })
}
