//! Stopping workers through files, which reach other containers and hosts as SIGTERM cannot.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use job_slot::{SlotState, Take};
use locks::{Guard, Lock};
use serde::Serialize;
use state_file::{Name, Reader, probe};
use until::{Stopped, Until};

use crate::claims::{Listing, Places, current_claim};
use crate::session::WRITER;
use crate::truth::{is_unchecked, verify};
use crate::{Criteria, Error, Session, Signal, State, Warning, signal};

const LOOK_EVERY: Duration = Duration::from_millis(25);

/// What [`Session::cancel`] did.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Cancelled {
    /// The workers that were running or waiting for their turn, and no longer are.
    pub cancelled: BTreeSet<Name>,
    /// Those of which something may still run. A warning or `timed_out` says why.
    pub remaining: BTreeSet<Name>,
    /// Whether the wait for workers, or for a `map`, ran out. They have been asked all the same.
    pub timed_out: bool,
    /// What could not be ended from here.
    pub warnings: Vec<Warning>,
}

/// Shows that a `map` is at work on a swarm, for as long as this lives.
#[derive(Debug)]
pub struct MapPresence {
    session: Session,
    old_request: Option<String>,
    _lock: Guard,
}

impl Session {
    /// Stops these workers, on whichever host they run, and waits until they have ended. With no
    /// names it stops every worker and every `map`.
    ///
    /// # Errors
    ///
    /// [`Error::NoSignals`] or [`Error::NoSuchWorker`], or [`Error::Cancelled`] by `until`.
    pub fn cancel(&self, names: &[Name], until: &Until) -> Result<Cancelled, Error> {
        if !probe(self.signals_dir())?.is_some_and(|found| found.is_dir()) {
            return Err(Error::NoSignals(self.signals_dir().to_owned()));
        }
        for name in names {
            self.worker(name)?;
        }
        let has_map = || maps_lock(self).is_held();
        let mut open: BTreeSet<_> = names.iter().cloned().collect();
        if names.is_empty() {
            open = Listing::of(self, &mut Vec::new())?.supervised;
            let request = format!("{:?} {}\n", SystemTime::now(), liveness::Process::current());
            WRITER.replace(&request_path(self), request.as_bytes())?;
        }

        let mut result = Cancelled::default();
        let mut stopped = None;
        loop {
            let is_queued = !names.is_empty() && has_map()?;
            for name in std::mem::take(&mut open) {
                if !cancel_one(self, &name, is_queued, &mut result)? {
                    open.insert(name);
                }
            }
            if open.is_empty() && !(names.is_empty() && has_map()?) {
                return Ok(result);
            }
            if stopped == Some(Stopped::Deadline) {
                result.cancelled.retain(|name| !open.contains(name));
                result.remaining.extend(open);
                return Ok(Cancelled { timed_out: true, ..result });
            }
            stopped = until.sleep(LOOK_EVERY).err();
            if stopped == Some(Stopped::Cancelled) {
                return Err(Error::Cancelled);
            }
        }
    }

    /// The latest request to cancel the whole swarm. Each is a text unlike any before it, so a
    /// `map` needs no clock to tell one that came after it began.
    pub fn last_request_to_cancel(&self) -> Option<String> {
        Reader::up_to(4096).text(&request_path(self)).ok().flatten()
    }

    /// Makes a `map` known to [`cancel`](Self::cancel). `old_request` is the
    /// [last request](Self::last_request_to_cancel) from before it began, which is not meant for it.
    ///
    /// # Errors
    ///
    /// If the swarm's lock cannot be had.
    pub fn announce_map(&self, old_request: Option<String>) -> Result<MapPresence, Error> {
        let lock = maps_lock(self).shared().acquire(&Until::after(Duration::from_mins(1)))?;
        Ok(MapPresence { session: self.clone(), old_request, _lock: lock })
    }
}

impl MapPresence {
    /// Whether someone has cancelled the whole swarm since the `map` began.
    pub fn is_asked_to_cancel(&self) -> bool {
        let request = self.session.last_request_to_cancel();
        request.is_some() && request != self.old_request
    }
}

/// Every `map` of the swarm holds this lock, shared, for as long as it lives.
pub(crate) fn maps_lock(session: &Session) -> Lock {
    Lock::fcntl(session.signals_dir().join(".maps"))
}

/// Returns whether there is nothing more to wait for. A worker that is not running `may_be_queued`
/// in a `map`, which passes over one that has been signalled as failed meanwhile.
fn cancel_one(
    session: &Session,
    name: &Name,
    may_be_queued: bool,
    result: &mut Cancelled,
) -> Result<bool, Error> {
    let slot = session.slot(name);
    if slot.request_cancel()? {
        result.cancelled.insert(name.clone());
        return Ok(false);
    }
    let was_asked = result.cancelled.contains(name);
    let is_free = slot.state()? == SlotState::Free;
    if is_free && was_asked || !may_be_queued && !slot.is_in_use()? {
        return Ok(true);
    }
    let hold = match slot.try_take()? {
        Take::Taken(hold) => hold,
        Take::Busy => return Ok(false),
        Take::Survivor(why) => {
            result.warnings.push(Warning(format!("cannot end worker {name}: {why}")));
            result.cancelled.remove(name);
            result.remaining.insert(name.clone());
            return Ok(true);
        }
    };
    let places = Places::proper(session);
    let last = current_claim(&places, name)
        .filter(|claim| !hold.predecessor().is_some_and(|killed| is_unchecked(claim, killed)))
        .map(|claim| verify(&places, claim, &Criteria::default()));
    if last.as_ref().is_none_or(|worker| worker.state != State::Done) {
        let error = match last.and_then(|worker| worker.error.or(worker.reason)) {
            Some(earlier) => format!("cancelled, after {}", state_file::shorten(&earlier, 4096)),
            None => "cancelled".to_owned(),
        };
        let commit = |path: &Path, text: &[u8]| Ok(hold.commit(path, text)?);
        signal::write_with(session, name, &Signal::failure(error), SystemTime::now(), commit)?;
        result.cancelled.insert(name.clone());
    }
    hold.release()?;
    Ok(true)
}

fn request_path(session: &Session) -> PathBuf {
    session.signals_dir().join(".cancel")
}
