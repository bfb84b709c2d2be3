use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use dir_watch::{Wake, Watcher};
use state_file::Name;

use super::Wrapper;
use super::status::Survey;
use super::tally::Tally;
use crate::claims::{EITHER, worker_of};
use crate::{Counts, Criteria, Error, Session, Status};

/// A death sends no event, so the locks of running workers are probed this often.
const PROBE_EVERY: Duration = Duration::from_millis(500);

/// A rescan comes after this many times its own cost, which keeps an idle wait under 1% of a core
/// in a large session, but after a minute at the latest.
const RESCAN_AFTER_COSTS: u32 = 300;

/// When a wait ends, besides when all workers have.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Patience {
    /// After this long. The default is five minutes.
    pub timeout: Duration,
    /// As soon as any worker has ended.
    pub any: bool,
    /// As soon as a worker has ended badly.
    pub fail_fast: bool,
    /// The least time between the rescans that stand in for events where none come.
    pub rescan_every: Duration,
}

/// How a wait ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Waited {
    /// Whether time ran out first.
    pub timed_out: bool,
    /// A full look at the session, taken at the end.
    pub status: Status,
}

impl Default for Patience {
    fn default() -> Self {
        let (timeout, rescan_every) = (Duration::from_mins(5), Duration::from_secs(2));
        Self { timeout, any: false, fail_fast: false, rescan_every }
    }
}

impl Session {
    /// Blocks until no worker that `criteria` selects is running or missing. The session need not
    /// exist yet. `progress` is called whenever the counts may have changed.
    pub fn wait(
        &self,
        criteria: &Criteria,
        patience: &Patience,
        progress: impl FnMut(&Counts),
    ) -> Result<Waited, Error> {
        self.wait_on(Watcher::new(), criteria, patience, progress)
    }

    fn wait_on(
        &self,
        mut watcher: Watcher,
        criteria: &Criteria,
        patience: &Patience,
        mut progress: impl FnMut(&Counts),
    ) -> Result<Waited, Error> {
        let deadline = Instant::now().checked_add(patience.timeout);
        loop {
            let started = Instant::now();
            let survey = self.survey(criteria)?;
            if survey.awaited.is_empty() && criteria.expected.is_none() {
                return Err(Error::NothingToWaitFor);
            }
            let mut vigil = Vigil::new(self, criteria, patience, survey);
            let is_late = deadline.is_some_and(|at| at <= started);
            if is_late || vigil.is_over(&vigil.tally.counts) {
                let timed_out = !vigil.is_over(&vigil.survey.status.counts);
                return Ok(Waited { timed_out, status: vigil.survey.status });
            }
            let affordable = (started.elapsed() * RESCAN_AFTER_COSTS).min(Duration::from_mins(1));
            watcher = watcher.rescan_every(patience.rescan_every.max(affordable));
            watcher.add(self.signals_dir());
            if self.is_searched {
                vigil.survey.places.nested().chain([self.dir()]).for_each(|dir| watcher.add(dir));
            }
            vigil.follow(&mut watcher, deadline, &mut progress)?;
        }
    }
}

/// Keeps one survey current, a worker at a time.
struct Vigil<'a> {
    session: &'a Session,
    criteria: &'a Criteria,
    patience: &'a Patience,
    survey: Survey,
    tally: Tally,
}

impl<'a> Vigil<'a> {
    fn new(
        session: &'a Session,
        criteria: &'a Criteria,
        patience: &'a Patience,
        survey: Survey,
    ) -> Self {
        let (mut tally, now) = (Tally::default(), SystemTime::now());
        survey.status.workers.iter().for_each(|worker| tally.set(worker, now));
        Self { session, criteria, patience, survey, tally }
    }

    fn is_over(&self, counts: &Counts) -> bool {
        let ended = counts.done + counts.bad();
        (self.patience.any && ended > 0)
            || (self.patience.fail_fast && counts.bad() > 0)
            || (ended == counts.total() && ended >= self.criteria.expected.unwrap_or(0))
    }

    /// Returns when a new survey is due: because the wait seems over, or events cannot tell.
    fn follow(
        &mut self,
        watcher: &mut Watcher,
        deadline: Option<Instant>,
        progress: &mut impl FnMut(&Counts),
    ) -> Result<(), Error> {
        let mut next_probe = Instant::now() + PROBE_EVERY;
        while !self.is_over(&self.tally.counts) {
            progress(&self.tally.counts);
            let timers = [deadline, Some(next_probe), self.tally.next_settled()];
            let wake = watcher.wait(timers.into_iter().flatten().min());
            let now = Instant::now();
            let mut stale: BTreeSet<_> = self.tally.settled(now).cloned().collect();
            match wake {
                Wake::Rescan => break,
                Wake::Deadline if deadline.is_some_and(|at| at <= now) => break,
                Wake::Deadline => {}
                Wake::Changed(paths) if self.take_in(&paths, &mut stale)? => {}
                Wake::Changed(_) => break,
            }
            if next_probe <= now {
                next_probe = now + PROBE_EVERY;
                for name in &self.tally.running {
                    stale.extend((!self.session.wrapper(name).is_alive()?).then(|| name.clone()));
                }
            }
            stale.iter().try_for_each(|name| self.refresh(name))?;
        }
        Ok(())
    }

    /// Adds the workers that changed files are about. Returns `false` if only a survey will do.
    fn take_in(
        &mut self,
        paths: &BTreeSet<PathBuf>,
        stale: &mut BTreeSet<Name>,
    ) -> Result<bool, Error> {
        let Survey { places, awaited, .. } = &mut self.survey;
        if self.criteria.names.is_empty() && paths.contains(&self.session.roster_path()) {
            let roster = self.session.read_roster(&mut Vec::new())?;
            if awaited.is_empty() || !awaited.is_subset(&roster) {
                return Ok(false);
            }
            stale.extend(roster.difference(awaited).cloned());
            *awaited = roster;
        }
        for (dir, file) in paths.iter().filter_map(|path| path.parent().zip(path.file_name())) {
            if let Some(Ok((name, _))) = worker_of(file) {
                places.note(&name, dir, self.session);
                stale.insert(name);
            }
            stale.extend(Wrapper::worker_of(file));
        }
        Ok(true)
    }

    fn refresh(&mut self, name: &Name) -> Result<(), Error> {
        let Survey { places, awaited, .. } = &self.survey;
        let worker = if awaited.contains(name) {
            Some(self.session.observe(name, places, self.criteria)?)
        } else {
            let claim = awaited.is_empty().then(|| self.session.claim(name, EITHER, places, false));
            claim.flatten().map(|claim| self.session.verify(claim, self.criteria))
        };
        match worker {
            Some(worker) => self.tally.set(&worker, SystemTime::now()),
            None => self.tally.remove(name),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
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
        let waited = session.wait_on(deaf, &criteria, &patience, signal_late).unwrap();
        assert_eq!((waited.timed_out, waited.status.counts.failed), (false, 1));
    }
}
