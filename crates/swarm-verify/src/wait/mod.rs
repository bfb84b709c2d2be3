//! Waiting for a swarm's workers: by file events, with a slow rescan behind them.

mod tally;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use dir_watch::{Wake, Watcher};
use state_file::Name;
use until::{Stopped, Until};

use self::tally::Tally;
use crate::claims::read_claim;
use crate::file_names::{Files, supervised_worker_of, worker_of};
use crate::truth::{Survey, observe, verify};
use crate::{Counts, Criteria, Error, Session, Status, roster};

/// A death sends no event, so the locks of running workers are probed this often.
const PROBE_EVERY: Duration = Duration::from_millis(500);

/// The pause after a rescan is this many times as long as the rescan took, up to a minute. That
/// keeps an idle wait under 1% of a core in a large swarm.
const RESCAN_AFTER_COSTS: u32 = 300;

/// When a wait ends, besides when all workers have.
#[derive(Clone, Debug)]
pub struct Patience {
    /// As soon as any worker has ended.
    pub any: bool,
    /// As soon as a worker has ended badly.
    pub fail_fast: bool,
    /// The least time between the rescans that stand in for events where none come.
    pub rescan_every: Duration,
}

/// How a wait ended.
#[derive(Clone, Debug)]
pub struct Waited {
    /// Whether time ran out first.
    pub timed_out: bool,
    /// A full look at the swarm, taken at the end.
    pub status: Status,
}

impl Default for Patience {
    fn default() -> Self {
        Self { any: false, fail_fast: false, rescan_every: Duration::from_secs(2) }
    }
}

impl Patience {
    /// Whether a wait of this kind ended as hoped: with all workers done or, if it was for
    /// [any](Self::any) one, with none having ended badly.
    pub fn is_satisfied_by(&self, waited: &Waited) -> bool {
        let Waited { timed_out, status } = waited;
        !timed_out && (status.complete || self.any && status.counts.bad() == 0)
    }
}

impl Session {
    /// Blocks until no worker that `criteria` selects is running or missing. The swarm need not
    /// exist yet. `progress` is called whenever the counts may have changed.
    ///
    /// # Errors
    ///
    /// As [`status`](Self::status), [`Error::NothingToWaitFor`] or [`Error::Cancelled`].
    pub fn wait(
        &self,
        criteria: &Criteria,
        patience: &Patience,
        until: &Until,
        progress: impl FnMut(&Counts),
    ) -> Result<Waited, Error> {
        wait(self, Watcher::new(), criteria, patience, until, progress)
    }
}

fn wait(
    session: &Session,
    mut watcher: Watcher,
    criteria: &Criteria,
    patience: &Patience,
    until: &Until,
    mut progress: impl FnMut(&Counts),
) -> Result<Waited, Error> {
    let mut tally = Tally::default();
    tally.trusts_file_times = !locks::is_remote(session.signals_dir());
    loop {
        let started = Instant::now();
        let stopped = until.check().err();
        if stopped == Some(Stopped::Cancelled) {
            return Err(Error::Cancelled);
        }
        let mut survey = Survey::of(session, criteria)?;
        if survey.awaited.is_empty() && criteria.expected.is_none() {
            return Err(Error::NothingToWaitFor);
        }
        let status = survey.take_status(criteria);
        tally.reset(&status.workers);
        tally.trusts_file_times = false;
        let mut tracker = Tracker { session, criteria, patience, survey, tally: &mut tally };
        if stopped.is_some() || tracker.is_over(&tracker.tally.counts) {
            let timed_out = !tracker.is_over(&status.counts);
            return Ok(Waited { timed_out, status });
        }
        drop(status);
        let affordable = (started.elapsed() * RESCAN_AFTER_COSTS).min(Duration::from_mins(1));
        watcher = watcher.rescan_every(patience.rescan_every.max(affordable));
        watcher.add(session.signals_dir());
        if session.is_searched {
            tracker.survey.places.nested().chain([session.dir()]).for_each(|dir| watcher.add(dir));
        }
        tracker.follow(&mut watcher, until, &mut progress)?;
    }
}

/// Keeps one survey current, a worker at a time.
struct Tracker<'a> {
    session: &'a Session,
    criteria: &'a Criteria,
    patience: &'a Patience,
    survey: Survey,
    tally: &'a mut Tally,
}

impl Tracker<'_> {
    fn is_over(&self, counts: &Counts) -> bool {
        let ended = counts.ended();
        (self.patience.any && ended > 0)
            || (self.patience.fail_fast && counts.bad() > 0)
            || (ended == counts.total() && ended >= self.criteria.expected.unwrap_or(0))
    }

    /// Returns when a new survey is due: because the wait seems over, or events cannot tell.
    fn follow(
        &mut self,
        watcher: &mut Watcher,
        until: &Until,
        progress: &mut impl FnMut(&Counts),
    ) -> Result<(), Error> {
        let mut next_probe = Instant::now() + PROBE_EVERY;
        while !self.is_over(&self.tally.counts) {
            progress(&self.tally.counts);
            let next_timer = self.tally.next_settled().map_or(next_probe, |at| at.min(next_probe));
            let step = until.at_most(next_timer.saturating_duration_since(Instant::now()));
            let wake = watcher.wait(&step);
            let now = Instant::now();
            let mut outdated: BTreeSet<_> = self.tally.settled(now).cloned().collect();
            let is_survey_due = match wake {
                Ok(Wake::Changed(paths)) => !self.add_changed(&paths, &mut outdated)?,
                Ok(Wake::Rescan) => true,
                Err(_) => until.check().is_err(),
            };
            if is_survey_due {
                break;
            }
            if next_probe <= now {
                next_probe = now + PROBE_EVERY;
                for name in &self.tally.running {
                    if !self.session.slot(name).is_held()? {
                        outdated.insert(name.clone());
                    }
                }
            }
            outdated.iter().try_for_each(|name| self.refresh(name))?;
        }
        Ok(())
    }

    /// Adds the workers that changed files are about. Returns `false` if only a survey will do.
    fn add_changed(
        &mut self,
        paths: &BTreeSet<PathBuf>,
        outdated: &mut BTreeSet<Name>,
    ) -> Result<bool, Error> {
        let Survey { places, awaited, .. } = &mut self.survey;
        if self.criteria.names.is_empty() && paths.contains(&roster::path(self.session)) {
            let roster = roster::read(self.session)?;
            if awaited.is_empty() || !awaited.is_subset(&roster) {
                return Ok(false);
            }
            outdated.extend(roster.difference(awaited).cloned());
            *awaited = roster;
        }
        for (dir, file) in paths.iter().filter_map(|path| path.parent().zip(path.file_name())) {
            if let Some(Ok((name, _))) = worker_of(file) {
                places.add(&name, dir);
                outdated.insert(name);
            }
            outdated.extend(supervised_worker_of(file));
        }
        Ok(true)
    }

    fn refresh(&mut self, name: &Name) -> Result<(), Error> {
        let Survey { places, awaited, .. } = &self.survey;
        let worker = if awaited.contains(name) {
            Some(observe(places, name, self.criteria)?)
        } else if self.criteria.names.is_empty() {
            let claim = read_claim(places, name, Files::EITHER, || false);
            claim.map(|claim| verify(places, claim, self.criteria))
        } else {
            None
        };
        match worker.filter(|worker| self.survey.is_counted(worker)) {
            Some(worker) => self.tally.set(&worker),
            None => self.tally.remove(name),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::Signal;

    #[test]
    fn a_wait_that_gets_no_events_ends_by_rescan() {
        let dir = tempfile::tempdir().unwrap();
        let session = Session::new(dir.path());
        let criteria = Criteria { expected: Some(1), ..Criteria::default() };
        let patience = Patience { rescan_every: Duration::from_millis(10), ..Patience::default() };
        let mut looks = 0;
        let signal_late = |_: &Counts| {
            looks += 1;
            if looks == 3 {
                let name = Name::parse("w1").unwrap();
                session.signal(&name, &Signal::failure("no"), SystemTime::now()).unwrap();
            }
        };
        let deaf = Watcher::new().without_events();
        let waited = wait(
            &session,
            deaf,
            &criteria,
            &patience,
            &Until::after(Duration::from_mins(1)),
            signal_late,
        )
        .unwrap();
        assert_eq!((waited.timed_out, waited.status.counts.failed), (false, 1));
    }
}
