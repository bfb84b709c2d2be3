//! The state of one worker.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use job_slot::{SlotHolder, SlotState};
use state_file::Name;

use crate::claims::{Places, Rank, Verdict, current_claim};
use crate::signal::Stale;
use crate::witness::is_unchecked;
use crate::{Claim, Criteria, Error, State, Warning, Worker, fresh};

const RERUN: &str = "run it again";
const RESIGNAL: &str = "check the output, then signal again";
const AWAIT: &str = "start it, or wait for it";

/// Looks at one expected worker afresh.
pub(crate) fn observe(places: &Places, name: &Name, criteria: &Criteria) -> Result<Worker, Error> {
    let slot = places.session.slot(name);
    // The slot is looked at before and after, so that a signal which its holder wrote or set aside
    // meanwhile is not mistaken for none.
    let (killed, claim) = loop {
        let state = slot.state()?;
        if let SlotState::Held(holder) = state {
            return Ok(running(name, holder.as_ref()));
        }
        let claim = current_claim(places, name);
        // A whole run may fit between the two, and then it leaves nothing but its signal.
        let is_overtaken = || claim.is_none() && current_claim(places, name).is_some();
        if slot.state()? == state && !is_overtaken() {
            match state {
                SlotState::Abandoned(holder) => break (Some(holder), claim),
                _ => break (None, claim),
            }
        }
    };
    Ok(match (killed, claim) {
        (Some(holder), None) => dead(name, &holder),
        (Some(holder), Some(claim))
            if is_of_earlier_attempt(&claim, &holder) || is_unchecked(&claim, &holder) =>
        {
            dead(name, &holder)
        }
        (_, Some(claim)) => verify(places, claim, criteria),
        (None, None) => Worker::new(name.clone()).with_state(State::Missing, "no signal", AWAIT),
    })
}

/// Checks a claim against the disk.
pub(crate) fn verify(places: &Places, mut claim: Claim, criteria: &Criteria) -> Worker {
    let mut worker = Worker::new(claim.name.clone());
    if criteria.strict && claim.is_of_another_trace {
        return worker.with_state(State::Missing, "its signal is of another run's trace", AWAIT);
    }
    worker.path = claim.output.clone();
    worker.since = Some(claim.modified);
    worker.looks_unfinished = claim.looks_unfinished;
    worker.warnings = std::mem::take(&mut claim.warnings);
    match claim.verdict {
        Verdict::Completed => match output_fault(places, &mut worker, &claim, criteria) {
            Some((reason, remedy)) => worker.with_state(State::Invalid, reason, remedy),
            None => worker,
        },
        Verdict::Failed => {
            let reason = claim.error_line();
            worker.error = claim.error;
            worker.with_state(State::Failed, reason, "fix the cause, then run it again")
        }
        Verdict::Unreadable => {
            worker.warnings.clear();
            worker.with_state(State::Invalid, claim.error_line(), "remove that, then run it again")
        }
    }
}

fn running(name: &Name, holder: Option<&SlotHolder>) -> Worker {
    let reason = match holder.and_then(SlotHolder::elsewhere) {
        Some(place) => format!("its run is alive {place}"),
        None => "its run is alive".to_owned(),
    };
    supervised_by(name, holder).with_state(State::Running, reason, "wait for it")
}

fn dead(name: &Name, holder: &SlotHolder) -> Worker {
    let worker = supervised_by(name, Some(holder));
    let place = holder.elsewhere().map(|place| format!(" {place}")).unwrap_or_default();
    let reason = format!("its run{place} was killed before it could signal");
    match holder.local_group() {
        Some(id) => {
            let reason = format!("{reason}; process group {id} may survive");
            worker.with_state(State::Dead, reason, "run it again, which first ends that group")
        }
        None => worker.with_state(State::Dead, reason, RERUN),
    }
}

fn supervised_by(name: &Name, holder: Option<&SlotHolder>) -> Worker {
    let mut worker = Worker::new(name.clone());
    worker.since = holder.map(SlotHolder::since);
    worker.host = holder.and_then(SlotHolder::host).map(str::to_owned);
    worker
}

/// A run sets the session's own signals aside before it starts its command, and moves no others.
fn is_of_earlier_attempt(claim: &Claim, killed: &SlotHolder) -> bool {
    let could_remain = !killed.has_started() || claim.place.rank != Rank::Proper;
    could_remain && claim.modified <= killed.since()
}

/// Why a claim of success is invalid, and the remedy. Notes what it finds in `worker`.
fn output_fault(
    places: &Places,
    worker: &mut Worker,
    claim: &Claim,
    criteria: &Criteria,
) -> Option<(String, &'static str)> {
    let Some(path) = claim.output() else {
        // A `map` that asks for no output has seen the command exit 0, and that is all there is.
        let is_unverified = criteria.strict && claim.run.is_none();
        return is_unverified.then(|| ("claims success, and names no output".to_owned(), RESIGNAL));
    };
    let Some(found) = places.outputs.stat_claimed(claim) else {
        return Some((format!("claims {path}, which does not exist"), RERUN));
    };
    let size = found.len();
    worker.size = Some(size);
    worker.output_id = Some((found.dev(), found.ino()));

    let untouched = || Some((format!("claims {path}, which this attempt did not write"), RERUN));
    let empty = || Some((format!("claims {path}, which is empty"), RERUN));
    let mut warn = |cause: &str| worker.warnings.push(Warning::about(path.as_ref(), cause));
    if claim.run.is_none() && claim.workdir.is_none() && places.outputs.is_in_other_worktree(path) {
        warn("it was found in this worktree and not the session's, where the verdict may differ");
    }
    match claim.run.as_ref().and_then(|run| run.stale) {
        Some(Stale::Leftover) => {
            return Some((format!("claims {path}, which a failed attempt left"), RERUN));
        }
        Some(Stale::Refused) if found.is_dir() => {
            return Some((format!("claims {path}, in which this attempt wrote nothing"), RERUN));
        }
        Some(Stale::Refused) if size == 0 => return empty(),
        Some(Stale::Refused) => return untouched(),
        Some(Stale::Earlier) if criteria.strict => return untouched(),
        Some(Stale::Earlier) => {
            warn(&format!("it was there before {} ran, and is unchanged", claim.name))
        }
        None if claim.run.is_none() && predates_fresh_mark(places, &claim.name, &found) => {
            warn(&format!("it is older than the `expect --fresh` of {}", claim.name));
        }
        None => {}
    }
    match claim.stated_size {
        _ if criteria.strict && claim.has_unclear_status => {
            Some(("its status is not a success".to_owned(), RESIGNAL))
        }
        _ if found.is_dir() => None,
        _ if size == 0 && !criteria.allow_empty => empty(),
        Some(claimed) if claimed != size => {
            Some((format!("claims {claimed} bytes, {path} has {size}"), RESIGNAL))
        }
        None if criteria.strict => Some((format!("claims {path}, with no exact size"), RESIGNAL)),
        _ => None,
    }
}

/// Nobody watched a worker that signalled for itself, so file times are all there is to go by.
fn predates_fresh_mark(places: &Places, name: &Name, output: &Metadata) -> bool {
    if !places.marked_fresh.contains(name) || !output.is_file() {
        return false;
    }
    let mark = fresh::mark_path(&places.session, name).metadata();
    mark.is_ok_and(|mark| (output.ctime(), output.ctime_nsec()) < (mark.mtime(), mark.mtime_nsec()))
}
