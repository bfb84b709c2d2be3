//! One full look at a session.

use std::collections::{BTreeSet, HashMap};

use state_file::Name;

use super::{observe, verify};
use crate::claims::{Files, Listing, Places, map_in_parallel, read_claim};
use crate::{Counts, Criteria, Error, Session, State, Status, Warning, Worker, roster};

/// A status, and what a wait needs to keep it current.
pub(crate) struct Survey {
    pub(crate) status: Status,
    pub(super) places: Places,
    /// Empty if every worker counts.
    pub(super) awaited: BTreeSet<Name>,
}

impl Survey {
    pub(crate) fn of(session: &Session, criteria: &Criteria) -> Result<Self, Error> {
        let mut warnings = Vec::new();
        let awaited = match criteria.names.as_slice() {
            [] => roster::read(session, &mut warnings)?,
            names => {
                names.iter().map(|n| Name::parse_visible(n.as_str())).collect::<Result<_, _>>()?
            }
        };
        let Listing { places, mut signalled, supervised } = Listing::of(session, &mut warnings)?;
        let is_other = |(name, _): &mut (Name, _)| !awaited.is_empty() && !awaited.contains(name);
        let others = signalled.extract_if(.., is_other);
        let ignored = others.filter(|(_, listed)| *listed != Files::NEITHER).count();

        let mut workers = map_in_parallel(&signalled, |(name, listed)| {
            if supervised.contains(name) {
                return None;
            }
            let claim = read_claim(&places, name, *listed, !awaited.is_empty())?;
            Some(verify(&places, claim, criteria))
        });
        // The listing is not to be trusted for the rest: they may be starting or ending just now.
        let is_known = |name: &&Name| workers.binary_search_by(|w| w.name.cmp(name)).is_ok();
        let rest = if awaited.is_empty() { &supervised } else { &awaited };
        let rest: Vec<_> = rest.iter().filter(|name| !is_known(name)).collect();
        for observed in map_in_parallel(&rest, |name| Some(observe(&places, name, criteria))) {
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
        Ok(Self { status, places, awaited })
    }
}

pub(crate) fn known_worker(session: &Session, name: &Name) -> Result<Worker, Error> {
    let places = Places::find(session, &mut Vec::new());
    let worker = observe(&places, name, &Criteria::default())?;
    if worker.state == State::Missing && !roster::read(session, &mut Vec::new())?.contains(name) {
        return Err(Error::NoSuchWorker { name: name.clone(), session: session.dir().to_owned() });
    }
    Ok(worker)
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
