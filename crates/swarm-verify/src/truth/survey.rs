//! One full look at a swarm.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use state_file::{Name, file_safe};

use super::parallel::map_in_parallel;
use super::{Criteria, State, Status, Summary, Worker, observe, verify};
use crate::claims::{Listing, Places, read_claim};
use crate::file_names::Files;
use crate::{Error, Session, Warning, roster};

/// The state of each worker in a swarm, or of those that were asked for by name.
pub(crate) struct Survey {
    /// In order of name.
    workers: Vec<Worker>,
    /// What is amiss with the swarm. Each worker has its own warnings.
    warnings: Vec<Warning>,
    /// How many workers have a signal, and were not asked for.
    unasked: usize,
    #[cfg_attr(not(feature = "wait"), expect(dead_code))]
    pub(crate) places: Places,
    /// Those that were asked for, else the roster.
    pub(crate) awaited: BTreeSet<Name>,
}

impl Session {
    /// One worker's state.
    ///
    /// # Errors
    ///
    /// [`Error::NoSuchWorker`] if it is not on the roster and has left no trace.
    pub fn worker(&self, name: &Name) -> Result<Worker, Error> {
        let places = Places::find(self, &mut Vec::new());
        let worker = observe(&places, name, &Criteria::default())?;
        if worker.state == State::Missing && !roster::read(self)?.contains(name) {
            return Err(Error::NoSuchWorker { name: name.clone(), session: self.dir().to_owned() });
        }
        Ok(worker)
    }

    /// Judges the workers that decide the outcome. An output is only ever `stat`ed.
    ///
    /// # Errors
    ///
    /// If its roster or directory cannot be read. One bad signal is that worker's state.
    pub fn status(&self, criteria: &Criteria) -> Result<Status, Error> {
        Ok(Survey::of(self, criteria)?.take_status(criteria))
    }

    /// Judges the workers as [`status`](Self::status) does, and includes those that are done and
    /// not on the roster.
    ///
    /// # Errors
    ///
    /// As `status`, or [`Error::NoSignals`] if this is no swarm.
    pub fn summary(&self, criteria: &Criteria) -> Result<Summary, Error> {
        let Survey { mut workers, warnings, .. } = Survey::of(self, criteria)?;
        if workers.is_empty() && !self.signals_dir().exists() {
            return Err(Error::NoSignals(self.signals_dir().to_owned()));
        }
        let warnings = with_warnings_of(&mut workers, warnings);
        Ok(Summary::new(workers, warnings))
    }
}

impl Survey {
    pub(crate) fn of(session: &Session, criteria: &Criteria) -> Result<Self, Error> {
        let named = criteria.names.iter().map(|name| Name::parse_visible(name.as_str()));
        let is_by_name = !criteria.names.is_empty();
        let awaited =
            if is_by_name { named.collect::<Result<_, _>>()? } else { roster::read(session)? };
        let mut warnings = Vec::new();
        let Listing { places, mut signalled, supervised, misnamed } =
            Listing::of(session, &mut warnings)?;
        let unasked = signalled.extract_if(.., |(name, _)| is_by_name && !awaited.contains(name));
        let unasked = unasked.filter(|(_, listed)| *listed != Files::NEITHER).count();

        let mut workers = map_in_parallel(&signalled, |(name, listed)| {
            if supervised.contains(name) {
                return None;
            }
            let claim = read_claim(&places, name, *listed, || awaited.contains(name))?;
            Some(verify(&places, claim, criteria))
        });
        drop(signalled);

        // The listing is not to be trusted for the rest: they may be starting or ending just now.
        let unlisted = supervised.difference(&awaited).filter(|_| !is_by_name);
        let is_judged = |name: &&Name| workers.binary_search_by(|w| w.name.cmp(name)).is_ok();
        let rest: Vec<_> = awaited.iter().chain(unlisted).filter(|name| !is_judged(name)).collect();
        for observed in map_in_parallel(&rest, |name| Some(observe(&places, name, criteria))) {
            workers.push(observed?);
        }
        for (file, why) in misnamed.iter().filter(|_| !is_by_name) {
            workers.push(misnamed_worker(file, why)?);
        }
        workers.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { workers, warnings, unasked, places, awaited })
    }

    /// Whether a worker plays a part in the outcome. One that nobody waits for cannot stand in for
    /// one that is absent, but its failure is still the swarm's.
    pub(crate) fn is_counted(&self, worker: &Worker) -> bool {
        worker.state.is_bad() || self.awaited.is_empty() || self.awaited.contains(&worker.name)
    }

    /// Moves the workers out, and leaves what is needed to judge one again.
    pub(crate) fn take_status(&mut self, criteria: &Criteria) -> Status {
        let mut workers = std::mem::take(&mut self.workers);
        let ignored =
            self.unasked + workers.extract_if(.., |worker| !self.is_counted(worker)).count();
        let warnings = with_warnings_of(&mut workers, std::mem::take(&mut self.warnings));
        Status::new(workers, warnings, ignored, criteria.expected)
    }
}

/// A signal whose name can be no worker's may well be a failure, so it must not be overlooked.
fn misnamed_worker(file: &Path, why: &str) -> Result<Worker, Error> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let name = Name::parse(file_safe(&stem)).or_else(|_| Name::parse("_"))?;
    let reason = format!("cannot use {}: {why}", file.display());
    Ok(Worker::new(name).with_state(State::Invalid, reason, "rename or remove that file"))
}

/// Adds each worker's warnings, and one for each output that two of them name.
fn with_warnings_of(workers: &mut [Worker], mut warnings: Vec<Warning>) -> Vec<Warning> {
    workers.iter_mut().for_each(|worker| warnings.append(&mut worker.warnings));
    let mut first_workers = HashMap::new();
    for worker in &*workers {
        let Some((id, path)) = worker.output_id.zip(worker.path.as_ref()) else { continue };
        let first = *first_workers.entry(id).or_insert(&worker.name);
        if *first != worker.name {
            let cause = format!("both {first} and {} name it", worker.name);
            warnings.push(Warning::about(path.as_ref(), cause));
        }
    }
    warnings
}
